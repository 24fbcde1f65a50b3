// Sorts the entries by column, and sums each run. The sort gives a column's terms a fixed order, so
// the sums repeat bit for bit.

#include "runtime/cuda/kernels/CsrTiles.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/SegmentSums.cuh"
#include "runtime/cuda/kernels/SortInput.cuh"
#include "runtime/library/TypeDispatch.h"

#include <cuda/std/bit>

#include <bit>

namespace sluice::runtime::cuda {
namespace {

using namespace segment_sums;

/// Gets an entry's term through the sort. Its row and weight stay behind, and its index travels.
template <typename F, typename Index>
struct RowCourier {
  using Ticket = Index;

  struct alignas(2 * std::max(sizeof(Index), sizeof(F))) Parked {
    Index row;
    F weight;
  };
  Parked *parked;

  RowCourier(ScratchCarver &carver, int64_t capacity) : parked(carver.take<Parked>(capacity)) {}

  __device__ Ticket send(DenseMatrix<F>, int64_t entry, Index row, F weight) const {
    parked[entry] = {row, weight};
    return entry;
  }

  template <typename Terms>
  __device__ typename Terms::Term receive(DenseMatrix<F> dense, Ticket entry) const {
    auto [row, weight] = parked[entry];
    return Terms::make(dense, row, weight);
  }
};

/// A product is small enough to travel itself, which spares two scattered reads.
template <typename F>
struct ProductCourier {
  using Ticket = std::conditional_t<sizeof(F) == 4, uint32_t, uint64_t>;

  ProductCourier(ScratchCarver &, int64_t) {}

  __device__ Ticket send(DenseMatrix<F> dense, int64_t, int64_t row, F weight) const {
    return ::cuda::std::bit_cast<Ticket>(Products<F>::make(dense, row, weight));
  }

  template <typename>
  __device__ F receive(DenseMatrix<F>, Ticket bits) const {
    return ::cuda::std::bit_cast<F>(bits);
  }
};

/// `Index` holds any row, column or entry.
template <typename Float, typename Index, bool hasOneColumn>
struct Scratch {
  using F = Float;
  using Key = Index;
  using Courier = std::conditional_t<hasOneColumn, ProductCourier<F>, RowCourier<F, Index>>;
  using Ticket = typename Courier::Ticket;

  Courier courier;
  Sort<Key, Ticket> sort;
  Carries<F> carries;
  /// How many columns end in each part's share.
  int64_t *endCounts;

  Scratch(ScratchCarver &carver, ProductShape<int64_t> capacities, const Chip &chip)
      : courier(carver, capacities.entries),
        sort(carver, carver.take<SortJob>(1), capacities.entries, chip),
        carries(carver, capacities.entries, capacities.width, chip),
        endCounts(carver.take<int64_t>(carries.parts)) {}
};

/// Checks the matrix, and sets up the sort.
template <typename Scratch, typename F = typename Scratch::F>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    keyEntries(SparseProduct<F> product, Scratch scratch, Checks checks) {
  using Input = SortInput<threads, typename Scratch::Key, typename Scratch::Ticket>;
  awaitTurn();
  ProductShape<int64_t> shape = product.liveShape();
  // With no row or no column, any entry fails a check, and the result has no room for it.
  if (gridThread() == 0)
    *scratch.sort.job = shape.rows > 0 && shape.columns > 0
                            ? SortJob{shape.entries, bitWidth(shape.columns - 1)}
                            : SortJob{0, 0};

  // From the last block on, which is the most likely to have no share.
  for (int64_t row = gridThreads() - 1 - gridThread(); row <= shape.rows; row += gridThreads())
    checks.checkOffset(product.offsets, row, shape.rows, shape.entries);

  Interval share = blockShare(shape.rows > 0 ? shape.entries : 0, Input::tileSize);
  if (share.size() == 0)
    return;
  for (CsrTiles<F, threads, Input::items> tiles(product, shape, checks, share); !tiles.isDone();) {
    auto entries = tiles.next();
    typename Scratch::Key keys[Input::items];
    typename Scratch::Ticket tickets[Input::items] = {};
#pragma unroll
    for (int i = 0; i < Input::items; ++i) {
      // A bad column counts as column 0, so that there are never more ids than columns.
      keys[i] = entries.has(i) ? max(entries.columns[i], int64_t{0}) : Input::absent;
      if (entries.has(i))
        tickets[i] = scratch.courier.send({product.dense, shape.width}, entries.index(i),
                                          entries.rows[i], entries.values[i]);
    }
    Input(scratch.sort).put(entries.first - threadIdx.x, entries.left + threadIdx.x, keys, tickets);
  }
}

/// A thread's entries of a tile of the sorted keys.
template <typename Key>
struct ColumnEnds {
  Key columns[entriesPerThread];
  bool isEnd[entriesPerThread];

