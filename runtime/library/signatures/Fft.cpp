#include "runtime/library/FourierScratch.h"

namespace sluice::runtime {
namespace {

Bytes complexBound(const ScratchQuery &query) {
  FourierScratch scratch(query);
  return std::max(scratch.onCpu(), scratch.gpuWorkArea());
}

Bytes realBound(const ScratchQuery &query) {
  FourierScratch scratch(query);
  return std::max(scratch.onCpu(), scratch.gpuWorkArea() + scratch.factors());
}

Bytes toRealBound(const ScratchQuery &query) {
  FourierScratch scratch(query);
  return std::max(scratch.toRealOnCpu(), scratch.gpuWorkArea() + scratch.complexBatch());
}

constexpr uint32_t allButBatch = 0b11110;

// (x[batch, p, r, n]) -> (y[batch, p, r, n]); extents batch, p, r, n. Transforms the last three
// axes, and does not scale. Both arrays have one precision. y must be aligned like a complex
// element, as a plan's own buffers are. It has room for the capacity, and its tail may be written.
const Registered<Signature> forward({"fft", "C", "C", 4, 0, complexBound, allButBatch});
const Registered<Signature> inverse({"ifft", "C", "C", 4, 0, complexBound, allButBatch});

// Likewise, (x[batch, p, r, n]) -> (y[batch, p, r, n / 2 + 1]).
const Registered<Signature> fromReal({"rfft", "F", "C", 4, 0, realBound, allButBatch});

// Likewise, (x[batch, p, r, bins]) -> (y[batch, p, r, n]); extents batch, p, r, n, bins.
// It inverts the `SymmetricSpectra` of x.
const Registered<Signature> toReal({"irfft", "C", "F", 5, 0, toRealBound, allButBatch});

} // namespace
} // namespace sluice::runtime
