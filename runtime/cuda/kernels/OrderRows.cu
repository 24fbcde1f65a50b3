// A merge sort of the rows' numbers. A block makes the first merges in shared memory, where each
// row finds its place by a binary search of the other run.

#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/RunMerge.cuh"
#include "runtime/library/RowOrder.h"
#include "runtime/library/RowSorting.h"

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = run_merge::tileSize;
/// Comparisons cost more than moves here, and pairs take the fewest.
constexpr run_merge::Rounds inPairs() { return {1}; }

template <typename Key>
struct Arguments {
  const Key *keys;
  Extent rows;
  Extent width;
  int64_t *order;
  int64_t *spare;

  __device__ RowIsAhead<Key> comparison() const { return {keys, width.live()}; }

  /// Where the runs are while so many merges remain.
  __device__ int64_t *runs(int mergesLeft) const { return mergesLeft % 2 == 0 ? order : spare; }
};

/// Where `runs[own]` goes when each two runs become one. `runSize` is a power of two.
template <typename Key>
__device__ int64_t placeOf(const int64_t *runs, int64_t size, int64_t runSize, int64_t own,
                           RowIsAhead<Key> isAhead) {
  int64_t row = runs[own], ownStart = own & -runSize, otherStart = ownStart ^ runSize;
  int64_t low = 0, high = min(size - otherStart, runSize);
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (isAhead(runs[otherStart + middle], row))
      low = middle + 1;
    else
      high = middle;
  }
  return min(ownStart, otherStart) + (own - ownStart) + low;
}

template <typename Key>
__global__ void __launch_bounds__(threads) orderTiles(Arguments<Key> arguments) {
  __shared__ int64_t runs[threads];
  awaitTurn();
  int64_t rows = arguments.rows.live();
  int64_t *target = arguments.runs(inPairs().countFor(rows));
  for (int64_t tile = int64_t{threads} * blockIdx.x; tile < rows; tile += gridThreads()) {
    int64_t size = min(rows - tile, int64_t{threads}), place = threadIdx.x;
    bool isLive = threadIdx.x < size;
    for (int runSize = 1; runSize < size; runSize *= 2) {
      if (isLive)
        runs[place] = tile + threadIdx.x;
      __syncthreads();
      if (isLive)
        place = placeOf(runs, size, runSize, place, arguments.comparison());
      __syncthreads();
    }
    if (isLive)
      target[tile + place] = tile + threadIdx.x;
  }
}

template <typename Key>
__global__ void __launch_bounds__(run_merge::threads)
    mergeOrders(Arguments<Key> arguments, int round) {
  awaitTurn();
  int64_t rows = arguments.rows.live();
  int mergesLeft = inPairs().countFor(rows) - round;
  if (mergesLeft <= 0)
    return;
  int64_t *target = arguments.runs(mergesLeft - 1);
  RowIsAhead<Key> isAhead = arguments.comparison();
  run_merge::merge(
      arguments.runs(mergesLeft), 1, rows, inPairs(), round,
      [&](int64_t rival, int64_t own, bool) { return isAhead(rival, own); },
      [](int64_t) { return 0; },
      [&](int64_t, int64_t place, int64_t row, int) { target[place] = row; });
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
    recorder.launch(orderTiles<Key>, {blocksFor(rows.capacity, threads, chip, 2), threads},
                    arguments);
    for (int round = 0; round < inPairs().countFor(rows.capacity); ++round)
      recorder.launch(mergeOrders<Key>, inPairs().geometry(1, rows.capacity, round, chip),
                      arguments, round);
  });
}

const Registered<LibraryKernel> kernel({"order_rows", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
