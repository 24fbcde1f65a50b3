#pragma once

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/library/Pack.h"

namespace sluice::runtime::cuda {

/// The elements of one widest load or store.
template <typename T>
inline constexpr int packLengthOf = vectorBytes / sizeof(T);

/// Whether the arrays can all be moved in packs of `length`.
template <int length, typename... T>
__host__ __device__ bool areAlignedForPacks(const T *...arrays) {
  return ((reinterpret_cast<uintptr_t>(arrays) % alignof(Pack<T, length>) == 0) && ...);
}

/// Shares a matrix among the grid, with calls of `body(row, column, PackLength)`. The first pack
/// goes to the thread whose `turn` is 0. The width is a multiple of the length.
template <int length, typename Body>
__device__ void strideOverPacks(int turn, int64_t rows, int64_t width, const Body &body) {
  int64_t packsPerRow = width / length;
  if (turn >= rows * packsPerRow)
    return;

  // Stepping the row and the column apart keeps division out of the loop. Any longer row gives the
  // same quotients, and 32 bits divide faster.
  int divisor = min(packsPerRow, int64_t{gridThreads()} + 1);
  int rowStep = gridThreads() / divisor;
  int columnStep = gridThreads() % divisor * length;
  int64_t row = turn / divisor;
  int64_t column = turn % divisor * length;
  while (row < rows) {
    body(row, column, PackLength<length>());
    row += rowStep;
    column += columnStep;
    if (column >= width) {
      column -= width;
      ++row;
    }
  }
}

/// Likewise, but element by element unless the arrays and the width allow packs.
template <int length, typename Body>
__device__ void forEachPack(bool areAligned, int turn, int64_t rows, int64_t width,
                            const Body &body) {
  if (areAligned && width % length == 0)
    strideOverPacks<length>(turn, rows, width, body);
  else
    strideOverPacks<1>(turn, rows, width, body);
}

} // namespace sluice::runtime::cuda
