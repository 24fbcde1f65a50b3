#pragma once

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/library/ScratchCarver.h"

/// Lists the distinct ones among a few thousand indices in [-limit, limit). Every block reads them
/// all, and marks those of its own slice of that range in shared memory. A second kernel joins the
/// slices' lists. That is twice as fast as one block with no known range.
namespace sluice::runtime::cuda::slice_unique {

inline constexpr int threads = 1024;
inline constexpr int joiningThreads = 256;
inline constexpr int mostIndices = 32 * threads;
inline constexpr int mostSliceBits = 16;
inline constexpr int mostSlices = 128;
/// More blocks only add to the reads.
inline constexpr int wantedSlices = 64;

constexpr bool suits(int64_t capacity, int64_t limit) {
  return capacity <= mostIndices && limit <= mostSlices << (mostSliceBits - 1);
}

/// Where a slice's list is in the scratch.
struct alignas(4) List {
  uint16_t start;
  uint16_t size;
};

struct Scratch {
  int limit;
  int sliceBits = 6;
  List *lists;
  /// Each list starts at the number of indices below its slice, and counts from the slice's start.
  uint16_t *keys;
  /// The largest index that is in no slice, or 0.
  int64_t *stray;

  Scratch(ScratchCarver &carver, int64_t capacity, int limit)
      : limit(limit), lists(carver.take<List>(mostSlices)), keys(carver.take<uint16_t>(capacity)),
        stray(carver.take<int64_t>(1)) {
    while (sliceBits < mostSliceBits && slices() > wantedSlices)
      ++sliceBits;
  }

  unsigned slices() const { return std::max<int64_t>(ceilDiv(2 * limit, 1 << sliceBits), 1); }
};

/// Of indices that are out of range, and so never 0, which stands for none.
__device__ inline int64_t largerStray(int64_t left, int64_t right) {
  return left == 0 ? right : right == 0 ? left : max(left, right);
}

__device__ inline void noteStray(int64_t *largest, int64_t stray) {
  auto *word = reinterpret_cast<unsigned long long *>(largest);
  for (int64_t seen = 0, wanted; (wanted = largerStray(seen, stray)) != seen;) {
    int64_t found = atomicCAS(word, seen, wanted);
    seen = found == seen ? wanted : found;
  }
}

template <typename Id>
__global__ void __launch_bounds__(threads)
    listSlices(const Id *ids, Extent extent, Scratch scratch) {
  __shared__ uint2 marks[threads];
  __shared__ unsigned sumsOfWarps[warpLanes];
  __shared__ int64_t stray;
  marks[threadIdx.x] = {};
  if (threadIdx.x == 0)
    stray = 0;
  __syncthreads();

  awaitTurn();
  unsigned start = blockIdx.x << scratch.sliceBits, sliceSize = 1 << scratch.sliceBits, below = 0;
  uint64_t range = gridDim.x << scratch.sliceBits;
  int64_t ownStray = 0;
  forEachLoaded<8>(ids, threadIdx.x, extent.live(), threads, [&](int64_t, int64_t id) {
    uint64_t wideKey = uint64_t(id) + scratch.limit;
    if (wideKey >= range) {
      ownStray = largerStray(ownStray, id);
      return;
    }
    below += unsigned(wideKey) < start;
    if (unsigned key = wideKey - start; key < sliceSize)
      atomicOr(&marks[0].x + key / 32, 1U << key % 32);
  });
  if (blockIdx.x == 0)
    noteStray(&stray, ownStray);
  __syncthreads();

  // One sum counts both kinds, in the halves of a word.
  int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
  uint64_t own = marks[threadIdx.x].x | uint64_t{marks[threadIdx.x].y} << 32;
  unsigned sum = below << 16 | __popcll(own);
  for (int gap = 1; gap < warpLanes; gap *= 2)
    if (unsigned ahead = __shfl_up_sync(allLanes, sum, gap); lane >= gap)
      sum += ahead;
  if (lane == warpLanes - 1)
    sumsOfWarps[warp] = sum;
  __syncthreads();
  unsigned total = __reduce_add_sync(allLanes, sumsOfWarps[lane]);
  sum += __reduce_add_sync(allLanes, lane < warp ? sumsOfWarps[lane] : 0);

  List list{uint16_t(total >> 16), uint16_t(total)};
  if (threadIdx.x == 0)
    scratch.lists[blockIdx.x] = list;
  if (gridThread() == 0)
    *scratch.stray = stray;
  uint16_t *next = scratch.keys + list.start + uint16_t(sum) - __popcll(own);
  for (; own != 0; own &= own - 1)
    *next++ = threadIdx.x * 64 + __ffsll(own) - 1;
}

template <typename Id>
__global__ void __launch_bounds__(joiningThreads)
    joinSlices(Scratch scratch, Id *distinct, int64_t *count) {
  awaitTurn();
  List list = scratch.lists[blockIdx.x];
  int64_t stray = *scratch.stray;
  int ahead = 0;
#pragma unroll
  for (int first = 0; first < mostSlices; first += warpLanes)
    if (int slice = first + threadIdx.x % warpLanes; slice < blockIdx.x)
      ahead += scratch.lists[slice].size;
  ahead = __reduce_add_sync(allLanes, ahead);
  int lowest = (blockIdx.x << scratch.sliceBits) - scratch.limit;
  forEachLoaded<4>(scratch.keys + list.start, threadIdx.x, list.size, joiningThreads,
                   [&](int64_t rank, int key) { distinct[ahead + rank] = lowest + key; });
  if (threadIdx.x == 0 && blockIdx.x + 1 == gridDim.x) {
    if (stray != 0)
      distinct[ahead + list.size] = stray;
    *count = ahead + list.size + (stray != 0);
  }
}

} // namespace sluice::runtime::cuda::slice_unique
