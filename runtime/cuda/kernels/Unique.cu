// The ids' count and range are known only on the device, so it is there that a method is chosen:
// one block for a few ids, a bitmap where the range is narrow, and else a sort of the bits that
// differ. A large capacity records the kernels of all three, and those not needed return at once.

#include "runtime/cuda/kernels/BlockUnique.cuh"
#include "runtime/cuda/kernels/IdBitmap.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/Selection.cuh"
#include "runtime/cuda/kernels/SortInput.cuh"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = BlockUnique<int32_t>::threads;
constexpr int blockCapacity = BlockUnique<int32_t>::capacity;
static_assert(threads == tile_sort::tileSize);
constexpr int batch = 8;
constexpr int keysPerChunk = 4;

enum class Method { OneBlock, Bitmap, Sort };

template <typename Id>
struct Plan {
  Method method;
  IdRange<Id> range;

  __device__ int64_t bitmapWords() const { return range.largestKey() / 32 + 1; }
};

template <typename Id>
struct Scratch {
  using Key = typename IdRange<Id>::Key;

  /// Of the kernels that read the ids.
  unsigned blocks;
  IdRange<Id> *blockRanges;
  Plan<Id> *plan;
  SortJob *sortJob;
  Selection selection;
  /// Shares its memory with the sort.
  uint32_t *bitmap;
  Sort<Key> sort;

  Scratch(ScratchCarver &carver, int64_t capacity, const Chip &chip)
      : blocks(blocksFor(capacity, threads, chip, 1)),
        blockRanges(carver.take<IdRange<Id>>(blocks)), plan(carver.take<Plan<Id>>(1)),
        sortJob(carver.take<SortJob>(1)),
        selection(carver, id_bitmap::mostWordsFor(capacity), chip, 5),
        bitmap(carver.overlay<uint32_t>(id_bitmap::mostWordsFor(capacity))),
        sort(carver, sortJob, capacity, chip) {}
};

template <typename Id>
__device__ RunEnds<typename Scratch<Id>::Key, keysPerChunk> runEnds(const Scratch<Id> &scratch) {
  return {scratch.sort.sortedKeys(), scratch.sortJob->size};
}

/// Finishes the work if one block can; else finds the range of each block's ids.
template <typename Id>
__global__ void __launch_bounds__(threads)
    survey(const Id *ids, Extent extent, IdRange<Id> *blockRanges, Id *distinct, int64_t *count) {
  awaitTurn();
  int64_t size = extent.live();
  if (size <= blockCapacity) {
    if (blockIdx.x != 0)
      return;
    int found = BlockUnique<Id>::run(ids, size, distinct);
    if (threadIdx.x == 0)
      *count = found;
    return;
  }

  auto range = IdRange<Id>::none();
  forEachLoaded<batch>(ids, gridThread(), size, gridThreads(),
                       [&](int64_t, Id id) { range.include({id, id}); });
  range = range.template acrossBlock<threads>();
  if (threadIdx.x == 0)
    blockRanges[blockIdx.x] = range;
}

/// Every block comes to the same plan.
template <typename Id>
__device__ Plan<Id> makePlan(int64_t size, const IdRange<Id> *blockRanges) {
  Plan<Id> plan{Method::OneBlock, IdRange<Id>::none()};
  if (size <= blockCapacity)
    return plan;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += threads)
    plan.range.include(blockRanges[block]);
  plan.range = plan.range.template acrossBlock<threads>();
  plan.method = plan.bitmapWords() <= id_bitmap::mostWordsFor(size) ? Method::Bitmap : Method::Sort;
  return plan;
}

/// Clears the bitmap, or writes the keys to sort.
template <typename Id>
__global__ void __launch_bounds__(threads)
    prepare(const Id *ids, Extent extent, Scratch<Id> scratch) {
  awaitTurn();
  int64_t size = extent.live();
  Plan<Id> plan = makePlan(size, scratch.blockRanges);
  if (gridThread() == 0) {
    *scratch.plan = plan;
    *scratch.sortJob = {plan.method == Method::Sort ? size : 0, bitWidth(plan.range.largestKey())};
  }

  if (plan.method == Method::Bitmap) {
    id_bitmap::clear(scratch.bitmap, plan.bitmapWords());
  } else if (plan.method == Method::Sort) {
    putKeysOf(scratch.sort, ids, size,
              [&](int64_t, Id id, auto &key, auto &) { key = plan.range.keyOf(id); });
  }
}

template <typename Id>
__global__ void __launch_bounds__(threads) mark(const Id *ids, Extent extent, Scratch<Id> scratch) {
  id_bitmap::Marker marker;
  awaitTurn();
  int64_t size = extent.live();
  Plan<Id> plan = *scratch.plan;
  if (plan.method != Method::Bitmap)
    return;
  forEachLoaded<batch>(ids, gridThread(), size, gridThreads(),
                       [&](int64_t, Id id) { marker.mark(scratch.bitmap, plan.range.keyOf(id)); });
}

template <typename Id>
__global__ void __launch_bounds__(Selection::threads) countDistinct(Scratch<Id> scratch) {
  awaitTurn();
  Plan<Id> plan = *scratch.plan;
  if (plan.method == Method::Bitmap)
    scratch.selection.countShare(id_bitmap::Flags{scratch.bitmap, plan.bitmapWords()});
  else if (plan.method == Method::Sort)
    scratch.selection.countShare(runEnds(scratch));
}

template <typename Id>
__global__ void __launch_bounds__(Selection::threads)
    listDistinct(Scratch<Id> scratch, Id *distinct, int64_t *count) {
  awaitTurn();
  Plan<Id> plan = *scratch.plan;
  if (plan.method == Method::Bitmap) {
    scratch.selection.select(
        id_bitmap::Flags{scratch.bitmap, plan.bitmapWords()},
        [&](int64_t rank, int64_t key) { distinct[rank] = plan.range.idOf(key); }, count);
  } else if (plan.method == Method::Sort) {
    auto ends = runEnds(scratch);
    scratch.selection.select(
        ends, [&](int64_t rank, int64_t end) { distinct[rank] = plan.range.idOf(ends.keys[end]); },
        count);
  }
}

template <typename Id>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  const Id *ids = operands.reads[0].as<Id>();
  Extent size = operands.extents[0];
  Id *distinct = operands.writes[0].as<Id>();
  auto *count = operands.writes[1].as<int64_t>();
  if (size.capacity <= blockCapacity)
    return recorder.launch(survey<Id>, {1, threads}, ids, size, nullptr, distinct, count);

  ScratchCarver carver(operands.scratch);
  Scratch<Id> scratch(carver, size.capacity, chip);
  Geometry overIds{scratch.blocks, threads};
  recorder.launch(survey<Id>, overIds, ids, size, scratch.blockRanges, distinct, count);
  recorder.launch(prepare<Id>, overIds, ids, size, scratch);
  recorder.launch(mark<Id>, overIds, ids, size, scratch);
  scratch.sort.record(recorder, chip, std::nullopt);
  recorder.launch(countDistinct<Id>, scratch.selection.geometry(), scratch);
  recorder.launch(listDistinct<Id>, scratch.selection.geometry(), scratch, distinct, count);
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  if (query.capacities[0] <= blockCapacity)
    return 0;
  return withIdType(query.readTypes[0], [&]<typename Id>(Id) {
    return scratchBytesOf<Scratch<Id>>(query.capacities[0], chip);
  });
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withIdType(operands.reads[0].type,
             [&]<typename Id>(Id) { recordFor<Id>(operands, chip, recorder); });
}

const Registered<LibraryKernel> kernel({"unique", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
