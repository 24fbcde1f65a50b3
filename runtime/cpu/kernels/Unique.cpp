#include "runtime/cpu/kernels/IdBitmap.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RadixSort.h"
#include "runtime/cpu/kernels/Select.h"
#include "runtime/library/TypeDispatch.h"

#include <tuple>

namespace sluice::runtime::cpu {
namespace {

template <typename Id>
std::pair<Id, Id> rangeOf(Workers &workers, const Id *ids, int64_t size) {
  Split::PerPart<Id> lows, highs;
  lows.fill(ids[0]);
  highs.fill(ids[0]);
  Split(workers, size).forEach([&](int64_t part, Interval items) {
    std::tie(lows[part], highs[part]) = vectorized([=] {
      Id low = ids[0], high = ids[0];
      for (int64_t i = items.begin; i < items.end; ++i) {
        low = std::min(low, Id{ids[i]});
        high = std::max(high, Id{ids[i]});
      }
      return std::pair(low, high);
    });
  });
  return {std::ranges::min(lows), std::ranges::max(highs)};
}

template <typename Id>
int64_t findDistinct(const Operands &operands, Workers &workers) {
  const Id *ids = operands.reads[0].as<Id>();
  Id *distinct = operands.writes[0].as<Id>();
  int64_t size = operands.extents[0].live(), capacity = operands.extents[0].capacity;
  if (size == 0)
    return 0;
  // Keys count from the lowest id, so only the bits that differ matter.
  auto [lowest, highest] = rangeOf(workers, ids, size);
  auto keyOf = [base = lowest](Id id) { return distance(base, id); };
  ScratchCarver carver(operands.scratch);

  if (IdBitmap::pays(size, keyOf(highest)) &&
      scratchBytesOf<IdBitmap>(keyOf(highest)) <= scratchBytesOf<RadixSort<Id>>(capacity))
    return IdBitmap(carver, keyOf(highest))
        .list(
            size, [=](int64_t i) { return keyOf(ids[i]); },
            [=, base = lowest](int64_t rank, uint64_t key) { distinct[rank] = base + key; });

  const Id *sorted = RadixSort<Id>(carver, capacity).run(workers, ids, size, keyOf(highest), keyOf);
  distinct[0] = sorted[0];
  return 1 + select(
                 workers, size - 1, distinct + 1,
                 [sorted](int64_t i) { return sorted[i + 1] != sorted[i]; },
                 [sorted](int64_t i) { return sorted[i + 1]; });
}

int64_t scratchBytes(const ScratchQuery &query) {
  return withIdType(query.readTypes[0], [&]<typename Id>(Id) {
    return scratchBytesOf<RadixSort<Id>>(query.capacities[0]);
  });
}

void run(const Operands &operands, Workers &workers) {
  *operands.writes[1].as<int64_t>() = withIdType(
      operands.reads[0].type, [&]<typename Id>(Id) { return findDistinct<Id>(operands, workers); });
}

const Registered<LibraryKernel> kernel({"unique", scratchBytes, run});
const Registered<LibraryKernel> ofIndices({"unique_indices", scratchBytes, run});

} // namespace
} // namespace sluice::runtime::cpu