  __device__ ColumnEnds(const Key *keys, int64_t size, int64_t first, int64_t end) {
    first += threadIdx.x;
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i) {
      int64_t entry = first + i * threads;
      columns[i] = entry < end ? keys[entry] : 0;
      Key next = entry < end && entry + 1 < size ? keys[entry + 1] : 0;
      isEnd[i] = entry < end && (entry + 1 == size || columns[i] != next);
    }
  }
};

/// Call it once in a kernel.
__device__ int64_t blockSum(int64_t value) {
  __shared__ int64_t ofWarps[warps];
  value = warpSum(value);
  if (threadIdx.x % warpLanes == 0)
    ofWarps[threadIdx.x / warpLanes] = value;
  __syncthreads();
  value = 0;
  for (int64_t ofWarp : ofWarps)
    value += ofWarp;
  return value;
}

template <typename Scratch>
__global__ void __launch_bounds__(threads) countColumns(Scratch scratch) {
  awaitTurn();
  int64_t size = scratch.sort.job->size, count = 0;
  const auto *keys = scratch.sort.sortedKeys();
  Interval share = scratch.carries.shareOf(size);
#pragma unroll 2
  for (int64_t tile = share.begin; tile < share.end; tile += tileSize)
    for (bool isEnd : ColumnEnds(keys, size, tile, share.end).isEnd)
      count += isEnd;
  count = blockSum(count);
  if (threadIdx.x == 0)
    scratch.endCounts[blockIdx.x] = count;
}

/// Stages the tile that starts at `first`, and lists the columns that end in it, unless `ids` is
/// null. `ended` counts those of the share.
template <typename Terms, typename Scratch>
__device__ void stageTile(const Scratch &scratch, DenseMatrix<typename Scratch::F> dense,
                          int64_t first, int64_t end, int &ended, int64_t *ids,
                          typename BlockSums<Terms>::Storage &storage) {
  __shared__ int endsOfWarps[entriesPerThread][warps];
  int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
  ColumnEnds ends(scratch.sort.sortedKeys(), scratch.sort.job->size, first, end);
  const auto *tickets = scratch.sort.sortedValues() + first;
  typename Terms::Term terms[entriesPerThread] = {};
#pragma unroll
  for (int i = 0; i < entriesPerThread; ++i)
    if (int place = i * threads + threadIdx.x; place < end - first)
      terms[i] = scratch.courier.template receive<Terms>(dense, tickets[place]);

  int aheadInWarp[entriesPerThread];
#pragma unroll
  for (int i = 0; i < entriesPerThread; ++i) {
    unsigned ofWarp = __ballot_sync(allLanes, ends.isEnd[i]);
    aheadInWarp[i] = __popc(ofWarp & ((1U << lane) - 1));
    if (lane == 0)
      endsOfWarps[i][warp] = __popc(ofWarp);
    storage.terms[i * threads + threadIdx.x] = terms[i];
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < entriesPerThread; ++i) {
    int ofWarp = lane < warps ? endsOfWarps[i][lane] : 0;
    int rank = ended + __reduce_add_sync(allLanes, lane < warp ? ofWarp : 0) + aheadInWarp[i];
    ended += __reduce_add_sync(allLanes, ofWarp);
    storage.ends[i * threads + threadIdx.x] = ends.isEnd[i] ? rank : noSegment;
    if (ids && ends.isEnd[i])
      ids[rank] = ends.columns[i];
  }
}

template <typename Terms, typename Scratch, typename F = typename Scratch::F>
__global__ void __launch_bounds__(threads, Terms::residentBlocks)
    sumColumns(const __grid_constant__ Scratch scratch, const F *dense, Extent widthExtent,
               F *result, int64_t *ids, int64_t *count) {
  __shared__ typename BlockSums<Terms>::Storage storage;
  awaitTurn();
  int64_t width = widthExtent.live(), size = scratch.sort.job->size, rank = 0;
  forEachLoaded<4>(scratch.endCounts, threadIdx.x, blockIdx.x, threads,
                   [&](int64_t, int64_t ofPart) { rank += ofPart; });
  Interval share = scratch.carries.shareOf(size);
  const auto *keys = scratch.sort.sortedKeys();
  bool staysOpen = share.end < size && keys[share.end - 1] == keys[share.end];
  int64_t ownEnds = scratch.endCounts[blockIdx.x];
  rank = blockSum(rank);
  scratch.carries.leaveOpen(staysOpen ? rank + ownEnds : noSegment);
  if (threadIdx.x == 0 && blockIdx.y == 0 && isLastShare(share, size))
    *count = rank + ownEnds;
  if (share.size() == 0)
    return;

  for (int64_t slab = blockIdx.y; BlockSums<Terms>::hasSlab(slab, width); slab += gridDim.y) {
    BlockSums<Terms> sums(storage, scratch.carries, result + rank * width, width, slab);
    int ended = 0;
    for (int64_t tile = share.begin; tile < share.end; tile += tileSize) {
      stageTile<Terms>(scratch, {dense, width}, tile, share.end, ended,
                       slab == 0 ? ids + rank : nullptr, storage);
      sums.addTile(min(share.end - tile, int64_t{tileSize}), 0);
    }
    sums.finish();
  }
}

template <typename F>
__global__ void __launch_bounds__(threads)
    finishColumns(Carries<F> carries, Extent width, F *result) {
  awaitTurn();
  carries.addTo(result, width.live());
}

template <typename Scratch, typename F = typename Scratch::F>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  SparseProduct<F> product(operands);
  ScratchCarver carver(operands.scratch);
  Scratch scratch(carver, product.capacities(), chip);
  F *result = operands.writes[0].as<F>();
  Extent width = product.shape.width;

