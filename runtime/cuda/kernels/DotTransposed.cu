// Sorts the entries by column, and sums each run. The sort is stable, so a column's terms keep the
// order of their rows, and the sums repeat bit for bit.

#include "runtime/cuda/kernels/CsrTiles.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/SegmentSums.cuh"
#include "runtime/cuda/kernels/SortInput.cuh"
#include "runtime/cuda/kernels/SortedRuns.cuh"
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

  __device__ static Index find(DenseMatrix<F>, int64_t row) { return row; }

  __device__ Ticket send(int64_t entry, Index row, F weight) const {
    parked[entry] = {row, weight};
    return entry;
  }

  template <typename Terms>
  __device__ typename Terms::Term receive(DenseMatrix<F> dense, Ticket entry) const {
    auto [row, weight] = parked[entry];
    return Terms::make(Terms::find(dense, row, true), weight);
  }
};

/// A product is small enough to travel itself, which spares two scattered reads.
template <typename F>
struct ProductCourier {
  using Ticket = std::conditional_t<sizeof(F) == 4, uint32_t, uint64_t>;

  ProductCourier(ScratchCarver &, int64_t) {}

  __device__ static F find(DenseMatrix<F> dense, int64_t row) {
    return Products<F>::find(dense, row, true);
  }

  __device__ Ticket send(int64_t, F found, F weight) const {
    return ::cuda::std::bit_cast<Ticket>(Products<F>::make(found, weight));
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
  RunCounts runs;

  /// The sort borrows the result's `ids`, which are written only after it.
  Scratch(ScratchCarver &carver, ProductShape<int64_t> capacities, const Chip &chip,
          int64_t *ids = nullptr)
      : courier(carver, capacities.entries),
        sort(carver, carver.take<SortJob>(1), capacities.entries, chip, ids,
             std::min(capacities.columns, capacities.entries)),
        carries(carver, capacities.entries, capacities.width, chip),
        runs(carver, capacities.entries, carries) {}
};

/// The blocks that set up the sort.
template <bool isMerged>
struct Keying {
  static constexpr int blockThreads = isMerged ? tile_sort::tileSize : threads;
  static constexpr int items = tile_sort::tileSize / blockThreads;
  static constexpr int residentBlocks = isMerged ? 1 : blocksPerMultiprocessor;
};

/// Checks the matrix, and sets up the sort.
template <bool isMerged, typename Scratch, typename F = typename Scratch::F>
__global__ void __launch_bounds__(Keying<isMerged>::blockThreads, Keying<isMerged>::residentBlocks)
    keyEntries(SparseProduct<F> product, Scratch scratch, Checks checks) {
  using Key = typename Scratch::Key;
  constexpr int items = Keying<isMerged>::items;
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

  Interval share = blockShare(shape.rows > 0 ? shape.entries : 0, tile_sort::tileSize);
  if (share.size() == 0)
    return;
  for (CsrTiles<F, Keying<isMerged>::blockThreads, items> tiles(product, shape, checks, share);
       !tiles.isDone();) {
    auto entries = tiles.next();
    decltype(scratch.courier.find({}, 0)) found[items];
#pragma unroll
    for (int i = 0; i < items; ++i)
      found[i] = scratch.courier.find({product.dense, shape.width}, entries.rows[i]);
#pragma unroll
    for (int i = 0; i < items; ++i) {
      auto ticket =
          entries.has(i) ? scratch.courier.send(entries.index(i), found[i], entries.values[i]) : 0;
      // A bad column counts as column 0, so that there are never more ids than columns.
      Key key = entries.has(i) ? max(entries.columns[i], int64_t{0}) : absentKey<Key>;
      if constexpr (isMerged)
        putTile(scratch.sort, entries.index(i), key, ticket);
      else if (entries.has(i))
        putKey(scratch.sort, entries.index(i), key, ticket);
    }
  }
}

/// Stages a tile, and lists the columns that end in it, unless `ids` is null. `ended` counts those
/// of the share.
template <typename Terms, typename Scratch>
__device__ void stageTile(const Scratch &scratch, DenseMatrix<typename Scratch::F> dense,
                          Interval tile, int &ended, int64_t *ids,
                          typename BlockSums<Terms>::Storage &storage) {
  TileRuns runs(scratch.sort.sortedKeys(), scratch.sort.job->size, tile);
  const auto *tickets = scratch.sort.sortedValues() + tile.begin;
  typename Terms::Term terms[entriesPerThread];
#pragma unroll
  for (int i = 0; i < entriesPerThread; ++i)
    terms[i] = scratch.courier.template receive<Terms>(
        dense, tickets[min(runs.placeOf(i), int(tile.size()) - 1)]);
  runs.number(ended, [&](int item, int run) {
    storage.terms[runs.placeOf(item)] = terms[item];
    storage.ends[runs.placeOf(item)] = runs.isEnd[item] ? run : noSegment;
    if (ids && runs.isEnd[item])
      ids[run] = runs.keys[item];
  });
}

template <typename Terms, typename Scratch, typename F = typename Scratch::F>
__global__ void __launch_bounds__(threads, Terms::residentBlocks)
    sumColumns(const __grid_constant__ Scratch scratch, const F *dense, Extent widthExtent,
               F *result, int64_t *ids, int64_t *count) {
  __shared__ typename BlockSums<Terms>::Storage storage;
  awaitTurn();
  int64_t width = widthExtent.live(), size = scratch.sort.job->size;
  const auto *keys = scratch.sort.sortedKeys();
  Interval share = scratch.carries.own(size);
  bool staysOpen = share.end < size && keys[share.end - 1] == keys[share.end];
  int64_t ahead = share.size() > 0 ? scratch.runs.endsAhead(keys, share) : 0;
  int ended = 0;
  for (int64_t slab = blockIdx.y; BlockSums<Terms>::hasSlab(slab, width); slab += gridDim.y) {
    BlockSums<Terms> sums(storage, scratch.carries, result + ahead * width, width, slab);
    ended = 0;
    for (int64_t first = share.begin; first < share.end; first += tileSize) {
      Interval tile{first, min(first + tileSize, share.end)};
      stageTile<Terms>(scratch, {dense, width}, tile, ended, slab == 0 ? ids + ahead : nullptr,
                       storage);
      sums.addTile(tile.size(), 0);
    }
    sums.finish();
  }
  scratch.carries.leaveOpen(staysOpen ? ahead + ended : noSegment);
  if (threadIdx.x == 0 && blockIdx.y == 0 && isLastShare(share, size))
    *count = ahead + ended;
}

template <typename Scratch, typename F = typename Scratch::F>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  SparseProduct<F> product(operands);
  ScratchCarver carver(operands.scratch);
  Scratch scratch(carver, product.capacities(), chip, operands.writes[1].as<int64_t>());
  F *result = operands.writes[0].as<F>();
  Extent width = product.shape.width;

