// A merge sort of the rows' numbers. A block sorts each tile, and each later merge is a kernel.

#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/TileSort.cuh"
#include "runtime/library/RowOrder.h"
#include "runtime/library/RowSorting.h"

namespace sluice::runtime::cuda {
namespace {

using row_sorting::mergesFor;
constexpr int threads = tile_sort::tileSize;

/// Orders the numbers of rows. Those past the last row come last.
template <typename Key>
struct ByRows {
  RowIsAhead<Key> isAhead;
  int64_t rows;

  struct Test {
    const ByRows &order;
    int64_t own;

    __device__ __noinline__ bool operator()(int64_t rival) const {
      return max(rival, own) < order.rows ? order.isAhead(rival, own) : rival < own;
    }
  };

  __device__ Test aheadOf(int64_t own, bool /*areTiesAhead*/) const { return {*this, own}; }
};

template <typename Key>
struct Arguments {
  const Key *keys;
  Extent rows;
  Extent width;
  int64_t *order;
  int64_t *spare;

  __device__ ByRows<Key> comparison() const { return {{keys, width.live()}, rows.live()}; }

  /// Where the runs are while so many merges remain.
  __device__ int64_t *runs(int mergesLeft) const { return mergesLeft % 2 == 0 ? order : spare; }
};

template <typename Key>
__global__ void __launch_bounds__(threads) orderTiles(Arguments<Key> arguments) {
  awaitTurn();
  ByRows<Key> order = arguments.comparison();
  int64_t *target = arguments.runs(mergesFor(order.rows));
  for (int64_t own = gridThread(); own - threadIdx.x < order.rows; own += gridThreads()) {
    int64_t row = own;
    tile_sort::sortTile(row, min(bitWidth(order.rows - 1), tile_sort::tileBits), order);
    if (own < order.rows)
      target[own] = row;
  }
}

template <typename Key>
__global__ void __launch_bounds__(threads) mergeOrders(Arguments<Key> arguments, int merge) {
  awaitTurn();
  int64_t rows = arguments.rows.live();
  int mergesLeft = mergesFor(rows) - merge;
  if (mergesLeft <= 0)
    return;
  const int64_t *source = arguments.runs(mergesLeft);
  int64_t *target = arguments.runs(mergesLeft - 1), runSize = int64_t{threads} << merge;
  RowIsAhead<Key> isAhead = arguments.comparison().isAhead;
  for (int64_t own = gridThread(); own < rows; own += gridThreads()) {
    int64_t row = source[own], otherStart = (own & -runSize) ^ runSize, ahead = 0;
    for (int64_t stretch = runSize; stretch > 0; stretch /= 2)
      if (ahead + stretch <= min(rows - otherStart, runSize) &&
          isAhead(source[otherStart + ahead + stretch - 1], row))
        ahead += stretch;
    target[(own & ~runSize) + ahead] = row;
  }
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &) {
  return query.capacities[0] > threads ? query.capacities[0] * int64_t{sizeof(int64_t)} : 0;
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  row_sorting::withKeyType(operands.reads[0].type, [&]<typename Key>(Key) {
    Extent rows = operands.extents[0];
    Arguments<Key> arguments{operands.reads[0].as<Key>(), rows, operands.extents[1],
                             operands.writes[0].as<int64_t>(),
                             static_cast<int64_t *>(operands.scratch)};
    Geometry geometry{blocksFor(rows.capacity, threads, chip, 2), threads};
    recorder.launch(orderTiles<Key>, geometry, arguments);
    for (int merge = 0; merge < mergesFor(rows.capacity); ++merge)
      recorder.launch(mergeOrders<Key>, geometry, arguments, merge);
  });
}

const Registered<LibraryKernel> kernel({"order_rows", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
