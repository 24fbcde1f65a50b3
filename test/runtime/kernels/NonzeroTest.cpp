#include "test/runtime/kernels/KernelTest.h"

namespace sluice::runtime::test {
namespace {

class Nonzero : public KernelTest {
protected:
  /// `inner` are the sizes of all axes but the first.
  void check(const std::vector<uint8_t> &mask, const std::vector<int64_t> &inner = {}) {
    Call call = newCall();
    call.read(mask, addShape(call, std::ssize(mask), inner));
    call.run("nonzero");
    expectPoints(call, mask, inner);
  }

  template <typename T, typename Compare>
  void checkComparison(const std::vector<T> &numbers, T bound, int64_t relation, Compare compare) {
    Call call = newCall();
    call.read(numbers, addShape(call, std::ssize(numbers), {}));
    call.read(std::vector{bound}, 1);
    call.optionExtent(relation);
    call.run("nonzero_compare");
    expectPoints(call,
                 generate<uint8_t>(std::ssize(numbers),
                                   [&](int64_t i) { return compare(numbers[i], bound); }),
                 {});
  }

  template <typename T>
  void checkEachRelation(int64_t size) {
    std::vector<T> numbers = smallIntegers<T>(size);
    for (int64_t i = 5; i < size; i += 11)
      numbers[i] = std::numeric_limits<T>::quiet_NaN();
    checkComparison(numbers, T{1}, 0b0001, std::less());
    checkComparison(numbers, T{0}, 0b0010, std::equal_to());
    checkComparison(numbers, T{-1}, 0b0110, std::greater_equal());
    checkComparison(numbers, T{2}, 0b1101, std::not_equal_to());
  }

  /// Returns the capacity.
  static int64_t addShape(Call &call, int64_t size, const std::vector<int64_t> &inner) {
    int64_t capacity = call.extent(size), axes = std::ssize(inner) + 1;
    call.optionExtent(axes);
    for (size_t back = 1; back <= 3; ++back)
      call.widthExtent(back <= inner.size() ? inner[inner.size() - back] : 1);
    call.write<int64_t>(capacity * axes);
    call.write<int64_t>(1);
    return capacity;
  }

  static void expectPoints(const Call &call, const std::vector<uint8_t> &mask,
                           const std::vector<int64_t> &inner) {
    SCOPED_TRACE(testing::Message() << mask.size() << " elements");
    std::vector<int64_t> expected, point(inner.size() + 1);
    for (uint8_t element : mask) {
      if (element != 0)
        expected.insert(expected.end(), point.begin(), point.end());
      for (size_t axis = inner.size(); ++point[axis], axis > 0 && point[axis] == inner[axis - 1];)
        point[axis--] = 0;
    }
    ASSERT_EQ(call.writtenCount(1) * std::ssize(point), std::ssize(expected));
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

TEST_P(Nonzero, ListsPoints) {
  for (int64_t rows : {0, 3, 1500})
    for (int64_t odds : {2, 50}) {
      check(keepOneIn(odds, rows * 105), {105});
      check(keepOneIn(odds, rows * 105), {105, 1});
      check(keepOneIn(odds, rows * 105), {3, 7, 5});
    }
}

TEST_P(Nonzero, ComparesNumbersWithABound) {
  for (int64_t size : {0, 1, 5003, 40'001}) {
    checkEachRelation<float>(size);
    checkEachRelation<double>(size);
    checkEachRelation<int32_t>(size);
    checkEachRelation<int64_t>(size);
  }
  checkComparison(smallIntegers<float>(3'000'001), 0.0F, 0b0100, std::greater());
}

TEST_P(Nonzero, Large) {
  check(keepOneIn(2, 3'000'001));
  check(keepOneIn(100, 3'000'001));
}

} // namespace
} // namespace sluice::runtime::test
