#pragma once

#include "runtime/library/Signature.h"

namespace sluice::runtime {

/// How one factor of `gemm` is stored.
struct FactorLayout {
  static constexpr int64_t transposed = 1;
  /// One matrix serves the whole batch.
  static constexpr int64_t shared = 2;

  int64_t flags;

  constexpr bool isTransposed() const { return (flags & transposed) != 0; }

  /// The elements from one matrix of the batch to the next.
  constexpr int64_t stride(int64_t rows, int64_t columns) const {
    return (flags & shared) != 0 ? 0 : rows * columns;
  }
};

/// The extents of `gemm`, in their order.
struct GemmShape {
  int64_t batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  FactorLayout left;
  FactorLayout right;

  /// Call this where the counts are.
  static constexpr GemmShape of(std::span<const Extent> extents) {
    return {extents[0].live(), extents[1].live(),     extents[2].live(),
            extents[3].live(), {extents[4].capacity}, {extents[5].capacity}};
  }
};

/// A GPU's work area: room for partial products, up to what Hopper profits from.
/// It takes the capacities of the first three extents.
constexpr int64_t gemmWorkBytes(std::span<const int64_t> capacities) {
  constexpr int64_t least = 256 << 10, most = 32 << 20;
  Bytes partials = 256;
  for (int64_t capacity : capacities.first(3))
    partials *= std::clamp<int64_t>(capacity, 0, most);
  return static_cast<int64_t>(std::min<Bytes>(least + partials, most));
}

} // namespace sluice::runtime
