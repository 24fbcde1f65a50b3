#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

/// A bit for each element, and a count for each warp and block, unless one kernel takes them all.
Bytes bound(const ScratchQuery &query) {
  Bytes size = capacity(query, 0);
  return size * byteWidth(query.readTypes[0]) <= 1 << 17 ? 0
                                                         : size / 8 + blocks(size, 2048, 2) * 68;
}

// (mask[n]) -> (points[n, axes], count); extents n, axes, and the sizes of the last three axes from
// the last backwards. The coordinates of the true elements, in order. With one axis of the four at
// most, those are their positions.
const Registered<Signature> forMask({"nonzero", "b", "ll", 5, 0, bound, 0b10});

// Likewise, (numbers[n], bound) -> (points[n, axes], count). A sixth extent encodes the `Relation`
// to the bound of the numbers that are kept.
const Registered<Signature> forNumbers({"nonzero_compare", "NN", "ll", 6, 0, bound, 0b100010});

} // namespace
} // namespace sluice::runtime