  auto recordKeying = [&]<bool isMerged>(Keying<isMerged> keying) {
    int64_t work = product.shape.entries.capacity + product.shape.rows.capacity;
    unsigned blocks = blocksFor(work, tile_sort::tileSize, chip, keying.residentBlocks);
    recorder.launch(keyEntries<isMerged, Scratch>, {blocks, keying.blockThreads}, product, scratch,
                    Checks(operands));
  };
  scratch.sort.isMerged ? recordKeying(Keying<true>()) : recordKeying(Keying<false>());
  uint64_t lastColumn = std::max<int64_t>(product.shape.columns.capacity - 1, 0);
  scratch.sort.record(recorder, chip, std::bit_width(lastColumn));
  scratch.runs.record(recorder, scratch.sort);
  withTerms(width, product.dense, result, [&]<typename Terms>(Terms) {
    if constexpr (std::is_same_v<Terms, Products<F>> ==
                  std::is_same_v<typename Scratch::Courier, ProductCourier<F>>)
      recorder.launch(sumColumns<Terms, Scratch>, scratch.carries.summingGeometry(), scratch,
                      product.dense, width, result, operands.writes[1].as<int64_t>(),
                      operands.writes[2].as<int64_t>());
  });
  recorder.launch(addCarries<F>, scratch.carries.addingGeometry(width.capacity, chip),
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
