#include "runtime/library/RowSorting.h"
#include "test/runtime/kernels/KernelTest.h"
#include "test/runtime/kernels/Sampling.h"

#include <numeric>

namespace sluice::runtime::test {
namespace {

using namespace row_sorting;

template <typename Id>
struct Matrix {
  using Key = std::make_unsigned_t<Id>;

  int64_t rows;
  int64_t length;
  std::vector<Id> keys;

  /// Adds the two extents and the keys, and returns the two capacities.
  std::pair<int64_t, int64_t> addTo(Call &call) const {
    int64_t rowCapacity = call.widthExtent(rows);
    int64_t lengthCapacity = rows > 4 ? call.widthExtent(length) : call.extent(length);
    call.read(keys, rowCapacity * lengthCapacity);
    return {rowCapacity, lengthCapacity};
  }

  void expectSorted(const Call &call, int64_t kept, Key mask) const {
    std::vector<Id> sorted;
    std::vector<int64_t> order, positions(length);
    for (int64_t row = 0; row < rows; ++row) {
      auto keyAt = [&](int64_t i) { return static_cast<Key>(keys[row * length + i]) & mask; };
      std::iota(positions.begin(), positions.end(), 0);
      auto rankOf = [&](int64_t i) { return std::pair(keyAt(i), i); };
      std::ranges::nth_element(positions, positions.begin() + kept, {}, rankOf);
      std::ranges::sort(std::span(positions).first(kept), {}, rankOf);
      for (int64_t position : std::span(positions).first(kept)) {
        sorted.push_back(static_cast<Id>(keyAt(position)));
        order.push_back(position);
      }
    }
    EXPECT_TRUE(same(call.written<Id>(0, rows * kept), sorted));
    EXPECT_TRUE(same(call.written<int64_t>(1, rows * kept), order));
  }
};

class RowsOfKeys : public KernelTest {
protected:
  /// Any bits, with many repeats of the extremes.
  int64_t hardKey() { return uniform(0, 3) == 0 ? uniform(-1, 0) : uniform(INT64_MIN, INT64_MAX); }

  template <typename Make, typename Check>
  void forBothTypes(int64_t rows, int64_t length, Make make, Check check) {
    SCOPED_TRACE(testing::Message() << rows << " rows of " << length);
    check(Matrix<int32_t>{rows, length, generate<int32_t>(rows * length, make)});
    check(Matrix<int64_t>{rows, length, generate<int64_t>(rows * length, make)});
  }
};

class Sort : public RowsOfKeys {
protected:
  template <typename Make>
  void check(int64_t rows, int64_t length, int64_t largestKey, Make make) {
    forBothTypes(rows, length, make, [&]<typename Id>(const Matrix<Id> &matrix) {
      if (isSampledOut())
        return;
      Call call = newCall();
      auto [rowCapacity, lengthCapacity] = matrix.addTo(call);
      call.optionExtent(largestKey);
      call.write<Id>(rowCapacity * lengthCapacity);
      call.write<int64_t>(rowCapacity * lengthCapacity);
      call.run("sort");
      matrix.expectSorted(call, length, lowBits(keyBitsFor(largestKey, elementTypeOf<Id>())));
    });
  }

