#include "test/runtime/Harness.h"

namespace sluice::test {
namespace {

using format::Place;
using format::SizeOp;

using Ordering = TargetTest;

TEST_P(Ordering, AStreamRunsItsKernelsInOrder) {
  ProgramBuilder builder;
  uint32_t x = builder.part(builder.argument("x", {-1}));
  uint32_t count = builder.axis(0);
  uint32_t sum = builder.output(builder.words(count));
  builder.add(x, x, sum, count, delayed);
  for (int doubling = 0; doubling < 9; ++doubling)
    builder.add(sum, sum, sum, count);
  builder.result({sum}, {{count, -1}});
  start(std::move(builder));

  bind(0, words(sequence(1000)));
  EXPECT_EQ(values(run()), sequence(1000, 0, 1024));
}

TEST_P(Ordering, EventsForkAndJoinStreams) {
  ProgramBuilder builder;
  uint32_t x = builder.part(builder.argument("x", {-1}));
  uint32_t count = builder.axis(0);
  uint32_t bytes = builder.words(count);
  uint32_t twice = builder.slot(bytes), thrice = builder.slot(bytes);
  uint32_t fourfold = builder.slot(bytes), sum = builder.output(bytes);
  builder.add(x, x, twice, count, delayed);
  uint32_t fork = builder.record();
  builder.add(twice, x, thrice, count);
  builder.onStream(1);
  builder.wait(fork);
  builder.add(twice, twice, fourfold, count, delayed);
  uint32_t join = builder.record();
  // This stream only passes the order on.
  builder.onStream(2);
  builder.wait(join);
  uint32_t relay = builder.record();
  builder.onStream(0);
  builder.wait(relay);
  builder.add(thrice, fourfold, sum, count);
  builder.result({sum}, {{count, -1}});
  start(std::move(builder));

  for (int64_t first : {1, 50, 900}) {
    bind(0, words(sequence(300, first)));
    EXPECT_EQ(values(enqueue()), sequence(300, 7 * first, 7));
  }
}

TEST_P(Ordering, ACallFollowsEveryStreamOfTheOneBefore) {
  ProgramBuilder builder;
  uint32_t total = builder.part(builder.argument("total", {1}));
  builder.plan().arguments[0]->state = true;
  uint32_t one = builder.constant(1);
  uint32_t before = builder.output(builder.words(one));
  builder.copy(total, before, builder.words(one));
  uint32_t read = builder.record();
  builder.onStream(1);
  builder.wait(read);
  builder.add(total, builder.constantBuffer({5}), total, one, delayed);
  builder.result({before}, {{one, -1}});
  start(std::move(builder));

  Tensor state = words({0});
  bind(0, state);
  for (int call = 0; call < 9; ++call)
    enqueue();
  EXPECT_EQ(values(run()), Words{45});
  EXPECT_EQ(download(state.view()), Words{50});
}

TEST_P(Ordering, ALaterStageIsSizedByAnEarlierOne) {
  ProgramBuilder builder;
  uint32_t x = builder.part(builder.argument("x", {-1}));
  uint32_t count = builder.axis(0);
  uint32_t twice = builder.slot(builder.words(count));
  uint32_t first = builder.slot(builder.constant(8), Place::Host);
  builder.add(x, x, twice, count, delayed);
  uint32_t doubled = builder.record();
  builder.copy(twice, first, builder.constant(8));
  builder.syncHost();
  uint32_t kept = builder.size(SizeOp::Read, {first});
  uint32_t prefix = builder.output(builder.words(kept));
  builder.onStream(1);
  builder.wait(doubled);
  builder.add(twice, x, prefix, kept);
  builder.result({prefix}, {{kept, -1}});
  start(std::move(builder));

  for (int64_t half : {2, 0, 400, 2}) {
    bind(0, words(sequence(1000, half)));
    EXPECT_EQ(values(enqueue()), sequence(2 * half, 3 * half, 3));
  }
}

TEST_P(Ordering, CopiesAndClearsKeepTheirOrderAtAnyLengthAndAlignment) {
  ProgramBuilder builder;
  uint32_t source = builder.part(builder.argument("bytes", {-1}, format::ElementType::I8));
  uint32_t bytes = builder.axis(0);
  for (int hop = 0; hop < 11; ++hop) {
    uint32_t next = builder.slot(bytes, hop == 3 ? Place::Host : Place::Device);
    builder.copy(source, next, bytes);
    source = next;
  }
  uint32_t whole = builder.output(bytes, Place::Host), halfCleared = builder.output(bytes);
  builder.copy(source, whole, bytes);
  builder.clear(source, builder.size(SizeOp::Div, {bytes, builder.constant(2)}));
  builder.copy(source, halfCleared, bytes);
  builder.result({whole}, {{bytes, -1}}, format::ElementType::I8);
  builder.result({halfCleared}, {{bytes, -1}}, format::ElementType::I8);
  start(std::move(builder));

  std::vector<uint8_t> pattern(5'000'100);
  for (size_t index = 0; index < pattern.size(); ++index)
    pattern[index] = 1 + index % 251;
  Tensor input(device(), i8, pattern);
  for (int64_t length : {0, 1, 8, 24, 4099, 5'000'001}) {
    for (int offset : {0, 1, 4, 8}) {
      sluice_value window = input.dense();
      window.values.shape = &length;
      window.values.byte_offset = offset;
      succeed(tryBind(0, window));
      Results results = run();
      std::vector expected(pattern.begin() + offset, pattern.begin() + offset + length);
      EXPECT_EQ(values<uint8_t>(results, 0), expected);
      std::fill_n(expected.begin(), length / 2, 0);
      EXPECT_EQ(values<uint8_t>(results, 1), expected);
    }
  }
}

SLUICE_ON_EVERY_TARGET(Ordering);

} // namespace
} // namespace sluice::test
