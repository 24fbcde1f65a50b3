#pragma once

#include "runtime/library/Signature.h"
#include "runtime/library/SparseProduct.h"

/// Bounds on the scratch of the parts that kernels share.
namespace sluice::runtime::scratch_bound {

/// The bounds hold for GPUs with up to this many multiprocessors.
inline constexpr int64_t mostMultiprocessors = 256;

constexpr Bytes capacity(const ScratchQuery &query, size_t extent) {
  return std::max<int64_t>(query.capacities[extent], 0);
}

/// A count for each digit and part of a sort.
inline constexpr Bytes cpuDigitCounts = Bytes{32} * 1024 * 8;

constexpr Bytes blocks(Bytes items, int64_t tileSize, int64_t perMultiprocessor) {
  return std::clamp<Bytes>((items + tileSize - 1) / tileSize, 1,
                           Bytes{mostMultiprocessors} * perMultiprocessor);
}

constexpr Bytes gpuSort(Bytes items, int64_t itemBytes) {
  Bytes digitCounts = (blocks(items, 2048, 2) + 1) * 512 * 8;
  return (2 * items + 1024) * itemBytes + digitCounts;
}

constexpr Bytes gpuSelection(Bytes items) { return blocks(items, 256, 5) * 8; }

constexpr Bytes gpuCarries(Bytes work, Bytes width, int64_t sumBytes) {
  return blocks(work, leastShareOfSums(static_cast<int64_t>(width)), 4) *
         (2 * width * sumBytes + 16);
}

} // namespace sluice::runtime::scratch_bound