  void check(int64_t rows, int64_t length, int64_t largestKey = anyKey) {
    check(rows, length, largestKey, [&](int64_t) { return hardKey(); });
  }
};
SLUICE_IN_EVERY_SETTING(Sort);

TEST_P(Sort, EmptyAndSingle) {
  for (int64_t rows : {0, 1, 3})
    for (int64_t length : {0, 1})
      check(rows, length);
  check(0, 5000);
}

TEST_P(Sort, ManyShortRows) {
  for (int64_t length : {2, 32, 33, 48, 49, 256, 257, tileSize / 2, tileSize / 2 + 1})
    check(10'000 / length, length);
}

TEST_P(Sort, RowsAroundEachMerge) {
  for (int64_t edge : {tileSize, 2 * tileSize, 4 * tileSize, mostKeysInOneRound / 3})
    for (int64_t length : {edge - 1, edge, edge + 1})
      check(3, length);
  // Around the most that one round merges.
  for (int64_t length : {24 * tileSize, 24 * tileSize + 1})
    check(4, length);
  check(2, 50'000);
}

TEST_P(Sort, OneRowAroundEachMethod) {
  for (int64_t edge : {tileSize, mostKeysInOneRound, 64 * tileSize, 128 * tileSize})
    for (int64_t length : {edge, edge + 1})
      check(1, length);
}

TEST_P(Sort, BitsAboveTheLargestKeyDoNotCount) {
  for (int64_t largestKey : {0L, 1L, 512L, int64_t{UINT32_MAX}, 1L << 32})
    for (auto [rows, length] : {std::pair{9, 20}, {9, 100}, {2, 3000}, {1, 3000}, {1, 70'000}})
      check(rows, length, largestKey);
}

TEST_P(Sort, KeysThatAgreeInTheirHighBits) {
  for (int64_t spread : {0, 1000})
    for (int64_t rows : {1, 2})
      check(rows, rows == 1 ? 140'000 : 50'000, anyKey,
            [&](int64_t) { return -1 - uniform(0, spread); });
}

TEST_P(Sort, RowsThatAscendOrDescendAlready) {
  for (int64_t step : {1, -1})
    check(2, 9000, anyKey, [&](int64_t i) { return 20'000 + step * i; });
}

class TopK : public RowsOfKeys {
protected:
  template <typename Make>
  void check(int64_t rows, int64_t length, int64_t k, Make make) {
    SCOPED_TRACE(testing::Message() << "k is " << k);
    forBothTypes(rows, length, make, [&]<typename Id>(const Matrix<Id> &matrix) {
      Call call = newCall();
      auto [rowCapacity, lengthCapacity] = matrix.addTo(call);
      int64_t capacity = rowCapacity * std::min(call.extent(k), lengthCapacity);
      call.write<Id>(capacity);
      call.write<int64_t>(capacity);
      call.run("top_k");
      matrix.expectSorted(call, std::min(k, length), lowBits(8 * sizeof(Id)));
    });
  }

  void check(int64_t rows, int64_t length, int64_t k) {
    check(rows, length, k, [&](int64_t) { return uniform(0, 99) == 0 ? hardKey() : random(); });
  }
};
SLUICE_IN_EVERY_SETTING(TopK);

TEST_P(TopK, NothingToKeep) {
  check(0, 20'000, 3);
  check(3, 0, 3);
  check(3, 20'000, 0);
}

TEST_P(TopK, ShortRows) {
  for (int64_t length : {1, 32, 33, 700, tileSize})
    for (int64_t k : {1L, length / 2, length + 1})
      check(4000 / length + 1, length, k);
}

TEST_P(TopK, ShortlistsAroundEachMethod) {
  for (int64_t rows : {3, 10})
    for (int64_t k : {1, 32, 33, 256, 257, tileSize, tileSize + 1, 5000, 5001})
      check(rows, 5000, k);
  for (int64_t rows : {24, 25})
    check(rows, tileSize + 1, tileSize);
}

TEST_P(TopK, RowsThatBlocksShare) {
  for (int64_t length : {leastSharedLength - 1, leastSharedLength})
    for (int64_t k : {1, 6000})
      check(4, length, k);
  check(2, 120'000, 6000);
  for (int64_t length : {mostKeysInOneRound, mostKeysInOneRound + 1})
    check(1, length, length);
}

TEST_P(TopK, AroundTheMostRowsThatAreShared) {
  for (int64_t rows : {mostSharedRows, mostSharedRows + 1})
    check(rows, leastSharedLength, 3, [](int64_t i) { return i / 1000 % 7; });
}

TEST_P(TopK, TiesAtTheCutoffGoToTheFirst) {
  for (int64_t length : {5000, 40'000})
    for (int64_t spread : {0, 2})
      check(80'000 / length, length, length / 2, [&](int64_t) { return -1 - uniform(0, spread); });
}

class OrderRows : public RowsOfKeys {
protected:
  /// Rows agree but for their last few keys.
  void check(int64_t rows, int64_t width) {
    auto make = [&](int64_t i) { return i % width < width - 4 ? 5 : uniform(-2, 2); };
    forBothTypes(rows, width, make, [&]<typename Id>(const Matrix<Id> &matrix) {
      std::vector<typename Matrix<Id>::Key> keys(matrix.keys.begin(), matrix.keys.end());
      std::vector<int64_t> expected(rows);
      std::iota(expected.begin(), expected.end(), 0);
      std::ranges::sort(expected, {}, [&](int64_t row) {
        return std::pair(std::vector(keys.begin() + row * width, keys.begin() + (row + 1) * width),
                         row);
      });

      Call call = newCall();
      int64_t capacity = call.extent(rows);
      call.read(matrix.keys, capacity * call.widthExtent(width));
      call.write<int64_t>(capacity);
      call.run("order_rows");
      EXPECT_TRUE(same(call.written<int64_t>(0, rows), expected));
    });
  }
};
SLUICE_IN_EVERY_SETTING(OrderRows);

TEST_P(OrderRows, AroundEachMerge) {
  for (int64_t rows : {0, 1, 2, 3, 1023, 1024, 1025, 2048, 2049, 9000})
    check(rows, 3);
}

TEST_P(OrderRows, AnyWidth) {
  for (int64_t width : {0, 1, 20})
    check(1500, width);
}

} // namespace
} // namespace sluice::runtime::test
