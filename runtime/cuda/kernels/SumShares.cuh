#pragma once

#include "runtime/cuda/kernels/RowPacks.cuh"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/SparseProduct.h"

/// How blocks share the sums of segments, and how the segments that their shares cut are finished.
namespace sluice::runtime::cuda::segment_sums {

inline constexpr int threads = 256;
inline constexpr int warps = threads / warpLanes;
/// Odd, so that threads which walk neighbouring stretches of shared memory use different banks.
inline constexpr int entriesPerThread = 5;
inline constexpr int tileSize = threads * entriesPerThread;
inline constexpr int blocksPerMultiprocessor = 4;
/// Rows in flight take more registers.
inline constexpr int wideBlocksPerMultiprocessor = 3;
inline constexpr int mostLanes = 32;
/// The rows that a thread has in flight.
inline constexpr int rowBatch = 8;

/// In place of a segment's number.
inline constexpr int noSegment = -1;

/// The size of a team in which each lane takes one column.
__device__ inline int lanesToCover(int64_t width) {
  return 1 << bitWidth(std::clamp<int64_t>(width, 1, 32) - 1);
}

/// How the x of a grid divides the work.
struct Shares {
  int least;
  unsigned parts;

  Shares(int least, unsigned parts) : least(least), parts(parts) {}

  Shares(int64_t work, int64_t width, const Chip &chip)
      : least(leastShareOfSums(width)),
        parts(blocksFor(work, least, chip,
                        width <= 1 ? blocksPerMultiprocessor : wideBlocksPerMultiprocessor)) {}

  /// Starts at a whole warp's worth. Empty shares come last.
  __device__ Interval of(unsigned part, int64_t work) const {
    int64_t each =
        work <= least * parts ? least : ceilDiv(ceilDiv(work, warpLanes), parts) * warpLanes;
    return {min(part * each, work), min((part + 1) * each, work)};
  }

  __device__ Interval own(int64_t work) const { return of(blockIdx.x, work); }
};

/// What each block's share leaves to the segments that its two ends cut.
template <typename Sum>
struct Carries : Shares {
  /// Along the y of the grid that sums.
  unsigned slabs;
  /// For each part, the segment that goes on past its end, or `noSegment`.
  int64_t *openSegments;
  /// A row for each part: what it has of that segment, and of the first one that ends in it.
  Sum *tails;
  Sum *heads;

  Carries(ScratchCarver &carver, int64_t work, int64_t width, const Chip &chip)
      : Carries(carver, Shares(work, width, chip), width, chip) {}

  Carries(ScratchCarver &carver, Shares shares, int64_t width, const Chip &chip)
      : Shares(shares),
        slabs(std::clamp<int64_t>(
            ceilDiv(width, mostLanes * packLengthOf<Sum>), 1,
            std::max(chip.multiprocessors * wideBlocksPerMultiprocessor / parts, 1U))),
        openSegments(carver.take<int64_t>(parts)), tails(carver.take<Sum>(parts * width)),
        heads(carver.take<Sum>(parts * width)) {}

  Geometry summingGeometry() const { return {{parts, slabs}, threads}; }

  /// The least that `addTo` needs: a warp for each part.
  Geometry addingGeometry(int64_t width, const Chip &chip) const {
    auto blocks = static_cast<unsigned>(ceilDiv(parts, warps));
    unsigned mostSlabs = std::max(chip.multiprocessors * blocksPerMultiprocessor / blocks, 1U);
    return {{blocks, unsigned(std::clamp<int64_t>(ceilDiv(width, warpLanes), 1, mostSlabs))},
            threads};
  }

  /// Every block that sums calls this, even one with no share.
  __device__ void leaveOpen(int64_t segment) const {
    if (threadIdx.x == 0 && blockIdx.y == 0)
      openSegments[blockIdx.x] = segment;
  }

  /// The last part to carry into a segment adds the carries of all that do.
  template <typename T>
  __device__ void addTo(T *result, int64_t width) const {
    int part = gridThread() / warpLanes;
    int lane = threadIdx.x % warpLanes;
    if (part + 1 >= parts)
      return;
    int64_t open = openSegments[part], next = openSegments[part + 1];
    int64_t earlier = openIn(part - lane);
    if (open == noSegment || next == open)
      return;
    int first = part;
    unsigned others;
    while ((others = __ballot_sync(allLanes, earlier != open)) == 0) {
      first -= warpLanes;
      earlier = openIn(first - lane);
    }
    first -= __ffs(others) - 2;

    int lanes = lanesToCover(width);
    for (int64_t slab = blockIdx.y; slab * lanes < width; slab += gridDim.y) {
      int64_t column = slab * lanes + lane % lanes;
      bool isWriter = lane < lanes && column < width;
      Sum head = isWriter ? heads[(part + 1) * width + column] : 0;
      Sum sum = column < width
                    ? sumOfTails(first + lane / lanes, part, warpLanes / lanes, width, column)
                    : 0;
      for (int gap = lanes; gap < warpLanes; gap *= 2)
        sum += __shfl_xor_sync(allLanes, sum, gap);
      if (isWriter)
        result[open * width + column] = T(sum + head);
    }
  }

private:
  __device__ Sum sumOfTails(int first, int last, int step, int64_t width, int64_t column) const {
    constexpr int batch = 16;
    Sum sum = 0;
    for (; first <= last; first += batch * step) {
      Sum loaded[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i)
        loaded[i] = first + i * step <= last ? tails[(first + i * step) * width + column] : 0;
      for (Sum tail : loaded)
        sum += tail;
    }
    return sum;
  }

  __device__ int64_t openIn(int part) const { return part >= 0 ? openSegments[part] : noSegment; }
};

template <typename T>
static __global__ void __launch_bounds__(threads)
    addCarries(Carries<Widened<T>> carries, Extent width, T *result) {
  awaitTurn();
  carries.addTo(result, width.live());
}

} // namespace sluice::runtime::cuda::segment_sums
