#pragma once

#include "runtime/library/Operands.h"

namespace sluice::runtime {

/// The checks of `dot` and `dot_transposed`.
inline constexpr uint32_t offsetsCheck = 0;
inline constexpr uint32_t columnsCheck = 1;

template <typename Offset>
constexpr bool isBadOffset(const Offset *offsets, int64_t index, int64_t rows, int64_t entries) {
  int64_t offset = offsets[index];
  bool outOfOrder = index == 0 ? offset != 0 : offset < offsets[index - 1];
  return outOfOrder || offset < 0 || offset > entries || (index == rows && offset != entries);
}

constexpr bool isBadColumn(int64_t column, int64_t columns) {
  return column < 0 || column >= columns;
}

/// The fewest entries that are worth a block of a GPU: about those that its threads load at once.
constexpr int leastShareOfSums(int64_t width) { return width <= 32 ? 256 : width <= 64 ? 128 : 64; }

/// The extents of `dot` and `dot_transposed`: m, n, nnz and c.
template <typename Size>
struct ProductShape {
  Size rows;
  Size columns;
  Size entries;
  Size width;

  static ProductShape of(std::span<const Size> sizes) {
    return {sizes[0], sizes[1], sizes[2], sizes[3]};
  }
};

/// What `dot` and `dot_transposed` read: a CSR matrix and a dense one.
template <typename F, typename Index = int64_t>
struct SparseProduct {
  const F *values;
  const Index *columns;
  const Index *offsets;
  const F *dense;
  ProductShape<Extent> shape;

  explicit SparseProduct(const Operands &operands)
      : values(operands.reads[0].as<F>()), columns(operands.reads[1].as<Index>()),
        offsets(operands.reads[2].as<Index>()), dense(operands.reads[3].as<F>()),
        shape(ProductShape<Extent>::of(operands.extents)) {}

  ProductShape<int64_t> capacities() const {
    return {shape.rows.capacity, shape.columns.capacity, shape.entries.capacity,
            shape.width.capacity};
  }

  /// Call this where the kernel runs.
  constexpr ProductShape<int64_t> liveShape() const {
    return {shape.rows.live(), shape.columns.live(), shape.entries.live(), shape.width.live()};
  }
};

/// One term of a sum: a row of a dense matrix, times a weight.
template <typename F>
struct ScaledRow {
  int64_t row;
  F weight;
};

} // namespace sluice::runtime
