// Scattered reads of the vector set the pace, and every other load, store or shuffle waits in line
// with them. So there are few of those: each warp works alone, and writes neighbouring rows at
// once. Shares are equal in entries and rows together. Whatever the offsets hold, all stays in
// bounds.

#include "runtime/cuda/kernels/DotVector.h"

#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/SumTerms.cuh"
#include "runtime/cuda/kernels/WarpRuns.cuh"
#include "runtime/library/TypeDispatch.h"
#include "runtime/library/VectorShares.h"

namespace sluice::runtime::cuda::dot_vector {
namespace {

using segment_sums::Carries;
using segment_sums::noSegment;

constexpr int threads = 128;
constexpr int warps = threads / warpLanes;
constexpr int blocksPerMultiprocessor = 4;
constexpr int items = 11;
constexpr int tileSize = items * warpLanes;
static_assert(vector_shares::leastSize + warpLanes <= tileSize, "the least share takes one tile");

struct Share {
  /// Those that end in it.
  Interval rows;
  Interval entries;
  /// The row that it leaves unfinished, or `noSegment`.
  int64_t open;
};

/// Each half of the warp finds one end. The shares of all warps cover every row.
template <typename Index>
__device__ Share findShare(const Index *offsets, ProductShape<int64_t> shape, Interval work) {
  constexpr int probes = warpLanes / 2;
  int lane = threadIdx.x % warpLanes, side = lane / probes;
  int64_t mark = side == 0 ? work.begin : work.end, row = 0;
  for (int64_t span = shape.rows; span > 0;) {
    int64_t step = span / (probes + 1) + 1, probe = row + (lane % probes + 1) * step - 1;
    bool isDone = mark > 0 && probe < shape.rows && offsets[probe + 1] <= mark - probe;
    row += step * __popc(uint16_t(__ballot_sync(allLanes, isDone) >> side * probes));
    span = step - 1;
  }
  if (mark == shape.rows + shape.entries)
    row = shape.rows;
  int64_t start = std::clamp<int64_t>(offsets[row], 0, shape.entries);
  int64_t entry = row == shape.rows ? start : std::clamp(mark - row, start, shape.entries);
  auto ofSide = [](int64_t own, int side) { return __shfl_sync(allLanes, own, side * probes); };
  return {{ofSide(row, 0), ofSide(row, 1)},
          {ofSide(entry, 0), ofSide(entry, 1)},
          ofSide(entry > start ? row : noSegment, 1)};
}

/// Takes a warp through its share. A lane has a row, and every 32nd entry of a tile.
template <typename T, typename Index>
class ShareWalk {
  using Sum = Widened<T>;

public:
  using Runs = WarpRuns<Sum, items>;

  __device__ ShareWalk(const SparseProduct<T, Index> &matrix, ProductShape<int64_t> shape,
                       const Checks &checks, Share share, Runs &runs)
      : matrix(matrix), shape(shape), checks(checks), share(share), runs(runs) {}

  /// `head` gets the sum of the first row too.
  __device__ void run(T *result, Sum *head) {
    Index columns[items];
    load(matrix.columns, tile, columns);
    Bounds upcoming = boundsFrom(row);
    for (bool isLast = false; !isLast; tile += tileSize) {
      isLast = tile + tileSize >= share.entries.end;
      T found[items], values[items];
      unsigned counted = gather(columns, found);
      load(matrix.values, tile, values);
      load(matrix.columns, tile + tileSize, columns);

      int64_t firstRow = row;
      Bounds first = upcoming;
      markEnds(upcoming, isLast);
#pragma unroll
      for (int i = 0; i < items; ++i)
        runs.put(placeOf(i), counted >> i & 1 ? Sum(values[i]) * found[i] : 0);
      runs.addTile();
      for (int64_t next = firstRow; next < row; next += warpLanes)
        if (next + lane < row)
          finishRow(next + lane, next == firstRow ? first : boundsFrom(next), result, head);
      __syncwarp();
    }
  }

private:
  struct Bounds {
    Index begin;
    Index end;
  };

  __device__ int placeOf(int item) const { return item * warpLanes + lane; }

  __device__ int sizeOf(int64_t tile) const {
    return std::clamp<int64_t>(share.entries.end - tile, 0, tileSize);
  }

  template <typename Element>
  __device__ void load(const Element *source, int64_t tile, Element (&loaded)[items]) const {
#pragma unroll
    for (int i = 0; i < items; ++i)
      loaded[i] = placeOf(i) < sizeOf(tile) ? segment_sums::loadOnce(source + tile + placeOf(i))
                                            : Element{};
  }

  __device__ Bounds boundsFrom(int64_t first) const {
    const Index *own = matrix.offsets + first + lane;
    return first + lane < share.rows.end ? Bounds{own[0], own[1]} : Bounds{};
  }