  int64_t work = product.shape.entries.capacity + 4 * product.shape.rows.capacity;
  recorder.launch(keyEntries<Scratch>,
                  {blocksFor(work, run_merge::tileSize, chip, blocksPerMultiprocessor), threads},
                  product, scratch, Checks(operands));
  uint64_t lastColumn = std::max<int64_t>(product.shape.columns.capacity - 1, 0);
  scratch.sort.record(recorder, chip, std::bit_width(lastColumn));
  recorder.launch(countColumns<Scratch>, {scratch.carries.parts, threads}, scratch);
  withTerms(width, product.dense, result, [&]<typename Terms>(Terms) {
    if constexpr (std::is_same_v<Terms, Products<F>> ==
                  std::is_same_v<typename Scratch::Courier, ProductCourier<F>>)
      recorder.launch(sumColumns<Terms, Scratch>, scratch.carries.summingGeometry(), scratch,
                      product.dense, width, result, operands.writes[1].as<int64_t>(),
                      operands.writes[2].as<int64_t>());
  });
  recorder.launch(finishColumns<F>, scratch.carries.addingGeometry(width.capacity, chip),
                  scratch.carries, width, result);
}

/// Calls `body` with the identity of the scratch type that suits these sizes.
template <typename Body>
auto withScratchType(ElementType type, ProductShape<int64_t> capacities, const Body &body) {
  bool isNarrow = std::max({capacities.rows, capacities.columns, capacities.entries}) <= UINT32_MAX;
  return withFloatType(type, [&]<typename F>(F) {
    auto withIndex = [&]<typename Index>(Index) {
      return capacities.width <= 1 ? body(std::type_identity<Scratch<F, Index, true>>())
                                   : body(std::type_identity<Scratch<F, Index, false>>());
    };
    return isNarrow ? withIndex(uint32_t{}) : withIndex(uint64_t{});
  });
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  auto capacities = ProductShape<int64_t>::of(query.capacities);
  return withScratchType(query.readTypes[0], capacities, [&]<typename S>(std::type_identity<S>) {
    return scratchBytesOf<S>(capacities, chip);
  });
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withScratchType(
      operands.reads[0].type, SparseProduct<void>(operands).capacities(),
      [&]<typename S>(std::type_identity<S>) { recordFor<S>(operands, chip, recorder); });
}

const Registered<LibraryKernel> kernel({"dot_transposed", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
