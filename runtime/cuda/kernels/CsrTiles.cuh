#pragma once

#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/Grid.cuh"

namespace sluice::runtime::cuda {

/// Takes a block through its share of a CSR matrix's entries, tile by tile, checks their columns
/// and finds their rows. The matrix must have a row; whatever its offsets hold, the rows found are
/// in range. All threads of the block call it together.
template <typename F, int threads, int items>
class CsrTiles {
public:
  /// A thread's entries. Those past the end of the share have some row, and no column.
  struct Entries {
    int64_t first;
    int left;
    int64_t rows[items];
    /// Negative where the check failed.
    int64_t columns[items];
    F values[items];

    __device__ int64_t index(int item) const { return first + item * threads; }
    __device__ bool has(int item) const { return item * threads < left; }
  };

  __device__ CsrTiles(const SparseProduct<F> &matrix, ProductShape<int64_t> shape,
                      const Checks &checks, Interval share)
      : matrix(matrix), checks(checks), lastRow(shape.rows - 1), columns(shape.columns),
        rest(share) {
    for (int64_t high = share.begin > 0 ? lastRow : 0; low < high;) {
      int64_t step = ceilDiv(high - low, threads);
      low += step * stepsTo(share.begin, step, high);
      high = min(high, low + step - 1);
    }
  }

  __device__ bool isDone() const { return rest.size() == 0; }

  __device__ Entries next() {
    int size = min(rest.size(), int64_t{threads * items});
    Entries entries;
    entries.first = rest.begin + threadIdx.x;
    entries.left = size - int(threadIdx.x);
#pragma unroll
    for (int i = 0; i < items; ++i) {
      entries.columns[i] = entries.has(i) ? matrix.columns[entries.index(i)] : -1;
      entries.values[i] = entries.has(i) ? matrix.values[entries.index(i)] : 0;
    }
    rest.begin += size;
    findRows(entries, rest.begin - 1);
    checkColumns(entries);
    return entries;
  }

private:
  /// How many steps lead from `low` to rows that start no later than `entry`; a thread tries each.
  __device__ int stepsTo(int64_t entry, int64_t step, int64_t high) const {
    int64_t row = low + (threadIdx.x + 1) * step;
    return __syncthreads_count(row <= high && matrix.offsets[row] <= entry);
  }

  /// The block brackets the tile's rows, and each thread bisects them for its own entries.
  __device__ void findRows(Entries &entries, int64_t lastEntry) {
    int64_t step = 1;
    int steps = stepsTo(lastEntry, step, lastRow);
    while (steps == threads) {
      step *= 16;
      steps = stepsTo(lastEntry, step, lastRow);
    }

    for (int64_t &row : entries.rows)
      row = low;
#pragma unroll 1
    for (uint64_t rows = min(lastRow - low + 1, (steps + 1) * step); rows > 1; rows -= rows / 2) {
      const int64_t *halfway = matrix.offsets + rows / 2;
      int64_t starts[items];
#pragma unroll
      for (int i = 0; i < items; ++i)
        starts[i] = halfway[entries.rows[i]];
#pragma unroll
      for (int i = 0; i < items; ++i)
        entries.rows[i] += starts[i] <= entries.index(i) ? rows / 2 : 0;
    }
    low += steps * step;
  }

  __device__ void checkColumns(Entries &entries) const {
    bool areGood = true;
#pragma unroll
    for (int i = 0; i < items; ++i)
      if (entries.has(i) && isBadColumn(entries.columns[i], columns)) {
        areGood = false;
        entries.columns[i] = -1;
      }
#pragma unroll 1
    for (int i = 0; !areGood && i < items && entries.has(i); ++i)
      checks.checkColumn(matrix.columns[entries.index(i)], columns);
  }

  const SparseProduct<F> &matrix;
  const Checks &checks;
  int64_t lastRow;
  int64_t columns;
  Interval rest;
  /// No entry still to come is in an earlier row.
  int64_t low = 0;
};

} // namespace sluice::runtime::cuda
