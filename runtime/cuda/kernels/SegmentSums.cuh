#pragma once

#include "runtime/cuda/kernels/RowPacks.cuh"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/SparseProduct.h"

/// Sums consecutive entries into the rows of a dense result, one row for each segment of entries.
///
/// Blocks get equal shares, however long the segments are. The block that sees a segment end writes
/// its own part of the sum, and a later kernel adds what the blocks ahead of it carried out. There
/// are no atomics, so the order of the additions depends only on the sizes and the chip.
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

template <typename T>
struct DenseMatrix {
  const T *elements;
  int64_t width;
};

/// A team of lanes takes one slab of the columns at a time. Its size shapes the sums, so it must
/// not depend on whether the arrays happen to be aligned for packs.
template <typename Sum>
constexpr int lanesFor(int64_t width) {
  int64_t packs = width % packLengthOf<Sum> == 0 ? width / packLengthOf<Sum> : width;
  int lanes = 1;
  while (lanes < packs && lanes < mostLanes)
    lanes *= 2;
  return lanes;
}

/// Likewise, where each lane takes one column.
__device__ inline int lanesToCover(int64_t width) {
  return 1 << bitWidth(std::clamp<int64_t>(width, 1, 32) - 1);
}

/// A pointer that went through shared memory is no longer known to be a global one.
template <typename Loaded>
__device__ Loaded loadGlobal(const void *source) {
  __builtin_assume(__isGlobal(source));
  return *static_cast<const Loaded *>(source);
}

/// For an element that is read once, and so should not push the dense rows out of the caches.
template <typename T>
__device__ T loadOnce(const T *element) {
  if constexpr (isNarrowFloat<T>)
    return *element;
  else
    return __ldcs(element);
}

/// The terms for a result with one column: numbers that are already multiplied out.
template <typename T>
struct Products {
  using Element = T;
  using Sum = Widened<T>;
  using Term = Sum;
  static constexpr int length = 1;
  static constexpr int batch = entriesPerThread;
  static constexpr int residentBlocks = blocksPerMultiprocessor;

  __device__ static int lanesIn(int64_t) { return 1; }
  __device__ static int64_t strideIn(int64_t) { return 1; }
  /// Apart from `make`, so that a thread's loads are all in flight at once.
  __device__ static T find(DenseMatrix<T> dense, int64_t row, bool counts) {
    return counts && dense.width > 0 ? dense.elements[row] : T{};
  }
  __device__ static Term make(T found, Sum weight) { return weight * found; }
  __device__ static Term load(const Term &term, int64_t) { return term; }
  __device__ static void add(Pack<Sum, 1> &sum, const Term &, Term loaded) { sum[0] += loaded; }
};

/// The terms for a result of any width, which is a multiple of `packLength`.
template <typename T, int packLength>
struct ScaledRows {
  using Element = T;
  using Sum = Widened<T>;
  struct Term {
    const T *row;
    Sum weight;
  };
  static constexpr int length = packLength;
  static constexpr int batch = rowBatch;
  static constexpr int residentBlocks = wideBlocksPerMultiprocessor;

  __device__ static int lanesIn(int64_t width) { return lanesFor<Sum>(width); }
  __device__ static int64_t strideIn(int64_t width) { return width; }
  __device__ static const T *find(DenseMatrix<T> dense, int64_t row, bool counts) {
    return counts ? dense.elements + row * dense.width : nullptr;
  }
  __device__ static Term make(const T *found, Sum weight) { return {found, weight}; }
  __device__ static Pack<T, length> load(const Term &term, int64_t column) {
    const T *row = term.row;
    return row ? loadGlobal<Pack<T, length>>(row + column) : Pack<T, length>{};
  }
  __device__ static void add(Pack<Sum, length> &sum, const Term &term, Pack<T, length> loaded) {
    Sum weight = term.weight;
#pragma unroll
    for (int i = 0; i < length; ++i)
      sum[i] += weight * loaded[i];
  }
};

/// Calls `body` with the terms that suit these arrays.
template <typename T, typename Body>
auto withTerms(Extent width, const T *dense, const T *result, const Body &body) {
  constexpr int length = packLengthOf<Widened<T>>;
  if (width.capacity <= 1)
    return body(Products<T>());
  if (!width.count && width.capacity % length == 0 && areAlignedForPacks<length>(dense, result))
    return body(ScaledRows<T, length>());
  return body(ScaledRows<T, 1>());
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
