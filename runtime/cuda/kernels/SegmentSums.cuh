#pragma once

#include "runtime/cuda/kernels/SumTerms.cuh"

/// Sums consecutive entries into the rows of a dense result, one row for each segment of entries.
///
/// Blocks get equal shares, however long the segments are. The block that sees a segment end writes
/// its own part of the sum, and a later kernel adds what the blocks ahead of it carried out. There
/// are no atomics, so the order of the additions depends only on the sizes and the chip.
namespace sluice::runtime::cuda::segment_sums {

/// Sums one slab of a block's share, tile by tile. All threads of the block call it together.
/// Segments count from the first of the share.
template <typename Terms>
class BlockSums {
  using T = typename Terms::Element;
  using Sum = typename Terms::Sum;
  using Sums = Pack<Sum, Terms::length>;

public:
  struct Storage {
    /// The caller fills both for each tile.
    typename Terms::Term terms[tileSize];
    /// The segment that each entry ends. If it ends none, any that is behind will do.
    int ends[tileSize];

    Sums warpTails[warps][warpLanes];
    bool warpHasEnd[warps];
  };

  /// There is always one, so that checks run even with no column.
  __device__ static bool hasSlab(int64_t slab, int64_t width) {
    return slab == 0 || slab * Terms::lanesIn(width) * Terms::length < width;
  }

  /// `result` is the row of the share's first segment.
  __device__ BlockSums(Storage &storage, const Carries<Sum> &carries, T *result, int64_t width,
                       int64_t slab)
      : storage(storage), carries(carries), result(result), width(width),
        lanes(Terms::lanesIn(width)),
        column((slab * lanes + (threadIdx.x & (lanes - 1))) * Terms::length),
        isInside(column < width) {
    // With bad offsets, it may be read though no segment ends here.
    if (threadIdx.x < lanes && isInside)
      Sums{}.store(carries.heads + blockIdx.x * width + column);
  }

  /// Each team walks a stretch of the tile. The first segment that ends there may have begun in an
  /// earlier stretch, so its sum is held back until the teams have met. On return, the next tile
  /// may be staged.
  __device__ void addTile(int size, int firstSegment) {
    __syncthreads();
    int laneBits = __ffs(lanes) - 1;
    int stretch = (size * lanes + threads - 1) / threads;
    int begin = (threadIdx.x >> laneBits) * stretch, end = min(begin + stretch, size);
    // A lane past the last column follows its team, but stores nothing.
    int64_t readColumn = isInside ? column : 0;

    Sums sum{}, heldSum{};
    int held = noSegment;
#pragma unroll 1
    for (int first = begin; first < end; first += Terms::batch) {
      decltype(Terms::load(storage.terms[0], 0)) loaded[Terms::batch];
#pragma unroll
      for (int i = 0; i < Terms::batch; ++i)
        loaded[i] = Terms::load(storage.terms[min(first + i, end - 1)], readColumn);
#pragma unroll
      for (int i = 0; i < Terms::batch; ++i) {
        if (first + i >= end)
          break;
        Terms::add(sum, storage.terms[first + i], loaded[i]);
        int segment = storage.ends[first + i];
        if (segment < firstSegment)
          continue;
        if (held == noSegment) {
          held = segment;
          heldSum = sum;
        } else {
          store(sum, segment);
        }
        sum = {};
      }
    }

    heldSum = plus(meet(sum, held != noSegment), heldSum);
    if (held != noSegment)
      store(heldSum, held);
    if (held == 0 && isInside)
      heldSum.store(carries.heads + blockIdx.x * width + column);
  }

  __device__ void finish() const {
    if (threadIdx.x < lanes && isInside)
      carry.store(carries.tails + blockIdx.x * width + column);
  }

private:
  __device__ static Sums plus(Sums left, const Sums &right) {
#pragma unroll
    for (int i = 0; i < Terms::length; ++i)
      left[i] += right[i];
    return left;
  }

  __device__ static Sums fromLaneAhead(Sums sums, int gap) {
#pragma unroll
    for (int i = 0; i < Terms::length; ++i)
      sums[i] = __shfl_up_sync(allLanes, sums[i], gap);
    return sums;
  }

  __device__ void store(const Sums &sums, int segment) const {
    if (isInside)
      sums.template as<T>().store(result + column + unsigned(segment) * Terms::strideIn(width));
  }

  /// Takes what a stretch has past its last end. Returns what the stretches ahead leave to this
  /// one's first segment, and moves `carry` on.
  __device__ Sums meet(Sums tail, bool hasEnd) {
    int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
    int teamStart = lane & -lanes;
    unsigned ended = __ballot_sync(allLanes, hasEnd);
    unsigned endedAhead = ended & ((1U << teamStart) - 1);
    int reach = hasEnd ? 0 : teamStart - ((31 - __clz(endedAhead | 1)) & -lanes);
    for (int gap = lanes; gap < warpLanes; gap *= 2)
      if (Sums other = fromLaneAhead(tail, gap); gap <= reach)
        tail = plus(other, tail);
    if (teamStart + lanes == warpLanes)
      storage.warpTails[warp][lane - teamStart] = tail;
    if (lane == 0)
      storage.warpHasEnd[warp] = ended != 0;
    Sums ahead = fromLaneAhead(tail, lanes % warpLanes);
    if (teamStart == 0)
      ahead = {};
    __syncthreads();

#pragma unroll
    for (int other = 0; other < warps; ++other) {
      if (other == warp && endedAhead == 0)
        ahead = plus(carry, ahead);
      Sums ofWarp = storage.warpTails[other][lane - teamStart];
      carry = storage.warpHasEnd[other] ? ofWarp : plus(carry, ofWarp);
    }
    return ahead;
  }

  Storage &storage;
  const Carries<Sum> &carries;
  T *result;
  int64_t width;
  int lanes;
  int64_t column;
  bool isInside;
  Sums carry{};
};

} // namespace sluice::runtime::cuda::segment_sums
