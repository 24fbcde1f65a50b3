#pragma once

#include "runtime/cuda/kernels/Grid.cuh"

namespace sluice::runtime::cuda {

/// Sums runs of consecutive terms, tile by tile, in a fixed order. A run may span tiles. All lanes
/// of a warp call it together, but for `put`, `markEnd` and `sumEndingAt`.
template <typename Sum, int items>
class WarpRuns {
  static_assert(items % 2 == 1, "so that lanes which walk their own terms use different banks");

public:
  static constexpr int tileSize = items * warpLanes;

  struct Storage {
    Sum terms[tileSize];
    /// For each lane, a bit for each of its terms.
    unsigned ends[warpLanes];
  };

  __device__ explicit WarpRuns(Storage &storage) : storage(storage) {
    storage.ends[lane] = 0;
    __syncwarp();
  }

  __device__ void put(int place, Sum term) { storage.terms[place] = term; }

  __device__ void markEnd(int place) {
    atomicOr(&storage.ends[place / items], 1U << place % items);
  }

  /// Takes all terms of a tile, and the ends among them.
  __device__ void addTile() {
    __syncwarp();
    unsigned ends = storage.ends[lane];
    if (ends != 0)
      storage.ends[lane] = 0;
    Sum sums[items], tail = lane == 0 ? carry : 0;
#pragma unroll
    for (int i = 0; i < items; ++i) {
      sums[i] = tail + storage.terms[lane * items + i];
      tail = ends >> i & 1 ? 0 : sums[i];
    }
    passOn(tail, ends != 0);
    __syncwarp();

    // Few terms end a run, so this stores less than an unrolled loop would.
    for (Sum ahead = lane == 0 ? 0 : carry; ends != 0; ends &= ends - 1, ahead = 0) {
      int item = __ffs(ends) - 1;
      Sum sum = sums[0];
#pragma unroll
      for (int i = 1; i < items; ++i)
        sum = i == item ? sums[i] : sum;
      storage.terms[item * warpLanes + lane] = ahead + sum;
    }
    __syncwarp();
  }

  /// Of the last tile. A `__syncwarp` must come between this and the next `put`.
  __device__ Sum sumEndingAt(int place) const {
    return storage.terms[place % items * warpLanes + place / items];
  }

  /// In lane 0, the sum of the run that has not ended.
  __device__ Sum unfinished() const { return carry; }

private:
  /// Gives each lane what those ahead leave to its first run, and lane 0 what the tile leaves.
  __device__ void passOn(Sum tail, bool hasEnd) {
    unsigned starts = (__ballot_sync(allLanes, hasEnd) | 1) << (warpLanes - 1 - lane);
    int reach = __clz(starts);
    for (int gap = 1; __any_sync(allLanes, gap <= reach); gap *= 2)
      if (Sum ahead = __shfl_up_sync(allLanes, tail, gap); gap <= reach)
        tail += ahead;
    carry = __shfl_sync(allLanes, tail, (lane + warpLanes - 1) % warpLanes);
  }

  Storage &storage;
  int lane = threadIdx.x % warpLanes;
  Sum carry = 0;
};

} // namespace sluice::runtime::cuda
