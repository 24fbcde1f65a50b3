#include "test/runtime/kernels/KernelTest.h"

#include <map>

namespace sluice::runtime::test {
namespace {

class GroupIds : public KernelTest {
protected:
  /// Returns the error record.
  template <typename Id>
  std::vector<uint64_t> check(const std::vector<Id> &ids, int64_t limit, int64_t share = 1,
                              int64_t padding = -1) {
    int64_t size = std::ssize(ids);
    SCOPED_TRACE(testing::Message() << size << " ids below " << limit);
    Call call = newCall();
    int64_t capacity = call.extent(size);
    int64_t most = std::min(capacity, call.widthExtent(limit));
    call.widthExtent(share);
    call.optionExtent(padding + 1);
    call.read(ids, capacity);
    for (int64_t room : {most, most + 1, capacity, int64_t{1}})
      call.write<int64_t>(room);
    call.withErrorRecord();
    call.run("group_ids");

    std::map<int64_t, std::vector<int64_t>> members;
    for (int64_t i = 0; i < size; ++i)
      members[ids[i] < 0 || ids[i] >= limit || ids[i] == padding ? limit : ids[i]].push_back(i /
                                                                                             share);
    std::vector<int64_t> distinct, offsets{0}, sources;
    for (const auto &[id, own] : members) {
      sources.insert(sources.end(), own.begin(), own.end());
      if (id < limit) {
        distinct.push_back(id);
        offsets.push_back(std::ssize(sources));
      }
    }
    EXPECT_EQ(call.writtenCount(3), std::ssize(distinct));
    EXPECT_TRUE(same(call.written<int64_t>(0, std::ssize(distinct)), distinct));
    EXPECT_TRUE(same(call.written<int64_t>(1, std::ssize(offsets)), offsets));
    EXPECT_TRUE(same(call.written<int64_t>(2, size), sources));
    return call.errorRecord();
  }

  template <typename Id>
  std::vector<Id> skewedIds(int64_t size, int64_t limit) {
    return generate<Id>(size, [&](int64_t) { return skewed(limit); });
  }
};
SLUICE_IN_EVERY_SETTING(GroupIds);

TEST_P(GroupIds, SizesAtEverySwitch) {
  for (int64_t size : {0, 1, 7, 8, 9, 256, 257, 1024, 1025, 14'336, 14'337, 65'536, 65'537})
    EXPECT_EQ(check(skewedIds<int32_t>(size, 1000), 1000, 26, /*padding=*/761).front(), 0U);
}

TEST_P(GroupIds, LimitsOfEveryWidth) {
  for (int64_t limit :
       {int64_t{1}, int64_t{512}, int64_t{UINT32_MAX}, int64_t{1} << 32, int64_t{1} << 62})
    for (int64_t size : {3000, 50'000}) {
      auto ids = generate<int64_t>(
          size, [&](int64_t) { return limit - 1 - skewed(std::min<int64_t>(limit, 900)); });
      ids[5] = 0;
      EXPECT_EQ(check(ids, limit, 1, /*padding=*/limit > 1 ? 0 : -1).front(), 0U);
    }
}

TEST_P(GroupIds, AllAlikeAllDistinctOrAllPadding) {
  check(std::vector<int32_t>(5000, 3), 4);
  check(generate<int32_t>(5000, [](int64_t i) { return 4999 - i; }), 5000);
  check(std::vector<int32_t>(5000, 3), 4, 1, /*padding=*/3);
}

TEST_P(GroupIds, ReportsTheLargestBadIdAndLeavesItOut) {
  using namespace error_record;
  for (int64_t limit : {0, 10}) {
    std::vector<uint64_t> record = check<int64_t>({3, -1, 10, 3, INT64_MIN, 0}, limit);
    EXPECT_EQ(decodeCheck(record[0]), Call::firstCheck);
    EXPECT_EQ(decodeNumber(record[valueWord(Call::firstCheck)]), 10);
    EXPECT_EQ(decodeNumber(record[limitWord(Call::firstCheck)]), limit);
  }
}

} // namespace
} // namespace sluice::runtime::test
