#include "runtime/library/PoolRows.h"

#include "test/runtime/kernels/KernelTest.h"

#include <numeric>

namespace sluice::runtime::test {
namespace {

using namespace pool_rows;

struct Bags {
  /// Evenly spaced unless `given` has them.
  std::vector<int64_t> offsets;
  int64_t width = 4;
  int64_t given = hasPicks | hasOffsets;
  Pooling pooling = Pooling::Sum;
  int64_t padding = -1;

  int64_t segments() const { return std::ssize(offsets) - 1; }
};

std::vector<int64_t> offsetsOf(std::vector<int64_t> lengths) {
  lengths.insert(lengths.begin(), 0);
  std::partial_sum(lengths.begin(), lengths.end(), lengths.begin());
  return lengths;
}

template <typename T, typename Id>
struct Data {
  int64_t rowCount;
  std::vector<T> rows;
  std::vector<Id> picks;
  std::vector<T> weights;
};

class PoolRows : public KernelTest {
protected:
  template <typename T, typename Id>
  Data<T, Id> newData(const Bags &bags, int64_t entries) {
    bool picks = (bags.given & hasPicks) != 0, weighs = (bags.given & hasWeights) != 0;
    int64_t rows = picks ? 50 : entries;
    return {rows, smallIntegers<T>(rows * bags.width),
            generate<Id>(entries, [&](int64_t i) { return picks ? skewed(rows) : i; }),
            generate<T>(entries, [&](int64_t) { return weighs ? uniform(-2, 2) : 1; })};
  }

  template <typename T, typename Id>
  static void run(Call &call, const Bags &bags, const Data<T, Id> &data) {
    int64_t segments = call.extent(bags.segments());
    int64_t entries = call.extent(std::ssize(data.picks));
    bool isEven = (bags.given & hasOffsets) == 0 && bags.segments() > 0;
    isEven ? call.widthExtent(bags.offsets[1]) : call.extent(std::ssize(data.picks));
    call.widthExtent(data.rowCount);
    int64_t width = call.widthExtent(bags.width);
    for (int64_t option : {bags.given, int64_t(bags.pooling), bags.padding + 1})
      call.optionExtent(option);
    call.read(data.rows, (data.rowCount + 2) * width);
    call.read(data.picks, entries);
    call.read(bags.offsets, segments + 1);
    call.read(data.weights, entries);
    call.write<T>(std::min(segments, bags.segments() + 2) * width);
    call.withErrorRecord();
    call.run("pool_rows");
  }

  template <typename T, typename Id>
  static T pooled(const Bags &bags, const Data<T, Id> &data, int64_t segment, int64_t column) {
    Widened<T> sum = 0, terms = 0, largest = -INFINITY;
    for (int64_t i = bags.offsets[segment]; i < bags.offsets[segment + 1]; ++i)
      if (data.picks[i] != bags.padding) {
        Widened<T> term = data.weights[i] * data.rows[data.picks[i] * bags.width + column];
        sum += term;
        largest = std::isnan(term) ? term : std::max(largest, term);
        ++terms;
      }
    if (terms == 0 || bags.pooling == Pooling::Sum)
      return T(sum);
    return T(bags.pooling == Pooling::Max ? largest : sum / terms);
  }

  template <typename T, typename Id>
  void check(const Bags &bags, const Data<T, Id> &data) {
    SCOPED_TRACE(testing::Message()
                 << bags.segments() << " segments, " << data.picks.size() << " entries, width "
                 << bags.width << ", given " << bags.given << ", " << sizeof(T) << " bytes");
    Call call = newCall();
    run(call, bags, data);
    int64_t size = bags.segments() * bags.width;
    EXPECT_EQ(call.errorRecord().front(), 0U);
    EXPECT_TRUE(same(call.written<T>(0, size), generate<T>(size, [&](int64_t i) {
                       return pooled(bags, data, i / bags.width, i % bags.width);
                     })));
  }

