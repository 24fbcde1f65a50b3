// One long row goes to the sort that spreads any size over the chip in a fixed number of passes.
// Several rows, or a shorter one, are sorted in tiles that are then merged.

#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/RowSort.cuh"
#include "runtime/cuda/kernels/SortInput.cuh"

namespace sluice::runtime::cuda {
namespace {

using namespace row_sorting;
constexpr int threads = 256;
constexpr int batch = 4;

bool isOneLongRow(int64_t rows, int64_t length, int keyBits) {
  // Long keys may need seven passes, so merging pairs of runs stays ahead for longer.
  int64_t mostMerged = keyBits > 32 ? 128 * tileSize : mostKeysInOneRound;
  return rows == 1 && length > mostMerged && length <= UINT32_MAX;
}

/// `Short` holds the bits of a key that count.
template <typename Short>
struct LongRowScratch {
  Sort<Short, uint32_t> sort;

  LongRowScratch(ScratchCarver &carver, int64_t length, const Chip &chip)
      : sort(carver, carver.take<SortJob>(1), length, chip) {}
};

template <typename Key>
__device__ int64_t sizeOf(const Job<Key> &job) {
  return job.rows.live() * job.length.live();
}

__global__ void startWithNoBits(SortJob *sortJob, Extent rows, Extent length) {
  awaitTurn();
  *sortJob = {rows.live() * length.live(), 0};
}

/// Long keys seldom differ in all their bits, so for those it also finds how many need sorting.
template <typename Key, typename Short>
__global__ void __launch_bounds__(tileSize) loadRow(Job<Key> job, Sort<Short, uint32_t> sort) {
  awaitTurn();
  int64_t size = sizeOf(job);
  Key mask = job.mask(), first = size > 0 ? job.keys[0] : 0, differing = 0;
  putKeysOf(sort, job.keys, size, [&](int64_t i, Key key, Short &kept, uint32_t &at) {
    kept = static_cast<Short>(key & mask);
    at = static_cast<uint32_t>(i);
    differing |= key ^ first;
  });
  if constexpr (sizeof(Short) == 8) {
    int bits = __reduce_max_sync(allLanes, bitWidth(differing & mask));
    if (threadIdx.x % warpLanes == 0 && bits > 0)
      atomicMax(&sort.job->keyBits, bits);
  } else if (gridThread() == 0) {
    *sort.job = {size, job.keyBits};
  }
}

template <typename Key, typename Short>
__global__ void __launch_bounds__(threads) storeRow(Job<Key> job, Sort<Short, uint32_t> sort) {
  awaitTurn();
  int64_t size = sizeOf(job);
  forEachLoaded<batch>(sort.sortedKeys(), gridThread(), size, gridThreads(),
                       [&](int64_t i, Short key) { job.sorted[i] = key; });
  forEachLoaded<batch>(sort.sortedValues(), gridThread(), size, gridThreads(),
                       [&](int64_t i, uint32_t position) { job.order[i] = position; });
}

template <typename Short, typename Key>
void recordLongRow(const Job<Key> &job, ScratchCarver &carver, const Chip &chip,
                   Recorder &recorder) {
  constexpr bool findsBits = sizeof(Short) == 8;
  auto [sort] = LongRowScratch<Short>(carver, job.length.capacity, chip);
  Geometry geometry{blocksFor(job.length.capacity, batch * threads, chip, 4), threads};
  if (findsBits)
    recorder.launch(startWithNoBits, {1, 1}, sort.job, job.rows, job.length);
  Geometry overTiles{blocksFor(job.length.capacity, tileSize, chip, 1), tileSize};
  recorder.launch(loadRow<Key, Short>, sort.isMerged ? overTiles : geometry, job, sort);
  sort.record(recorder, chip, findsBits ? std::nullopt : std::optional(job.keyBits));
  recorder.launch(storeRow<Key, Short>, geometry, job, sort);
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  int64_t rows = query.capacities[0], length = query.capacities[1];
  int keyBits = keyBitsFor(query.capacities[2], query.readTypes[0]);
  if (!isOneLongRow(rows, length, keyBits))
    return withKeyType(query.readTypes[0], [&]<typename Key>(Key) {
      return scratchBytesOf<RowSort<Key>>(rows, length);
    });
  return keyBits <= 32 ? scratchBytesOf<LongRowScratch<uint32_t>>(length, chip)
                       : scratchBytesOf<LongRowScratch<uint64_t>>(length, chip);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withKeyType(operands.reads[0].type, [&]<typename Key>(Key) {
    auto job = Job<Key>::ofSort(operands);
    ScratchCarver carver(operands.scratch);
    if (!isOneLongRow(job.rows.capacity, job.length.capacity, job.keyBits))
      RowSort<Key>(carver, job.rows.capacity, job.length.capacity).record(recorder, chip, job);
    else if (job.keyBits <= 32)
      recordLongRow<uint32_t>(job, carver, chip, recorder);
    else
      recordLongRow<Key>(job, carver, chip, recorder);
  });
}

const Registered<LibraryKernel> kernel({"sort", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