  /// Returns a bit for each item that counts.
  __device__ unsigned gather(const Index (&columns)[items], T (&found)[items]) const {
    int skipped = max(share.entries.begin - tile, int64_t{0});
    unsigned counted = 0, bad = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) {
      bool isEntry = placeOf(i) >= skipped && placeOf(i) < sizeOf(tile);
      bool isInRange = uint64_t(int64_t{columns[i]}) < uint64_t(shape.columns);
      counted |= (isEntry & isInRange) << i;
      bad |= (isEntry & !isInRange) << i;
      found[i] = isEntry && isInRange && shape.width > 0 ? matrix.dense[columns[i]] : T{};
    }
    for (; bad != 0; bad &= bad - 1)
      checks.checkColumn(matrix.columns[tile + placeOf(__ffs(bad) - 1)], shape.columns);
    return counted;
  }

  /// Where a row's last entry is in the tile, or -1.
  __device__ int lastPlaceOf(Bounds own) const {
    bool isHere = own.end > own.begin && own.end > tile && own.end <= tile + tileSize;
    return isHere ? int(own.end - 1 - tile) : -1;
  }

  /// Moves past the rows that end in the tile, or past all if it is the last.
  __device__ void markEnds(Bounds &upcoming, bool isLast) {
    for (int done = warpLanes; done == warpLanes;) {
      bool isDone = row + lane < share.rows.end && (isLast || upcoming.end <= tile + tileSize);
      done = __clz(__brev(~__ballot_sync(allLanes, isDone)));
      if (int place = lastPlaceOf(upcoming); lane < done && place >= 0)
        runs.markEnd(place);
      row += done;
      if (done > 0)
        upcoming = boundsFrom(row);
    }
  }

  __device__ void finishRow(int64_t own, Bounds bounds, T *result, Sum *head) const {
    int place = lastPlaceOf(bounds);
    Sum sum = place >= 0 ? runs.sumEndingAt(place) : 0;
    if (shape.width > 0) {
      result[own] = T(sum);
      if (own == share.rows.begin)
        *head = sum;
    }
    checks.checkRow(matrix.offsets, own, {bounds.begin, bounds.end}, shape);
  }

  const SparseProduct<T, Index> &matrix;
  ProductShape<int64_t> shape;
  const Checks &checks;
  Share share;
  Runs &runs;
  int lane = threadIdx.x % warpLanes;
  /// Tiles start with a cache line.
  int64_t tile = share.entries.begin & -warpLanes;
  int64_t row = share.rows.begin;
};

template <typename T, typename Index>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    sumRows(const __grid_constant__ SparseProduct<T, Index> matrix, Carries<Widened<T>> carries,
            T *result, Checks checks) {
  using Runs = typename ShareWalk<T, Index>::Runs;
  __shared__ typename Runs::Storage storage[warps];
  Runs runs(storage[threadIdx.x / warpLanes]);
  awaitTurn();
  int part = gridThread() / warpLanes;
  if (part >= carries.parts)
    return;
  ProductShape<int64_t> shape = matrix.liveShape();
  Share share = findShare(matrix.offsets, shape, carries.of(part, shape.rows + shape.entries));
  bool isFirstLane = threadIdx.x % warpLanes == 0;
  // With bad offsets, it may be read though no row ends here.
  if (isFirstLane)
    carries.heads[part] = 0;
  ShareWalk<T, Index>(matrix, shape, checks, share, runs).run(result, carries.heads + part);
  if (isFirstLane) {
    carries.openSegments[part] = share.open;
    carries.tails[part] = runs.unfinished();
  }
  if (gridThread() == 0)
    checks.checkOffset(matrix.offsets, 0, shape.rows, shape.entries);
}

/// A fixed width leaves far less code than `addCarries` has.
template <typename T>
__global__ void __launch_bounds__(segment_sums::threads)
    finishRows(Carries<Widened<T>> carries, Extent width, T *result) {
  awaitTurn();
  if (width.live() > 0)
    carries.addTo(result, 1);
}

template <typename T>
Carries<Widened<T>> carve(ScratchCarver &carver, ProductShape<int64_t> capacities,
                          const Chip &chip) {
  using namespace vector_shares;
  unsigned parts = blocksFor(capacities.rows + capacities.entries, leastSize, chip,
                             blocksPerMultiprocessor * warps);
  return {carver, {leastSize, std::min<unsigned>(parts, mostParts)}, 1, chip};
}

template <typename T, typename Index>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  SparseProduct<T, Index> matrix(operands);
  ScratchCarver carver(operands.scratch);
  auto carries = carve<T>(carver, matrix.capacities(), chip);
  T *result = operands.writes[0].as<T>();
  recorder.launch(sumRows<T, Index>, {unsigned(ceilDiv(carries.parts, warps)), threads}, matrix,
                  carries, result, Checks(operands));
  recorder.launch(finishRows<T>, carries.addingGeometry(1, chip), carries, matrix.shape.width,
                  result);
}

} // namespace

int64_t scratchBytes(ElementType type, ProductShape<int64_t> capacities, const Chip &chip) {
  ScratchCarver carver;
  withAnyFloatType(type, [&]<typename T>(T) { carve<T>(carver, capacities, chip); });
  return carver.bytes();
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withAnyFloatType(operands.reads[0].type, [&]<typename T>(T) {
    withIdType(operands.reads[1].type,
               [&]<typename Index>(Index) { recordFor<T, Index>(operands, chip, recorder); });
  });
}

} // namespace sluice::runtime::cuda::dot_vector
