#include "test/runtime/kernels/KernelTest.h"
#include "test/runtime/kernels/Sampling.h"

#include <map>
#include <numeric>

namespace sluice::runtime::test {
namespace {

constexpr int64_t tileOfSums = 1280;
constexpr int64_t tileOfMergeSort = 1024;

struct Pattern {
  int64_t columnCount;
  std::vector<int64_t> offsets;
  std::vector<int64_t> columns;

  int64_t rows() const { return std::ssize(offsets) - 1; }
  int64_t entries() const { return std::ssize(columns); }
};

enum class Form { Plain, Transposed };

template <typename F>
struct Factors {
  Form form;
  Pattern pattern;
  std::vector<F> values;
  std::vector<F> dense;
  int64_t width;
};

/// The plain form has every row, and so lists no ids.
template <typename F>
struct Product {
  std::vector<F> rows;
  std::vector<int64_t> ids;
};

template <typename F>
Product<F> reference(const Factors<F> &factors) {
  const auto &[form, pattern, values, dense, width] = factors;
  std::map<int64_t, std::vector<double>> sums;
  for (int64_t row = 0; row < pattern.rows(); ++row) {
    if (form == Form::Plain)
      sums[row].resize(width);
    for (int64_t entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
      int64_t column = pattern.columns[entry];
      auto [to, from] = form == Form::Plain ? std::pair(row, column) : std::pair(column, row);
      std::vector<double> &sum = sums[to];
      sum.resize(width);
      for (int64_t i = 0; i < width; ++i)
        sum[i] += double{values[entry]} * dense[from * width + i];
    }
  }
  Product<F> product;
  for (const auto &[id, sum] : sums) {
    product.rows.insert(product.rows.end(), sum.begin(), sum.end());
    if (form == Form::Transposed)
      product.ids.push_back(id);
  }
  return product;
}

/// Returns the capacity of the ids.
template <typename Index = int64_t, typename F>
int64_t run(Call &call, const Factors<F> &factors) {
  const Pattern &pattern = factors.pattern;
  int64_t rows = call.extent(pattern.rows());
  int64_t columns = call.extent(pattern.columnCount);
  int64_t entries = call.extent(pattern.entries());
  int64_t width = call.widthExtent(factors.width);
  // Only rows that could be live need memory, and widths multiply what each costs.
  auto matrixOf = [&](int64_t live, int64_t capacity) {
    return std::min(capacity, live + 100) * width;
  };
  call.read(factors.values, entries);
  call.read(std::vector<Index>(pattern.columns.begin(), pattern.columns.end()), entries);
  call.read(std::vector<Index>(pattern.offsets.begin(), pattern.offsets.end()), rows + 1);
  if (factors.form == Form::Plain) {
    call.read(factors.dense, matrixOf(pattern.columnCount, columns));
    call.write<F>(matrixOf(pattern.rows(), rows));
    call.run("dot");
    return 0;
  }
  int64_t ids = std::min(columns, entries);
  call.read(factors.dense, matrixOf(pattern.rows(), rows));
  call.write<F>(matrixOf(std::min(pattern.columnCount, pattern.entries()), ids));
  call.write<int64_t>(ids);
  call.write<int64_t>(1);
  call.run("dot_transposed");
  return ids;
}

/// Those past the count may have served as scratch.
std::vector<int64_t> idsOf(const Call &call, int64_t capacity) {
  std::vector<int64_t> ids = call.written<int64_t>(1, capacity);
  ids.resize(call.writtenCount(2));
  return ids;
}

class Dot : public KernelTest {
protected:
  template <typename ColumnOf>
  static Pattern withRows(const std::vector<int64_t> &lengths, int64_t columnCount,
                          ColumnOf columnOf) {
    std::vector<int64_t> offsets = {0};
    std::partial_sum(lengths.begin(), lengths.end(), std::back_inserter(offsets));
    return {columnCount, offsets, generate<int64_t>(offsets.back(), columnOf)};
  }

  Pattern withRows(const std::vector<int64_t> &lengths, int64_t columnCount) {
    return withRows(lengths, columnCount, [&](int64_t) { return skewed(columnCount); });
  }

