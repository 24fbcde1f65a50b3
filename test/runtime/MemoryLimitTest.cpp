#include "test/runtime/Harness.h"

namespace sluice::test {
namespace {

using format::Place;

class MemoryLimit : public TargetTest {
protected:
  /// Keeps a copy of x in a slot while the second stage makes a slot as long as y, and the result.
  void startWithLimit(int64_t limit) {
    ProgramBuilder builder;
    uint32_t x = builder.part(builder.argument("x", {-1}));
    builder.argument("y", {-1});
    uint32_t count = builder.axis(0), bytes = builder.words(count);
    uint32_t kept = builder.slot(bytes);
    builder.slot(builder.constant(4096), Place::Host);
    builder.copy(x, kept, bytes);
    builder.syncHost();
    uint32_t otherBytes = builder.words(builder.axis(1));
    uint32_t other = builder.slot(otherBytes), sum = builder.output(bytes);
    builder.clear(other, otherBytes);
    builder.add(kept, x, sum, count);
    builder.result({sum}, {{count, -1}});
    builder.plan().buffers[kept]->location = "f.mlir:2:3";
    builder.plan().buffers[other]->location = "f.mlir:3:3";
    builder.plan().memory_limit = limit;
    start(std::move(builder));
  }
};

TEST_P(MemoryLimit, CanBeMetExactlyAndNamesWhatPassesIt) {
  startWithLimit(4096);
  bind(0, words(sequence(128)));
  bind(1, words(Words(257)));
  EXPECT_EQ(tryRun(), SLUICE_OUT_OF_MEMORY);
  EXPECT_STREQ(sluice_last_error(),
               "out of memory: the call needs at least 4104 bytes on the device, but the memory "
               "limit is 4096 bytes. The largest buffers:\n"
               "  2056 bytes for a temporary at f.mlir:3:3\n"
               "  1024 bytes for a temporary at f.mlir:2:3\n"
               "  1024 bytes for a result\n"
               "Compile with a higher --memory-limit, or promise a tighter capacity for a size "
               "that depends on the data");
  bind(1, words(Words(256)));
  EXPECT_EQ(values(run()), sequence(128, 0, 2));
}

TEST_P(MemoryLimit, CoversSlackAndRecycledBlocks) {
  constexpr int64_t unit = 1 << 16, limit = 20 * unit * 8;
  startWithLimit(limit);
  Tensor input = words(sequence(20 * unit));
  int64_t before = heapBytes();
  for (auto [x, y] : {std::pair{8, 4}, {9, 2}, {1, 18}, {9, 1}, {4, 11}, {4, 12}, {5, 10}}) {
    std::array<int64_t, 2> lengths = {x * unit, y * unit};
    for (size_t index : {0, 1}) {
      sluice_value window = input.dense();
      window.values.shape = &lengths[index];
      succeed(tryBind(index, window));
    }
    EXPECT_EQ(values(run()), sequence(lengths[0], 0, 2));
    if (!onGpu()) {
      EXPECT_LT(heapBytes() - before, limit + unit) << x << ", " << y;
    }
  }
}

TEST_P(MemoryLimit, GuestsTakeNoMemoryWhileAResultHasRoom) {
  // Returns 7 x, and then a copy of y, in which the terms may have lain.
  ProgramBuilder builder;
  uint32_t x = builder.part(builder.argument("x", {-1}));
  uint32_t y = builder.part(builder.argument("y", {-1}));
  uint32_t count = builder.axis(0), bytes = builder.words(count), length = builder.axis(1);
  uint32_t sum = builder.output(bytes), copied = builder.output(builder.words(length));
  uint32_t slot = builder.slot(builder.constant(0)), otherSlot = builder.slot(builder.constant(0));
  uint32_t twice = builder.guest(bytes, slot, {copied});
  uint32_t thrice = builder.guest(bytes, otherSlot, {copied});
  uint32_t fourTimes = builder.guest(bytes, slot, {copied});
  builder.add(x, x, twice, count);
  builder.add(twice, x, thrice, count);
  builder.add(thrice, x, fourTimes, count);
  builder.add(thrice, fourTimes, sum, count);
  builder.copy(y, copied, builder.words(length));
  builder.result({sum}, {{count, -1}});
  builder.result({copied}, {{length, -1}});
  builder.plan().memory_limit = 3 * 1024 + 8;
  start(std::move(builder));

  // Both slots' guests fit, one slot's do, and none do.
  for (auto [xs, ys] : {std::pair{128, 256}, {96, 128}, {96, 64}, {128, 256}}) {
    bind(0, words(sequence(xs)));
    bind(1, words(sequence(ys, 5)));
    auto results = run();
    EXPECT_EQ(values(results), sequence(xs, 0, 7));
    EXPECT_EQ(values(results, 1), sequence(ys, 5));
  }
  bind(1, words(sequence(255)));
  EXPECT_EQ(tryRun(), SLUICE_OUT_OF_MEMORY);
}

SLUICE_ON_EVERY_TARGET(MemoryLimit);

} // namespace
} // namespace sluice::test
