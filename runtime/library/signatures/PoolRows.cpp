#include "runtime/library/PoolRows.h"

#include "runtime/library/PoolTree.h"
#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes bound(const ScratchQuery &query) {
  auto shape = pool_rows::Shape<int64_t>::of(query.capacities);
  Bytes nodes = pool_tree::nodesUpTo(pool_tree::levelsFor(shape.longest),
                                     std::max<int64_t>(shape.entries, 0));
  Bytes width = capacity(query, 4);
  int64_t sumBytes = std::max<int64_t>(byteWidth(query.readTypes[0]), 4);
  return std::max(nodes * (width * sumBytes + 8),
                  gpuCarries(capacity(query, 0) + capacity(query, 1), width, sumBytes));
}

// (rows[r, c], picks[n], offsets[s + 1], weights[n]) -> (pooled[s, c]);
// extents s, n, longest, r, c, and the options of PoolRows.h: given, pooling, padding + 1.
// Entry i stands for weights[i] * rows[picks[i]], and is left out if it picks the padding. Each
// segment of entries gives their sum, mean or maximum, or zeros if it has none. A maximum takes no
// weights. With no picks, entry i is row i. With no offsets, each segment has `longest` entries;
// with them, `longest` is n. Narrow floats add up in f32. Gives the same bits on every run.
// Check 0: offsets start at 0, never decrease and end at n (value: the offset, limit: n).
// Check 1: picks are in [0, r) (value: the pick, limit: r).
// With no error record, the offsets may end before n.
const Registered<Signature> signature({"pool_rows", "GIlG", "G", 8, 2, bound, 0b1110'0000});

} // namespace
} // namespace sluice::runtime
