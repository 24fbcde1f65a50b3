#include "test/runtime/Harness.h"

namespace sluice::test {
namespace {

using format::Place;

using Conditionals = TargetTest;

TEST_P(Conditionals, EachQueuedCallTakesItsOwnSide) {
  ProgramBuilder builder;
  uint32_t flag = builder.part(builder.argument("flag", {1}));
  uint32_t x = builder.part(builder.argument("x", {-1})), count = builder.axis(1);
  uint32_t bytes = builder.words(count), sum = builder.output(bytes);
  builder.add(x, x, sum, count, delayed);
  builder.branch(
      flag, [&] { builder.add(sum, x, sum, count, delayed); },
      [&] { builder.copy(x, sum, bytes); });
  builder.add(sum, sum, sum, count);
  builder.result({sum}, {{count, -1}});
  start(std::move(builder));

  const Words flags = {1, 0, 0, int64_t{1} << 32, -1, 0};
  std::vector<Results> calls;
  for (int64_t call = 0; call < std::ssize(flags); ++call) {
    bind(0, words({flags[call]}));
    bind(1, words(sequence(1000 * call + 1)));
    calls.push_back(enqueue());
  }
  for (int64_t call = 0; call < std::ssize(flags); ++call)
    EXPECT_EQ(values(calls[call]), sequence(1000 * call + 1, 0, flags[call] ? 6 : 2)) << call;
}

TEST_P(Conditionals, ASideMayBeEmpty) {
  ProgramBuilder builder;
  uint32_t flag = builder.part(builder.argument("flag", {1}));
  uint32_t one = builder.constant(1), sum = builder.output(builder.words(one));
  auto add = [&](int64_t term) {
    return [&, term] { builder.add(sum, builder.constantBuffer({term}), sum, one); };
  };
  builder.clear(sum, builder.words(one));
  builder.branch(flag, add(1));
  builder.branch(flag, [] {}, add(10));
  builder.branch(flag, [] {});
  builder.result({sum}, {{one, -1}});
  start(std::move(builder));

  for (int64_t value : {0, 1, 0}) {
    bind(0, words({value}));
    EXPECT_EQ(values(run()), Words{value ? 1 : 10});
  }
}

TEST_P(Conditionals, NestAndKeepTheirPlaceAmongStreams) {
  ProgramBuilder builder;
  uint32_t n = builder.part(builder.argument("n", {1}));
  uint32_t one = builder.constant(1), bytes = builder.words(one);
  uint32_t outer = builder.slot(bytes), inner = builder.slot(bytes), sum = builder.slot(bytes);
  uint32_t minusOne = builder.constantBuffer({-1}), thousand = builder.constantBuffer({1000});
  uint32_t twice = builder.output(bytes);
  builder.clear(sum, bytes);
  builder.copy(n, outer, bytes);
  uint32_t ready = builder.record();
  builder.onStream(1);
  builder.wait(ready);
  builder.loop(outer, [&] {
    builder.copy(outer, inner, bytes);
    builder.loop(inner, [&] {
      builder.add(inner, minusOne, inner, one);
      builder.branch(
          inner, [&] { builder.add(sum, inner, sum, one); },
          [&] { builder.add(sum, thousand, sum, one, delayed); });
    });
    builder.add(outer, minusOne, outer, one);
  });
  uint32_t done = builder.record();
  builder.onStream(0);
  builder.wait(done);
  builder.add(sum, sum, twice, one);
  builder.result({twice}, {{one, -1}});
  start(std::move(builder));

  for (int64_t count : {3, 0, 1, 10}) {
    bind(0, words({count}));
    int64_t expected = 1000 * count + (count - 1) * count * (count + 1) / 6;
    EXPECT_EQ(values(enqueue()), Words{2 * expected});
  }
}

TEST_P(Conditionals, ABodyTakesLibraryCallsAndLargeTransfers) {
  using enum format::ElementType;
  ProgramBuilder builder;
  uint32_t ids = builder.part(builder.argument("ids", {-1})), count = builder.axis(0);
  uint32_t bytes = builder.words(count), word = builder.constant(8);
  uint32_t left = builder.slot(word), distinct = builder.slot(bytes), found = builder.slot(word);
  uint32_t downloaded = builder.output(bytes, Place::Host);
  uint32_t scratch = builder.scratch("unique", {I64}, {count});
  builder.copy(builder.constantBuffer({2}), left, word);
  builder.loop(left, [&] {
    builder.call("unique", {{ids, I64}}, {{distinct, I64}, {found, I64}}, {{count, -1}}).scratch =
        scratch;
    builder.copy(distinct, downloaded, bytes);
    builder.add(left, builder.constantBuffer({-1}), left, builder.constant(1));
  });
  builder.result({downloaded}, {{count, -1}});
  start(std::move(builder));

  constexpr int64_t stride = 1'000'003;
  for (int64_t length : {10, 600'000, 550'000}) {
    bind(0, words(sequence(length, stride * (length - 1), -stride)));
    EXPECT_EQ(values(run()), sequence(length, 0, stride));
  }
}

SLUICE_ON_EVERY_TARGET(Conditionals);

} // namespace
} // namespace sluice::test
