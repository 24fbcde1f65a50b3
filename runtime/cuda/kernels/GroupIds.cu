#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/SortInput.cuh"
#include "runtime/cuda/kernels/SortedRuns.cuh"
#include "runtime/library/IdGroups.h"
#include "runtime/library/TypeDispatch.h"

#include <bit>

namespace sluice::runtime::cuda {
namespace {

using namespace segment_sums;

/// `Index` holds any position, and the limit.
template <typename Index>
struct Scratch {
  Sort<Index, Index> sort;
  RunCounts runs;

  Scratch(ScratchCarver &carver, int64_t capacity, const Chip &chip)
      : sort(carver, carver.take<SortJob>(1), capacity, chip),
        runs(carver, capacity, Shares(capacity, 1, chip)) {}
};

/// Checks the ids, and sets up the sort.
template <typename Id, typename Index>
__global__ void __launch_bounds__(tile_sort::tileSize)
    keyIds(const Id *ids, IdGroups groups, Sort<Index, Index> sort, Checks checks) {
  awaitTurn();
  int64_t size = groups.size.live();
  int64_t limit = groups.limit.live();
  Index share = min(groups.liveShare(), size);
  if (gridThread() == 0)
    *sort.job = SortJob{size, bitWidth(limit)};
  putKeysOf(sort, ids, size, [&](int64_t at, int64_t id, Index &key, Index &source) {
    if (IdGroups::isBad(id, limit))
      checks.report(0, id, limit);
    key = groups.keyOf(id, limit);
    source = Index(at) / share;
  });
}

template <typename Index>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    listGroups(IdGroups groups, Scratch<Index> scratch) {
  awaitTurn();
  int64_t size = groups.size.live();
  auto ungrouped = Index(groups.limit.live());
  const Index *keys = scratch.sort.sortedKeys(), *sources = scratch.sort.sortedValues();
  if (gridThread() == 0)
    groups.offsets[0] = 0;
  Interval share = scratch.runs.shares.own(size);
  int64_t ahead = share.size() > 0 ? scratch.runs.endsAhead(keys, share) : 0;
  int ended = 0;
  for (int64_t first = share.begin; first < share.end; first += tileSize) {
    Interval tile{first, min(first + tileSize, share.end)};
    TileRuns runs(keys, size, tile);
    forEachLoaded<entriesPerThread>(sources, first + threadIdx.x, tile.end, threads,
                                    [&](int64_t at, Index source) { groups.sources[at] = source; });
    for (int i = 0; i < entriesPerThread; ++i)
      runs.isEnd[i] &= runs.keys[i] != ungrouped;
    runs.number(ended, [&](int item, int run) {
      if (!runs.isEnd[item])
        return;
      groups.distinct[ahead + run] = runs.keys[item];
      groups.offsets[ahead + run + 1] = first + runs.placeOf(item) + 1;
    });
    __syncthreads();
  }
  if (threadIdx.x == 0 && isLastShare(share, size))
    *groups.count = ahead + ended;
}

template <typename Index>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  IdGroups groups(operands);
  ScratchCarver carver(operands.scratch);
  Scratch<Index> scratch(carver, groups.size.capacity, chip);
  withIdType(operands.reads[0].type, [&]<typename Id>(Id) {
    recorder.launch(
        keyIds<Id, Index>,
        {blocksFor(groups.size.capacity, tile_sort::tileSize, chip, 1), tile_sort::tileSize},
        operands.reads[0].as<Id>(), groups, scratch.sort, Checks(operands));
  });
  scratch.sort.record(recorder, chip, std::bit_width(uint64_t(groups.limit.capacity)));
  scratch.runs.record(recorder, scratch.sort);
  recorder.launch(listGroups<Index>, {scratch.runs.shares.parts, threads}, groups, scratch);
}

template <typename Body>
auto withIndexType(int64_t capacity, int64_t limit, const Body &body) {
  return std::max(capacity, limit) <= UINT32_MAX ? body(uint32_t{}) : body(uint64_t{});
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  return withIndexType(query.capacities[0], query.capacities[1], [&]<typename Index>(Index) {
    return scratchBytesOf<Scratch<Index>>(query.capacities[0], chip);
  });
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withIndexType(operands.extents[0].capacity, operands.extents[1].capacity,
                [&]<typename Index>(Index) { recordFor<Index>(operands, chip, recorder); });
}

const Registered<LibraryKernel> kernel({"group_ids", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
