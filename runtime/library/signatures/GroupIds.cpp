#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes bound(const ScratchQuery &query) {
  Bytes ids = capacity(query, 0);
  bool isNarrow = std::max(ids, capacity(query, 1)) <= UINT32_MAX;
  Bytes onCpu = 2 * ids * 16 + cpuDigitCounts;
  return std::max(onCpu, gpuSort(ids, isNarrow ? 8 : 16) + gpuSelection(ids));
}

// (ids[n]) -> (distinct[k], offsets[k + 1], sources[n], count), with k = min(n, limit);
// extents n, limit, share, padding + 1. Sorts the positions by their ids, stably, and lists each
// divided by `share` in `sources`. Those of distinct[j] are from offsets[j] to offsets[j + 1].
// Positions that hold the padding or a bad id come last, in no group.
// Check 0: ids are in [0, limit) (value: the id, limit: limit).
const Registered<Signature> signature({"group_ids", "I", "llll", 4, 1, bound, 0b1000});

} // namespace
} // namespace sluice::runtime
