#include "runtime/library/ScratchBound.h"
#include "runtime/library/Suppression.h"
#include "runtime/library/SuppressionHead.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes bound(const ScratchQuery &query) {
  Bytes boxes = capacity(query, 1);
  Bytes verdicts = (boxes + boxesPerTile - 1) / boxesPerTile * (boxesPerTile / 4);
  Bytes survivors = std::min(boxes, capacity(query, 2)) * 8;
  return capacity(query, 0) * std::min<Bytes>(4 + 4 * headThreatWords(static_cast<int64_t>(boxes)) +
                                                  verdicts + survivors,
                                              INT64_MAX);
}

// (boxes[b, p, 4], validity[b, p], classes[b, p], threshold)
//     -> (positions[b * min(p, most)], counts[b], starts[b], total); extents b, p, most, options.
// Walks each image's valid boxes in order, and keeps one unless a kept box of its class has an
// intersection over union above the threshold with it, until `most` are kept. Image i gets
// counts[i] ascending positions in [b, p], from starts[i] on. The options are those of
// `nms_option`; an array that they do not name is not read.
const Registered<Signature> signature({"nms", "FblF", "llll", 4, 0, bound, 0b1000});

} // namespace
} // namespace sluice::runtime
