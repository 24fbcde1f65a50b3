#pragma once

#include "runtime/library/Arithmetic.h"

namespace sluice::runtime {

/// A GPU's `nms` compares so many of an image's first boxes with each other at once.
inline constexpr int boxesInHead = 512;

/// The words that hold a bit for each such pair.
constexpr int64_t headThreatWords(int64_t boxes) {
  int64_t size = std::min(boxes, int64_t{boxesInHead});
  return size * ceilDiv(size, 32);
}

} // namespace sluice::runtime
