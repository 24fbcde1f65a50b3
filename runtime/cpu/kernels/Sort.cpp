#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RadixSort.h"
#include "runtime/cpu/kernels/Select.h"
#include "runtime/library/CpuSortRoom.h"
#include "runtime/library/RowSorting.h"

#include <numeric>

namespace sluice::runtime::cpu {
namespace {

using namespace row_sorting;

/// To keep more than this many keys of a row, passes over their digits beat comparing them.
constexpr int64_t mostCompared = 256;
/// Likewise to keep a whole row, where no key is dismissed by one comparison.
constexpr int64_t longestCompared = 48;

/// A key is counted and moved in each of about four passes.
constexpr int64_t keyCost = 8;

/// For a row that one thread sorts.
class Alone final : public Workers {
  int64_t concurrency() const override { return 1; }

  void run(int64_t parts, const void *closure, void (*call)(const void *, int64_t)) override {
    for (int64_t part = 0; part < parts; ++part)
      call(closure, part);
  }
};

struct Item {
  uint64_t key;
  int64_t position;
};

/// Needs no scratch, so that rows can run side by side: the best positions so far form a heap.
template <typename Key>
void sortByComparing(const Job<Key> &job, int64_t row) {
  int64_t length = job.length.live(), kept = job.kept();
  auto keyAt = [keys = job.keys + row * length, mask = job.mask()](int64_t position) {
    return keys[position] & mask;
  };
  auto isAhead = [&](int64_t left, int64_t right) {
    return std::pair(keyAt(left), left) < std::pair(keyAt(right), right);
  };
  std::span order(job.order + row * kept, kept);
  std::iota(order.begin(), order.end(), 0);
  if (kept < length)
    std::ranges::make_heap(order, isAhead);
  for (int64_t position = kept; position < length; ++position) {
    if (!isAhead(position, order.front()))
      continue;
    std::ranges::pop_heap(order, isAhead);
    order.back() = position;
    std::ranges::push_heap(order, isAhead);
  }
  std::ranges::sort(order, isAhead);
  std::ranges::transform(order, job.sorted + row * kept, keyAt);
}

/// Lists the `kept` lowest keys, in their own order. The highest of them is found digit by digit.
template <typename Key>
void listLowest(std::span<const Key> keys, int64_t kept, Item *lowest) {
  auto forEachKey = [keys](auto isWanted, auto body) {
    vectorized([=] {
      forEachKept({0, std::ssize(keys)}, [=](int64_t i) { return isWanted(keys[i]); }, body);
    });
  };
  Key cutoff = 0;
  int64_t ties = kept;
  for (int shift = (digitsOf(sizeof(Key)) - 1) * digitBits; shift >= 0; shift -= digitBits) {
    std::array<int64_t, radix> counts{};
    auto count = [&](Key key) { ++counts[(key ^ cutoff) >> shift]; };
    // All keys have a first digit, but few agree with the cutoff in it.
    if (shift + digitBits >= 8 * int{sizeof(Key)})
      std::ranges::for_each(keys, count);
    else
      forEachKey([=](Key key) { return Key(key ^ cutoff) >> shift < radix; },
                 [&](int64_t position) { count(keys[position]); });
    Key digit = 0;
    for (; counts[digit] < ties; ++digit)
      ties -= counts[digit];
    cutoff |= digit << shift;
  }
  forEachKey([=](Key key) { return key <= cutoff; },
             [&](int64_t position) {
               if (keys[position] < cutoff || ties-- > 0)
                 *lowest++ = {keys[position], position};
             });
}

template <typename Key>
void sortByDigits(const Job<Key> &job, int64_t row, const RadixSort<Item> &sort, Workers &workers) {
  int64_t length = job.length.live(), kept = job.kept();
  std::span keys(job.keys + row * length, length);
  if (kept < length)
    listLowest(keys, kept, sort.input());
  else
    for (int64_t position = 0; position < length; ++position)
      sort.input()[position] = {keys[position] & job.mask(), position};

  // Keys count from the lowest, so only the bits that differ are sorted.
  auto [lowest, highest] = std::ranges::minmax(std::span(sort.input(), kept), {}, &Item::key);
  auto keyOf = [base = lowest.key](const Item &item) { return item.key - base; };
  const Item *items = sort.run(workers, sort.input(), kept, keyOf(highest), keyOf);
  for (int64_t rank = 0; rank < kept; ++rank) {
    job.sorted[row * kept + rank] = static_cast<Key>(items[rank].key);
    job.order[row * kept + rank] = items[rank].position;
  }
}

template <typename Key>
void run(const Job<Key> &job, void *scratch, Workers &workers) {
  if (job.kept() == 0)
    return;
  if (job.kept() <= (job.kept() < job.length.live() ? mostCompared : longestCompared))
    return Split(workers, job.rows.live(), job.length.live()).forEach([&](int64_t, Interval rows) {
      for (int64_t row = rows.begin; row < rows.end; ++row)
        sortByComparing(job, row);
    });
  ScratchCarver carver(scratch);
  int64_t rows = job.rows.live(), room = cpuSortRoom(rows, job.kept());
  RadixSort<Item> sort(carver, room);
  int64_t parts =
      std::min(Split(workers, rows, job.length.live() * keyCost).parts(), room / job.kept());
  // Threads take whole rows, unless more of them could share each row.
  if (parts <= Split(workers, job.kept()).parts()) {
    for (int64_t row = 0; row < rows; ++row)
      sortByDigits(job, row, sort, workers);
    return;
  }
  workers.forEach(parts, [&](int64_t part) {
    Alone alone;
    Interval share = evenShare(rows, parts, part);
    for (int64_t row = share.begin; row < share.end; ++row)
      sortByDigits(job, row, sort.share(part, job.kept()), alone);
  });
}

int64_t scratchFor(int64_t rows, int64_t kept) {
  return scratchBytesOf<RadixSort<Item>>(cpuSortRoom(rows, kept));
}

int64_t sortScratch(const ScratchQuery &query) {
  return scratchFor(query.capacities[0], query.capacities[1]);
}

int64_t topKScratch(const ScratchQuery &query) {
  return scratchFor(query.capacities[0], std::min(query.capacities[1], query.capacities[2]));
}

void runSort(const Operands &operands, Workers &workers) {
  withKeyType(operands.reads[0].type, [&]<typename Key>(Key) {
    run(Job<Key>::ofSort(operands), operands.scratch, workers);
  });
}

void runTopK(const Operands &operands, Workers &workers) {
  withKeyType(operands.reads[0].type, [&]<typename Key>(Key) {
    run(Job<Key>::ofTopK(operands), operands.scratch, workers);
  });
}

const Registered<LibraryKernel> sortKernel({"sort", sortScratch, runSort});
const Registered<LibraryKernel> topKKernel({"top_k", topKScratch, runTopK});

} // namespace
} // namespace sluice::runtime::cpu