  template <typename T = float, typename Id = int64_t>
  void check(const Bags &bags) {
    check(bags, newData<T, Id>(bags, bags.offsets.back()));
  }

  void checkRefused(const Bags &bags, const Data<float, int64_t> &data, uint32_t ownCheck,
                    int64_t value, int64_t limit) {
    using namespace error_record;
    Call call = newCall();
    run(call, bags, data);
    std::vector<uint64_t> record = call.errorRecord();
    uint32_t check = Call::firstCheck + ownCheck;
    EXPECT_EQ(decodeCheck(record[0]), check);
    EXPECT_EQ(decodeNumber(record[valueWord(check)]), value);
    EXPECT_EQ(decodeNumber(record[limitWord(check)]), limit);
    call.written<float>(0, bags.segments() * bags.width);
  }

  std::vector<int64_t> mixedOffsets() {
    return offsetsOf(generate<int64_t>(150, [&](int64_t) { return skewed(97) * uniform(0, 1); }));
  }
};
SLUICE_IN_EVERY_SETTING(PoolRows);

TEST_P(PoolRows, SegmentsAtEveryEdgeOfTheTree) {
  check({{0}});
  for (int64_t ahead : {0, 1, 32})
    for (int64_t length : {0, 1, 7, 8, 15, 31, 32, 63, 64, 65, 1024, 2047, 16'415, 16'416})
      check({offsetsOf({ahead, 0, length, ahead})});
}

TEST_P(PoolRows, OneSegmentOfThreeLevels) { check({offsetsOf({5, 600'000, 40'000}), 1}); }

TEST_P(PoolRows, EvenSegments) {
  for (int64_t length : {0, 1, 26, 64, 65, 100, 16'416})
    check({offsetsOf({length, length, length}), 8, hasPicks});
  check({offsetsOf(std::vector<int64_t>(40'000, 2)), 4, hasPicks});
}

TEST_P(PoolRows, EveryWidthAndType) {
  for (int64_t width : {0, 1, 2, 3, 4, 21, 64}) {
    Bags bags{mixedOffsets(), width, hasPicks | hasOffsets | hasWeights};
    check<float, int32_t>(bags);
    check<double>(bags);
    check<Half>(bags);
    check<BFloat16, int32_t>(bags);
  }
  check({{0, 2, 4}, 150'000, /*given=*/0});
}

TEST_P(PoolRows, EveryPoolingWithPaddingAndNan) {
  for (Pooling pooling : {Pooling::Sum, Pooling::Mean, Pooling::Max}) {
    Bags bags{mixedOffsets(), 4, hasPicks | hasOffsets, pooling, /*padding=*/11};
    bags.offsets.push_back(bags.offsets.back() + 200);
    auto data = newData<float, int64_t>(bags, bags.offsets.back());
    std::fill_n(data.picks.rbegin(), 200, bags.padding);
    data.rows[bags.padding * bags.width] = data.rows[89] = NAN;
    check(bags, data);
    check({mixedOffsets(), 3, hasOffsets, pooling});
  }
}

TEST_P(PoolRows, ReportsTheLargestBadPickOrOffset) {
  for (int64_t width : {0, 4}) {
    Bags bags{{0, 100, 5000}, width};
    auto data = newData<float, int64_t>(bags, 5000);
    for (int64_t bad : {INT64_MIN, int64_t{-1}, int64_t{5001}, INT64_MAX})
      checkRefused({{0, bad, 5000}, width}, data, 0, bad, 5000);
    checkRefused({{0}, width}, data, 0, 0, 5000);
    checkRefused({{0, 4000, 70, 5000}, width}, data, 0, 70, 5000);
    data.picks[7] = -1;
    data.picks[4999] = 50;
    checkRefused(bags, data, 1, 50, 50);
  }
}

} // namespace
} // namespace sluice::runtime::test
