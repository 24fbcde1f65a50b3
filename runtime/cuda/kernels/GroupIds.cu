#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/Selection.cuh"
#include "runtime/cuda/kernels/SortInput.cuh"
#include "runtime/library/IdGroups.h"
#include "runtime/library/TypeDispatch.h"

#include <bit>

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = Selection::threads;
constexpr int blocksPerMultiprocessor = 4;
constexpr int keysPerChunk = 8;

/// Flags the last key of each run, unless it is the run of ids that join no group.
template <typename Index>
struct GroupEnds : RunEnds<Index, keysPerChunk> {
  Index ungrouped;

  __device__ uint32_t operator()(int64_t chunk) const {
    uint32_t ends = RunEnds<Index, keysPerChunk>::operator()(chunk);
    int64_t last = this->size - 1;
    if (chunk == last / keysPerChunk && this->keys[last] == ungrouped)
      ends &= (1U << last % keysPerChunk) - 1;
    return ends;
  }
};

/// `Index` holds any position, and the limit.
template <typename Index>
struct Scratch {
  Sort<Index, Index> sort;
  Selection selection;

  Scratch(ScratchCarver &carver, int64_t capacity, const Chip &chip)
      : sort(carver, carver.take<SortJob>(1), capacity, chip),
        selection(carver, ceilDiv(capacity, keysPerChunk), chip, blocksPerMultiprocessor) {}

  __device__ GroupEnds<Index> groupEnds(const IdGroups &groups) const {
    return {{sort.sortedKeys(), sort.job->size}, Index(groups.limit.live())};
  }
};

/// Checks the ids, and sets up the sort.
template <typename Id, typename Index>
__global__ void __launch_bounds__(threads)
    keyIds(const Id *ids, IdGroups groups, Sort<Index, Index> sort, Checks checks) {
  awaitTurn();
  int64_t size = groups.size.live();
  int64_t limit = groups.limit.live();
  Index share = min(groups.liveShare(), size);
  if (gridThread() == 0)
    *sort.job = SortJob{size, bitWidth(limit)};
  inputOf<threads>(sort).fill(ids, size, [&](int64_t at, int64_t id, Index &key, Index &source) {
    if (IdGroups::isBad(id, limit))
      checks.report(0, id, limit);
    key = groups.keyOf(id, limit);
    source = Index(at) / share;
  });
}

template <typename Index>
__global__ void __launch_bounds__(threads) countGroups(IdGroups groups, Scratch<Index> scratch) {
  awaitTurn();
  scratch.selection.countShare(scratch.groupEnds(groups));
}

template <typename Index>
__global__ void __launch_bounds__(threads) listGroups(IdGroups groups, Scratch<Index> scratch) {
  awaitTurn();
  GroupEnds<Index> ends = scratch.groupEnds(groups);
  if (gridThread() == 0)
    groups.offsets[0] = 0;
  forEachLoaded<keysPerChunk>(scratch.sort.sortedValues(), gridThread(), ends.size, gridThreads(),
                              [&](int64_t at, Index source) { groups.sources[at] = source; });
  auto list = [&](int64_t group, int64_t last) {
    groups.distinct[group] = ends.keys[last];
    groups.offsets[group + 1] = last + 1;
  };
  scratch.selection.select(ends, list, groups.count);
}

template <typename Index>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  IdGroups groups(operands);
  ScratchCarver carver(operands.scratch);
  Scratch<Index> scratch(carver, groups.size.capacity, chip);
  withIdType(operands.reads[0].type, [&]<typename Id>(Id) {
    recorder.launch(
        keyIds<Id, Index>,
        {blocksFor(groups.size.capacity, run_merge::tileSize, chip, blocksPerMultiprocessor),
         threads},
        operands.reads[0].as<Id>(), groups, scratch.sort, Checks(operands));
  });
  scratch.sort.record(recorder, chip, std::bit_width(uint64_t(groups.limit.capacity)));
  if (scratch.selection.needsCounts())
    recorder.launch(countGroups<Index>, scratch.selection.geometry(), groups, scratch);
  recorder.launch(listGroups<Index>, scratch.selection.geometry(), groups, scratch);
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
