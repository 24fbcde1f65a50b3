#pragma once

#include "runtime/cuda/Recorder.h"
#include "runtime/library/Gemm.h"

namespace sluice::runtime::cuda {

/// A product with a size on the device, which cuBLASLt cannot take.
struct GemmJob {
  const void *left;
  const void *right;
  void *product;
  /// Holds a copy of the product for each part of the depth, if that is split.
  void *partials;
  int64_t partialBytes = 0;
  /// As in `GemmShape`.
  std::array<Extent, 6> extents = {};

  constexpr GemmShape atCapacity() const {
    return {extents[0].capacity, extents[1].capacity,   extents[2].capacity,
            extents[3].capacity, {extents[4].capacity}, {extents[5].capacity}};
  }
};

/// For f32 and f64.
void recordWideGemm(const GemmJob &job, ElementType type, const Chip &chip, Recorder &recorder);

/// For f16 and bf16. The product has that type, or f32.
void recordNarrowGemm(const GemmJob &job, ElementType factorType, ElementType productType,
                      const Chip &chip, Recorder &recorder);

} // namespace sluice::runtime::cuda