  /// Rows of random lengths, some of them empty.
  Pattern withEntries(int64_t entries, int64_t columnCount) {
    std::vector<int64_t> lengths;
    for (int64_t left = entries; left > 0; left -= lengths.back())
      lengths.push_back(std::min(left, uniform(0, 30)));
    return withRows(lengths, columnCount);
  }

  template <typename F>
  Factors<F> exactProblem(Form form, const Pattern &pattern, int64_t width) {
    int64_t denseRows = form == Form::Plain ? pattern.columnCount : pattern.rows();
    return {form, pattern, smallIntegers<F>(pattern.entries()), smallIntegers<F>(denseRows * width),
            width};
  }

  template <typename F, typename Index = int64_t>
  Product<F> multiply(const Factors<F> &factors) {
    Call call = newCall();
    call.withErrorRecord();
    int64_t capacity = run<Index>(call, factors);
    EXPECT_EQ(call.errorRecord(), std::vector<uint64_t>(error_record::wordCount(Call::checks)));
    if (factors.form == Form::Plain)
      return {call.written<F>(0, factors.pattern.rows() * factors.width), {}};
    int64_t count = call.writtenCount(2);
    return {call.written<F>(0, count * factors.width), idsOf(call, capacity)};
  }

  template <typename F, typename Index = int64_t>
  void check(const Factors<F> &factors) {
    if (isSampledOut())
      return;
    SCOPED_TRACE(testing::Message()
                 << (factors.form == Form::Plain ? "plain, " : "transposed, ")
                 << factors.pattern.rows() << " x " << factors.pattern.columnCount << ", "
                 << factors.pattern.entries() << " entries, width " << factors.width << ", "
                 << sizeof(F) << " bytes");
    Product<F> actual = multiply<F, Index>(factors);
    Product<F> expected = reference(factors);
    EXPECT_TRUE(same(actual.ids, expected.ids));
    EXPECT_TRUE(same(actual.rows, expected.rows));
  }

  template <typename F = float>
  void checkBothForms(const Pattern &pattern, std::initializer_list<int64_t> widths = {1, 3}) {
    for (Form form : {Form::Plain, Form::Transposed})
      for (int64_t width : widths)
        check(exactProblem<F>(form, pattern, width));
  }

  void checkRefused(const Pattern &pattern, uint32_t ownCheck, int64_t value, int64_t limit) {
    for (Form form : {Form::Plain, Form::Transposed})
      for (int64_t width : {1, 3}) {
        Call unchecked = newCall();
        run(unchecked, exactProblem<float>(form, pattern, width));

        Call call = newCall();
        call.withErrorRecord();
        int64_t capacity = run(call, exactProblem<float>(form, pattern, width));
        expectFailure(call, ownCheck, value, limit);
        if (form == Form::Transposed)
          checkIdsAreUsable(call, pattern, capacity);
      }
    if (std::in_range<int32_t>(value)) {
      Call narrow = newCall();
      narrow.withErrorRecord();
      run<int32_t>(narrow, exactProblem<float>(Form::Plain, pattern, 1));
      expectFailure(narrow, ownCheck, value, limit);
    }
  }

  void checkBadOffset(const Pattern &pattern, int64_t offset) {
    checkRefused(pattern, 0, offset, pattern.entries());
  }

  void checkBadColumn(const Pattern &pattern, int64_t column) {
    checkRefused(pattern, 1, column, pattern.columnCount);
  }

private:
  static void expectFailure(const Call &call, uint32_t ownCheck, int64_t value, int64_t limit) {
    using namespace error_record;
    std::vector<uint64_t> record = call.errorRecord();
    uint32_t check = Call::firstCheck + ownCheck;
    EXPECT_EQ(decodeCheck(record[0]), check);
    EXPECT_EQ(decodeNumber(record[valueWord(check)]), value);
    EXPECT_EQ(decodeNumber(record[limitWord(check)]), limit);
  }

