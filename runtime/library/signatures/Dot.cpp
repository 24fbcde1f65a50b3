#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes bound(const ScratchQuery &query) {
  Bytes work = capacity(query, 0) + capacity(query, 2);
  int64_t sumBytes = std::max<int64_t>(byteWidth(query.readTypes[0]), 4);
  // With one column, each warp has a share.
  Bytes ofWarps = blocks(work, 128, 32) * (2 * sumBytes + 8);
  return std::max(ofWarps, gpuCarries(work, capacity(query, 3), sumBytes));
}

// (values[nnz], columns[nnz], offsets[m + 1], b[n, c]) -> (product[m, c]);
// extents m, n, nnz, c. Columns may be unsorted and repeat. Narrow floats round once.
// Check 0: offsets start at 0, never decrease and end at nnz (value: the offset, limit: nnz).
// Check 1: columns are in [0, n) (value: the column, limit: n).
const Registered<Signature> signature({"dot", "GIIG", "G", 4, 2, bound});

} // namespace
} // namespace sluice::runtime
