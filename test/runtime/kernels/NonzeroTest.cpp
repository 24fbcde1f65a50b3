#include "test/runtime/kernels/KernelTest.h"

namespace sluice::runtime::test {
namespace {

class Nonzero : public KernelTest {
protected:
  void check(const std::vector<uint8_t> &mask) {
    SCOPED_TRACE(testing::Message() << mask.size() << " elements");
    std::vector<int64_t> expected;
    for (int64_t i = 0; i < std::ssize(mask); ++i)
      if (mask[i] != 0)
        expected.push_back(i);

    Call call = newCall();
    int64_t capacity = call.extent(std::ssize(mask));
    call.read(mask, capacity);
    call.write<int64_t>(capacity);
    call.write<int64_t>(1);
    call.run("nonzero");
    ASSERT_EQ(call.writtenCount(1), std::ssize(expected));
    EXPECT_TRUE(same(call.written<int64_t>(0, std::ssize(expected)), expected));
  }

  std::vector<uint8_t> keepOneIn(int64_t odds, int64_t size) {
    return generate<uint8_t>(size, [&](int64_t) { return uniform(1, odds) == 1; });
  }
};
SLUICE_IN_EVERY_SETTING(Nonzero);

TEST_P(Nonzero, Empty) { check({}); }

TEST_P(Nonzero, Single) {
  check({0});
  check({1});
}

TEST_P(Nonzero, AnyNonzeroByteIsTrue) {
  check(generate<uint8_t>(1000, [](int64_t i) { return i; }));
}

TEST_P(Nonzero, KeepsAllNoneOrSomeAroundEachEdge) {
  // A vector, a block, the least that the CPU splits, and the most that one kernel takes.
  for (int64_t edge : {16, 1024, 65536, 131072})
    for (int64_t size : {edge - 1, edge, edge + 1}) {
      check(std::vector<uint8_t>(size, 1));
      check(std::vector<uint8_t>(size, 0));
      check(keepOneIn(3, size));
    }
}

TEST_P(Nonzero, KeepsOnlyTheEnds) {
  std::vector<uint8_t> mask(200'001);
  mask.front() = mask.back() = 1;
  check(mask);
}

TEST_P(Nonzero, Large) {
  check(keepOneIn(2, 3'000'001));
  check(keepOneIn(100, 3'000'001));
}

} // namespace
} // namespace sluice::runtime::test