  /// Kernels further on still run, so even a refused call must not lead them out of bounds.
  static void checkIdsAreUsable(const Call &call, const Pattern &pattern, int64_t capacity) {
    int64_t count = call.writtenCount(2);
    ASSERT_GE(count, 0);
    ASSERT_LE(count, std::min(pattern.columnCount, pattern.entries()));
    EXPECT_TRUE(std::ranges::all_of(
        idsOf(call, capacity), [&](int64_t id) { return id >= 0 && id < pattern.columnCount; }));
  }
};
SLUICE_IN_EVERY_SETTING(Dot);

TEST_P(Dot, WorkedExample) {
  Pattern pattern{4, {0, 2, 4}, {0, 2, 2, 3}};
  Product<float> plain = multiply<float>({Form::Plain, pattern, {1, 2, 3, 4}, {1, 2, 3, 4}, 1});
  EXPECT_TRUE(same(plain.rows, {7, 25}));
  Product<float> transposed =
      multiply<float>({Form::Transposed, pattern, {1, 2, 3, 4}, {1, 2, 3, 4}, 2});
  EXPECT_TRUE(same(transposed.ids, {0, 2, 3}));
  EXPECT_TRUE(same(transposed.rows, {1, 2, 11, 16, 12, 16}));
}

TEST_P(Dot, Empty) {
  checkBothForms({0, {0}, {}});
  checkBothForms({5, {0}, {}});
  checkBothForms({0, {0, 0, 0}, {}});
  checkBothForms({5, {0, 0, 0}, {}});
}

TEST_P(Dot, Single) { checkBothForms({1, {0, 1}, {0}}); }

TEST_P(Dot, UnsortedAndRepeatedColumnsAdd) { checkBothForms({3, {0, 3}, {2, 0, 2}}); }

TEST_P(Dot, EveryKindOfWidth) {
  Pattern pattern = withEntries(3000, 500);
  checkBothForms<float>(pattern, {0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 64, 132, 257});
  checkBothForms<double>(pattern, {0, 1, 2, 7, 40});
}

TEST_P(Dot, IndicesOf32Bits) {
  for (int64_t entries : {0, 100, 9000})
    for (int64_t width : {1, 3, 8})
      check<float, int32_t>(exactProblem<float>(Form::Plain, withEntries(entries, 500), width));
}

TEST_P(Dot, EntriesAroundEachEdge) {
  for (int64_t edge : {int64_t{256}, tileOfSums, 4 * tileOfSums, tileOfMergeSort,
                       14 * tileOfMergeSort, 64 * tileOfMergeSort})
    for (int64_t entries : {edge - 1, edge, edge + 1})
      checkBothForms(withEntries(entries, 2000));
}

TEST_P(Dot, SegmentsThatEndWithTheirTiles) {
  for (int64_t length :
       {int64_t{1}, int64_t{5}, int64_t{255}, int64_t{256}, tileOfSums, 2 * tileOfSums}) {
    int64_t rows = 8 * tileOfSums / length;
    checkBothForms(withRows(std::vector(rows, length), rows, [&](int64_t i) { return i % rows; }));
  }
}

TEST_P(Dot, RowsOfEachLengthTimesAVector) {
  std::vector<int64_t> lengths;
  for (int64_t length : {0, 1, 2, 10, 11, 12, 31, 32, 33, 351, 352, 353})
    lengths.insert(lengths.end(), 70, length);
  check(exactProblem<float>(Form::Plain, withRows(lengths, 300), 1));
  check<double, int32_t>(exactProblem<double>(Form::Plain, withRows(lengths, 300), 1));
}

TEST_P(Dot, OneLongRowAndOneHotColumn) {
  Pattern pattern = withRows({3, 100'000, 0, 2}, 9, [](int64_t i) { return i % 999 ? 4 : i % 9; });
  checkBothForms<float>(pattern, {1, 3, 8, 33});
  checkBothForms<double>(pattern, {1});
}

TEST_P(Dot, LongRunsOfEmptyRows) {
  std::vector<int64_t> lengths(80'000);
  for (int64_t row : {255, 256, 257, 513, 5000, 5001, 75'000})
    lengths[row] = 700;
  checkBothForms(withRows(lengths, 100));
}

TEST_P(Dot, VeryUnevenRows) {
  auto lengthOf = [&](int64_t) { return uniform(0, 99) == 0 ? uniform(0, 5000) : uniform(0, 2); };
  checkBothForms(withRows(generate<int64_t>(3000, lengthOf), 5000), {1, 6, 40});
}

TEST_P(Dot, TransposedOverEveryWidthOfColumn) {
  for (int bits : {1, 9, 10, 18, 19, 27, 28, 32, 33, 62}) {
    int64_t limit = int64_t{1} << bits;
    Pattern pattern = withRows(std::vector<int64_t>(100, 50), limit, [&](int64_t i) {
      return i % 7 == 0 ? limit - 1 : uniform(0, limit - 1);
    });
    for (int64_t width : {1, 2}) {
      check(exactProblem<float>(Form::Transposed, pattern, width));
      check(exactProblem<double>(Form::Transposed, pattern, width));
    }
  }
}

TEST_P(Dot, TransposedWithEachKindOfSortItem) {
  for (int64_t limit : {int64_t{1000}, int64_t{1} << 20, int64_t{1} << 40}) {
    Pattern pattern = withEntries(70'000, limit);
    check(exactProblem<float>(Form::Transposed, pattern, 1));
    check(exactProblem<double>(Form::Transposed, pattern, 1));
  }
}

TEST_P(Dot, NanSpreadsOnlyThroughStoredEntries) {
  Pattern pattern{4, {0, 1, 1, 2, 3}, {1, 2, 3}};
  for (Form form : {Form::Plain, Form::Transposed}) {
    check<float>({form, pattern, {1, 0, -0.0F}, {NAN, 2, INFINITY, 5}, 1});
    check<float>({form, pattern, {1, 0, -0.0F}, {NAN, 1, 2, NAN, INFINITY, 3, 5, -5}, 2});
  }
}

TEST_P(Dot, SumsAreCloseAndRepeatBitForBit) {
  // One size for each way to sort.
  for (int64_t rows : {200, 600}) {
    Pattern pattern =
        withRows(generate<int64_t>(rows, [&](int64_t) { return skewed(1000); }), 3000);
    for (Form form : {Form::Plain, Form::Transposed})
      for (int64_t width : {1, 5}) {
        Factors<float> factors = exactProblem<float>(form, pattern, width);
        std::ranges::generate(factors.values, [&] { return std::normal_distribution()(random); });
        std::vector<float> first = multiply(factors).rows;
        EXPECT_TRUE(std::ranges::equal(first, reference(factors).rows,
                                       [](float a, float b) { return std::abs(a - b) < 2e-3; }));
        for (int again = 0; again < 3; ++again)
          EXPECT_TRUE(same(multiply(factors).rows, first));
      }
  }
}

TEST_P(Dot, Large) { checkBothForms(withEntries(1'500'000, 300'000), {1}); }

TEST_P(Dot, RefusesMalformedOffsets) {
  std::vector<int64_t> columns = {0, 1, 2, 0};
  checkBadOffset({3, {1, 2, 4}, columns}, 1);
  checkBadOffset({3, {0, 3, 2, 4}, columns}, 2);
  checkBadOffset({3, {0, 2, 3}, columns}, 3);
  checkBadOffset({3, {0, -2, 4}, columns}, -2);
  checkBadOffset({3, {0, 2, 9}, columns}, 9);
  checkBadOffset({3, {0, INT64_MIN, 4}, columns}, INT64_MIN);
  checkBadOffset({3, {0, INT64_MAX, 4}, columns}, INT64_MAX);
  checkBadOffset({3, {0}, columns}, 0);
  checkBadOffset({3, {0, 1}, {}}, 1);
}

TEST_P(Dot, RefusesShuffledOffsets) {
  Pattern pattern = withEntries(20'000, 1000);
  std::ranges::shuffle(pattern.offsets, random);
  pattern.offsets[700] = 1'000'000;
  checkBadOffset(pattern, 1'000'000);
}

TEST_P(Dot, RefusesColumnsOutOfRange) {
  checkBadColumn({3, {0, 2}, {0, 3}}, 3);
  checkBadColumn({3, {0, 2}, {-1, 2}}, -1);
  checkBadColumn({3, {0, 3}, {INT64_MIN, INT64_MAX, 7}}, INT64_MAX);
  checkBadColumn({0, {0, 2}, {0, 0}}, 0);
  checkBadColumn(withRows({9000, 11'000}, 2, [](int64_t i) { return i; }), 19'999);
}

TEST_P(Dot, ReportsOffsetsBeforeColumns) { checkBadOffset({3, {0, 1}, {7, 7}}, 1); }

} // namespace
} // namespace sluice::runtime::test
