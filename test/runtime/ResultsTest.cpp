#include "test/runtime/Harness.h"

#include <set>

namespace sluice::test {
namespace {

using format::ElementType;
using format::Place;

using CallResults = TargetTest;

TEST_P(CallResults, FollowTheSizeOfEachCall) {
  start(sumProgram());
  for (int64_t count : {5, 0, 1, 1'000'003, 257, 5}) {
    bind(0, words(sequence(count)));
    bind(1, words(sequence(count, 100, 2)));
    EXPECT_EQ(values(run()), sequence(count, 100, 3));
  }
}

TEST_P(CallResults, OutliveLaterCallsAndTheContext) {
  start(sumProgram(delayed));
  bind(0, words({1, 2}));
  std::vector<Results> kept;
  for (int64_t call = 0; call < 40; ++call) {
    bind(1, words({call, -call}));
    kept.push_back(enqueue());
  }
  stop();
  for (int64_t call = 0; call < 40; ++call)
    EXPECT_EQ(values(kept[call]), (Words{1 + call, 2 - call}));
}

TEST_P(CallResults, ReuseTheMemoryOfReleasedOnes) {
  start(sumProgram());
  bind(0, words({1, 2}));
  bind(1, words({3, 4}));
  std::set<void *> addresses;
  Results previous;
  for (int call = 0; call < 10; ++call) {
    previous = enqueue();
    addresses.insert(get(previous).values.data);
  }
  EXPECT_EQ(addresses.size(), 2);
}

TEST_P(CallResults, StayRightWhileInputsRotate) {
  start(sumProgram());
  bind(0, words({1}));
  for (int64_t sets : {3, 40}) {
    std::vector<Tensor> inputs;
    inputs.reserve(sets);
    for (int64_t set = 0; set < sets; ++set)
      inputs.push_back(words({10 * set}));
    for (int64_t call = 0; call < 5 * sets; ++call) {
      bind(1, inputs[call % sets]);
      ASSERT_EQ(values(run()), Words{10 * (call % sets) + 1});
    }
  }
}

TEST_P(CallResults, TakeTheirShapeFromACountOnTheDevice) {
  ProgramBuilder builder;
  uint32_t mask = builder.part(builder.argument("mask", {-1}, ElementType::Bool));
  uint32_t capacity = builder.axis(0);
  uint32_t positions = builder.output(builder.words(capacity));
  uint32_t count = builder.slot(builder.constant(8));
  uint32_t hostCount = builder.output(builder.constant(8), Place::Host);
  uint32_t one = builder.constant(1);
  uint32_t scratch =
      builder.scratch("nonzero", {ElementType::Bool}, {capacity, one, one, one, one});
  builder
      .call("nonzero", {{mask, ElementType::Bool}},
            {{positions, ElementType::I64}, {count, ElementType::I64}},
            {{capacity, -1}, {one, -1}, {one, -1}, {one, -1}, {one, -1}})
      .scratch = scratch;
  builder.copy(count, hostCount, builder.constant(8));
  builder.result({positions}, {format::Extent(capacity, hostCount)});
  start(std::move(builder));

  for (int64_t size : {7, 0, 300'000, 7}) {
    std::vector<uint8_t> everyThird(size);
    for (int64_t index = 0; index < size; index += 3)
      everyThird[index] = 1;
    bind(0, {device(), boolean, everyThird});
    EXPECT_EQ(values(run()), sequence((size + 2) / 3, 0, 3));
  }
}

TEST_P(CallResults, DescribeSparseStorage) {
  ProgramBuilder builder;
  auto outputOf = [&](const Words &contents, Place place = Place::Device) {
    uint32_t bytes = builder.words(builder.constant(std::ssize(contents)));
    uint32_t output = builder.output(bytes, place);
    builder.copy(builder.constantBuffer(contents), output, bytes);
    return output;
  };
  auto fixed = [&](int64_t size) { return format::Extent(builder.constant(size), -1); };
  uint32_t stored = outputOf({1, 2, 3, 4, 5, 6});
  uint32_t indices = outputOf({4, 7, 8});
  format::Extent two(builder.constant(3), outputOf({2}, Place::Host));
  builder.result({stored, indices}, {fixed(9), fixed(2), two}, ElementType::I64,
                 format::Storage::RowSparse);
  builder.result({stored, indices, outputOf({0, 0, 1, 2})}, {fixed(3), fixed(10), two},
                 ElementType::I64, format::Storage::Csr);
  start(std::move(builder));
  Results results = run();

  sluice_value rows = get(results, 0);
  EXPECT_EQ(rows.storage, SLUICE_ROW_SPARSE);
  EXPECT_EQ(download(rows.values), (Words{1, 2, 3, 4}));
  EXPECT_EQ(download(rows.indices), (Words{4, 7}));
  EXPECT_EQ(rows.index_limit, 9);

  sluice_value matrix = get(results, 1);
  EXPECT_EQ(download(matrix.values), (Words{1, 2}));
  EXPECT_EQ(download(matrix.indices), (Words{4, 7}));
  EXPECT_EQ(download(matrix.offsets), (Words{0, 0, 1, 2}));
  EXPECT_EQ(matrix.index_limit, 10);

  EXPECT_TRUE(failed(sluice_results_get(results.get(), 2, &matrix), SLUICE_INVALID_ARGUMENT,
                     "must be below 2, got 2"));
}

SLUICE_ON_EVERY_TARGET(CallResults);

} // namespace
} // namespace sluice::test
