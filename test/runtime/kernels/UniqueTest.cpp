#include "test/runtime/kernels/KernelTest.h"
#include "test/runtime/kernels/Sampling.h"

#include <set>

namespace sluice::runtime::test {
namespace {

constexpr int64_t leastShareOfRadixSort = 2048;
constexpr int64_t mostForOneBlock = 8192;
constexpr int64_t mostForMergeSort = 64 * 1024;

class Unique : public KernelTest {
protected:
  template <typename Id>
  void check(const std::vector<Id> &ids) {
    if (isSampledOut())
      return;
    SCOPED_TRACE(testing::Message() << ids.size() << " ids of " << sizeof(Id) << " bytes");
    std::vector<Id> expected = ids;
    std::ranges::sort(expected);
    expected.erase(std::unique(expected.begin(), expected.end()), expected.end());

    Call call = newCall();
    int64_t capacity = call.extent(std::ssize(ids));
    call.read(ids, capacity);
    call.write<Id>(capacity);
    call.write<int64_t>(1);
    call.run("unique");
    ASSERT_EQ(call.writtenCount(1), std::ssize(expected));
    EXPECT_TRUE(same(call.written<Id>(0, std::ssize(expected)), expected));
  }

  template <typename Make>
  void checkBothTypes(int64_t size, Make make) {
    check(generate<int32_t>(size, make));
    check(generate<int64_t>(size, make));
  }

  /// Holds both bounds, and repeats about a third of its ids.
  template <typename Id>
  std::vector<Id> spanning(int64_t size, Id low, Id high) {
    std::vector<Id> ids = {high, low};
    while (std::ssize(ids) < size)
      ids.push_back(uniform(0, 2) == 0 ? ids[uniform(0, std::ssize(ids) - 1)] : uniform(low, high));
    return ids;
  }
};
SLUICE_IN_EVERY_SETTING(Unique);

TEST_P(Unique, Empty) {
  check<int32_t>({});
  check<int64_t>({});
}

TEST_P(Unique, Single) {
  check<int32_t>({-7});
  check<int64_t>({INT64_MAX});
}

TEST_P(Unique, OneIdThroughout) {
  for (int64_t size : {100, 8192, 70'000})
    checkBothTypes(size, [](int64_t) { return -5; });
}

TEST_P(Unique, OneHotId) {
  for (int64_t size : {5000, 70'000})
    for (int64_t limit : {1000, INT32_MAX})
      checkBothTypes(size, [&](int64_t) { return uniform(0, 9) > 0 ? 42 : uniform(0, limit); });
}

TEST_P(Unique, AllDistinctAroundEachEdge) {
  for (int64_t edge : {int64_t{1024}, leastShareOfRadixSort, mostForOneBlock, mostForMergeSort / 2,
                       mostForMergeSort})
    for (int64_t size : {edge - 1, edge, edge + 1})
      for (int64_t gap : {1, 100'003})
        checkBothTypes(size, [&](int64_t i) { return (size / 2 - i) * gap; });
}

TEST_P(Unique, EveryWidthOfRange) {
  for (int bits = 1; bits < 64; ++bits) {
    SCOPED_TRACE(testing::Message() << bits << " bits");
    int64_t half = int64_t{1} << (bits - 1);
    check(spanning<int64_t>(mostForOneBlock, -half, half - 1));
    check(spanning<int64_t>(mostForOneBlock + 1, -half, half - 1));
  }
}

TEST_P(Unique, ExtremeIds) {
  for (int64_t size : {2, 3000, 20'000, 70'000}) {
    check(spanning<int32_t>(size, INT32_MIN, INT32_MAX));
    check(spanning<int64_t>(size, INT64_MIN, INT64_MAX));
    check(spanning<int64_t>(size, INT64_MIN, INT64_MIN + 5000));
    check(spanning<int64_t>(size, INT64_MAX - 5000, INT64_MAX));
  }
}

TEST_P(Unique, ClustersThatAgreeInTheirMiddleBits) {
  for (int64_t size : {8000, 20'000})
    check(generate<int64_t>(size, [&](int64_t) { return uniform(-4, 3) << 60 | uniform(0, 999); }));
}

TEST_P(Unique, RangesAroundTheLargestBitmap) {
  for (auto [size, range] : {std::pair{10'000, 1 << 25}, std::pair{300'000, 300'000 * 128}}) {
    check(spanning<int32_t>(size, 0, range - 1));
    check(spanning<int32_t>(size, 0, range));
  }
}

TEST_P(Unique, SizesAroundTheSortsScanStep) {
  for (int64_t size : {32 * leastShareOfRadixSort, 32 * leastShareOfRadixSort + 1})
    check(spanning<int64_t>(size, 0, int64_t{1} << 40));
}

TEST_P(Unique, Large) {
  check(generate<int64_t>(1'000'000, [&](int64_t) { return skewed(10'000'000); }));
  check(spanning<int32_t>(1'500'000, INT32_MIN, INT32_MAX));
}

class UniqueIndices : public Unique {
protected:
  template <typename Id>
  std::vector<Id> distinctOf(const std::vector<Id> &ids, int64_t limit) {
    Call call = newCall();
    int64_t capacity = call.extent(std::ssize(ids));
    call.optionExtent(limit);
    call.read(ids, capacity);
    call.write<Id>(capacity);
    call.write<int64_t>(1);
    call.run("unique_indices");
    return call.written<Id>(0, call.writtenCount(1));
  }

  template <typename Id>
  void checkBetween(int64_t size, int64_t low, int64_t limit) {
    SCOPED_TRACE(testing::Message() << size << " ids from " << low << " to " << limit);
    std::vector<Id> ids = spanning<Id>(size, low, limit - 1);
    std::set<Id> expected(ids.begin(), ids.end());
    EXPECT_TRUE(same(distinctOf(ids, limit), {expected.begin(), expected.end()}));
  }
};
SLUICE_IN_EVERY_SETTING(UniqueIndices);

TEST_P(UniqueIndices, Empty) {
  for (int64_t limit : {0, 1000, 5'000'000})
    EXPECT_TRUE(distinctOf<int64_t>({}, limit).empty());
}

TEST_P(UniqueIndices, AroundEachMethod) {
  for (int64_t size : {2, 8193, 32'768, 32'769})
    for (int64_t limit : {1, 3000, 1 << 22, (1 << 22) + 1, 1 << 24}) {
      checkBetween<int32_t>(size, -limit, limit);
      checkBetween<int64_t>(size, 0, limit);
    }
}

TEST_P(UniqueIndices, KeepsTheLargestIdOutOfRange) {
  for (int64_t size : {100, 40'000})
    for (int64_t limit : {0, 1000})
      for (int64_t largest : {-limit - 1, int64_t{-5000}, limit, int64_t{5000}, INT64_MAX}) {
        std::vector<int64_t> ids = spanning<int64_t>(size, INT64_MIN, int64_t{-9000});
        ids[size / 2] = largest;
        EXPECT_EQ(std::ranges::max(distinctOf(ids, limit)), largest);
      }
}

} // namespace
} // namespace sluice::runtime::test
