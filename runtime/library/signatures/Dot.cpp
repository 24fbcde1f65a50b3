#include "runtime/library/ScratchBound.h"
#include "runtime/library/VectorShares.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes bound(const ScratchQuery &query) {
  Bytes work = capacity(query, 0) + capacity(query, 2);
  int64_t sumBytes = std::max<int64_t>(byteWidth(query.readTypes[0]), 4);
  Bytes parts = std::min<Bytes>(work / vector_shares::leastSize + 1, vector_shares::mostParts);
  return std::max(parts * (2 * sumBytes + 8), gpuCarries(work, capacity(query, 3), sumBytes));
}

// (values[nnz], columns[nnz], offsets[m + 1], b[n, c]) -> (product[m, c]);
// extents m, n, nnz, c. Columns may be unsorted and repeat. Narrow floats round once.
// Check 0: offsets start at 0, never decrease and end at nnz (value: the offset, limit: nnz).
// Check 1: columns are in [0, n) (value: the column, limit: n).
const Registered<Signature> signature({"dot", "GIIG", "G", 4, 2, bound});

} // namespace
} // namespace sluice::runtime
