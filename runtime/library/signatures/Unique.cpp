#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes boundWithBitmap(const ScratchQuery &query, Bytes mostWords) {
  Bytes ids = capacity(query, 0);
  int64_t idBytes = byteWidth(query.readTypes[0]);
  Bytes onCpu = 2 * ids * idBytes + cpuDigitCounts;
  if (ids <= 8192)
    return onCpu;
  Bytes bitmapWords = std::min(std::clamp<Bytes>(4 * ids, 1 << 20, 1 << 27), mostWords);
  Bytes ranges = blocks(ids, 1024, 1) * 2 * idBytes;
  Bytes shared = std::max(4 * bitmapWords, gpuSort(ids, idBytes));
  return std::max(onCpu, ranges + gpuSelection(bitmapWords) + shared);
}

Bytes bound(const ScratchQuery &query) { return boundWithBitmap(query, INT64_MAX); }

Bytes indicesBound(const ScratchQuery &query) {
  Bytes limit = capacity(query, 1);
  bool takesSlices = capacity(query, 0) <= 32'768 && limit <= 1 << 22;
  return boundWithBitmap(query, takesSlices ? 0 : limit / 16 + 2);
}

// (ids[n]) -> (distinct[n], count); extents n. Ascending; ids may have any value.
const Registered<Signature> signature({"unique", "I", "Il", 1, 0, bound});

// Likewise, with extents n and limit, for ids that should be in [-limit, limit). If some are not,
// the result is in no set order and may lack those, but for the largest of them.
const Registered<Signature> ofIndices({"unique_indices", "I", "Il", 2, 0, indicesBound, 0b10});

} // namespace
} // namespace sluice::runtime
