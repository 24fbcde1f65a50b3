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

Bytes sortBound(const ScratchQuery &query) {
  Bytes length = capacity(query, 1);
  return std::max(onCpu(query, length), length > tileSize ? gpuItems(query, length) : 0);
}

Bytes topKBound(const ScratchQuery &query) {
  Bytes length = capacity(query, 1), kept = std::min(capacity(query, 2), length);
  Bytes rows = capacity(query, 0), keys = std::min<Bytes>(rows * length, INT64_MAX);
  Bytes whole = length > tileSize ? std::min<Bytes>(keys, mostKeysInOneRound) : 0;
  Bytes onGpu = whole * (byteWidth(query.readTypes[0]) + 8);
  if (length > tileSize && keys > mostKeysInOneRound) {
    onGpu = std::max(onGpu, gpuItems(query, kept) * (kept > tileSize ? 2 : 1));
    if (length >= leastSharedLength)
      onGpu += std::min<Bytes>(rows, mostSharedRows) * digitsOf(byteWidth(query.readTypes[0])) *
                   (radix * 8 + 16) +
               blocks(keys, leastShare, 2) * (radix + 1) * 4;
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
