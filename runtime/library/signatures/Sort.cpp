#include "runtime/library/CpuSortRoom.h"
#include "runtime/library/RowSorting.h"
#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;
using namespace row_sorting;

/// Two arrays of keys with their positions.
Bytes onCpu(const ScratchQuery &query, Bytes length) {
  return Bytes{2} * cpuSortRoom(query.capacities[0], static_cast<int64_t>(length)) * 16 +
         cpuDigitCounts;
}

/// Keys with their positions, for each row.
Bytes gpuItems(const ScratchQuery &query, Bytes length) {
  return std::min<Bytes>(capacity(query, 0) * length, INT64_MAX) *
         (byteWidth(query.readTypes[0]) + 8);
}

Bytes gpuSpare(const ScratchQuery &query, Bytes length) {
  return length > tileSize ? gpuItems(query, (length + tileSize - 1) / tileSize * tileSize) : 0;
}

Bytes sortBound(const ScratchQuery &query) {
  Bytes length = capacity(query, 1);
  return std::max(onCpu(query, length), gpuSpare(query, length));
}

Bytes topKBound(const ScratchQuery &query) {
  Bytes rows = capacity(query, 0), length = capacity(query, 1);
  Bytes kept = std::min(capacity(query, 2), length);
  if (length <= tileSize)
    return onCpu(query, kept);
  Bytes tiles = std::min<Bytes>(rows * ((length + tileSize - 1) / tileSize), INT64_MAX);
  Bytes onGpu = gpuSpare(query, length);
  if (tiles * tileSize > mostKeysInOneRound) {
    int64_t keyBytes = byteWidth(query.readTypes[0]);
    Bytes counts = std::min<Bytes>(rows, mostSharedRows) * digitsOf(keyBytes) * (radix * 8 + 16) +
                   blocks(tiles * tileSize, leastShare, 2) * (radix + 1) * 4;
    Bytes overlaid = std::max(gpuSpare(query, kept), length >= leastSharedLength ? counts : 0);
    onGpu = std::max<Bytes>(gpuItems(query, kept) + overlaid, mostKeysInOneRound * (keyBytes + 8));
  }
  return std::max(onCpu(query, kept), onGpu);
}

// (keys[m, n]) -> (sorted[m, n], order[m, n]); extents m, n and the largest key. A stable,
// ascending sort of each row, with the position that each key had in it. Keys are unsigned, and
// lose any bits above the highest of the largest key.
const Registered<Signature> sortSignature({"sort", "I", "Il", 3, 0, sortBound, 0b100});

// (keys[m, n]) -> (sorted[m, j], order[m, j]), with j = min(k, n); extents m, n and k. The start of
// each row of `sort`, by all bits of the keys.
const Registered<Signature> topKSignature({"top_k", "I", "Il", 3, 0, topKBound});

} // namespace
} // namespace sluice::runtime
