#include "test/runtime/Harness.h"

namespace sluice::test {
namespace {

using format::Place;
using format::SizeOp;

class Jumps : public TargetTest {
protected:
  /// Repeats the stages that `body` adds as often as argument 0, on the host, says. It gets a size:
  /// how many rounds are left, this one included.
  static void repeat(ProgramBuilder &builder, const std::function<void(uint32_t)> &body) {
    uint32_t one = builder.constant(1), bytes = builder.words(one);
    uint32_t counter = builder.slot(bytes, Place::Host), rounds = builder.part(0);
    uint32_t minusOne = builder.constantBuffer({-1}, Place::Host);
    builder.onHost([&] { builder.copy(rounds, counter, bytes); });
    int32_t header = builder.nextStage();
    uint32_t left = builder.size(SizeOp::Read, {counter});
    format::StageT &test = builder.stage();
    test.jump_unless = left;
    builder.nextStage();
    builder.onHost([&] { builder.add(counter, minusOne, counter, one); });
    body(left);
    builder.stage().jump = header;
    test.jump = builder.nextStage();
  }

  static ProgramBuilder withRounds() {
    ProgramBuilder builder;
    builder.argument("rounds", {1});
    builder.plan().arguments[0]->place = Place::Host;
    return builder;
  }

  void setRounds(int64_t rounds) { bind(0, {host(), i64, Words{rounds}}); }
};

TEST_P(Jumps, TakeOneSideOfABranch) {
  ProgramBuilder builder;
  uint32_t x = builder.part(builder.argument("x", {1}));
  uint32_t one = builder.constant(1), bytes = builder.words(one);
  uint32_t flag = builder.slot(bytes, Place::Host), chosen = builder.output(bytes);
  builder.result({chosen}, {{one, -1}});
  builder.copy(x, flag, bytes);
  builder.syncHost();
  format::StageT &test = builder.stage();
  test.jump_unless = builder.size(SizeOp::Read, {flag});
  builder.nextStage();
  builder.add(x, x, chosen, one, delayed);
  uint32_t doubled = builder.record();
  format::StageT &thenSide = builder.stage();
  test.jump = builder.nextStage();
  // This event may never have been recorded, and then holds nothing up.
  builder.wait(doubled);
  builder.copy(builder.constantBuffer({-7}), chosen, bytes);
  builder.stage().syncs = {doubled};
  thenSide.jump = builder.plan().stages.size();
  start(std::move(builder));

  for (int64_t value : {0, 4, 0, -5}) {
    bind(0, words({value}));
    EXPECT_EQ(values(enqueue()), Words{value == 0 ? -7 : 2 * value});
  }
}

TEST_P(Jumps, AWaitFindsTheRecordOfTheLastRound) {
  ProgramBuilder builder = withRounds();
  uint32_t one = builder.constant(1), bytes = builder.words(one);
  uint32_t total = builder.output(bytes), twice = builder.slot(bytes);
  builder.copy(builder.constantBuffer({1}), total, bytes);
  repeat(builder, [&](uint32_t) {
    builder.wait(1);
    builder.add(total, total, twice, one);
    uint32_t doubled = builder.record();
    builder.onStream(1);
    builder.wait(doubled);
    builder.add(twice, total, total, one, delayed);
    ASSERT_EQ(builder.record(), 1);
  });
  builder.result({total}, {{one, -1}});
  start(std::move(builder));

  for (auto [rounds, power] : {std::pair{4, 81}, {0, 1}, {2, 9}}) {
    setRounds(rounds);
    EXPECT_EQ(values(enqueue()), Words{power});
  }
}

TEST_P(Jumps, SlotsChangeSizeFromRoundToRound) {
  for (Place place : {Place::Device, Place::Host}) {
    for (bool growing : {false, true}) {
      ProgramBuilder builder = withRounds();
      uint32_t x = builder.part(builder.argument("x", {-1})), count = builder.axis(1);
      uint32_t totals[2];
      for (uint32_t stream : {0, 1}) {
        builder.onStream(stream);
        totals[stream] = builder.output(builder.words(count));
        builder.clear(totals[stream], builder.words(count));
        builder.result({totals[stream]}, {{count, -1}});
      }
      // The streams share no slot, so the plan puts no order between them.
      repeat(builder, [&](uint32_t left) {
        uint32_t length = builder.size(SizeOp::Mul, {left, builder.constant(100)});
        if (growing)
          length = builder.size(SizeOp::Sub, {builder.constant(600), length});
        for (uint32_t stream : {0, 1}) {
          builder.onStream(stream);
          uint32_t staged = builder.slot(builder.words(length), place);
          builder.copy(x, staged, builder.words(length));
          builder.add(staged, totals[stream], totals[stream], length, stream == 0);
        }
      });
      start(std::move(builder));

      setRounds(5);
      bind(1, words(sequence(500)));
      Words expected = sequence(500);
      for (int64_t &item : expected)
        item *= 5 - item / 100;
      for (int call = 0; call < 2; ++call) {
        Results results = run();
        EXPECT_EQ(values(results, 0), expected);
        EXPECT_EQ(values(results, 1), expected);
      }
    }
  }
}

TEST_P(Jumps, MemoryStaysFlatWhenTheHostRunsAhead) {
  ProgramBuilder builder = withRounds();
  uint32_t one = builder.constant(1), bytes = builder.words(one);
  uint32_t total = builder.output(bytes), step = builder.constantBuffer({1});
  builder.clear(total, bytes);
  repeat(builder, [&](uint32_t) { builder.add(total, step, total, one); });
  builder.result({total}, {{one, -1}});
  start(std::move(builder));

  int64_t before = 0;
  for (int64_t rounds : {1, 100'000}) {
    before = heapBytes();
    setRounds(rounds);
    EXPECT_EQ(values(run()), Words{rounds});
  }
  // A queue of every round would take 30 MB.
  EXPECT_LT(heapBytes() - before, 12 << 20);
}

SLUICE_ON_EVERY_TARGET(Jumps);

} // namespace
} // namespace sluice::test
