#include "runtime/library/Gemm.h"

namespace sluice::runtime {
namespace {

Bytes bound(const ScratchQuery &query) { return gemmWorkBytes(query.capacities); }

constexpr uint32_t layouts = 0b110000;

// (a[batch, m, k], b[batch, k, n]) -> (product[batch, m, n]); extents batch, m, n, k, and the
// `FactorLayout` of a and of b. Sums are in f32, or in f64 for f64.
const Registered<Signature> signature({"gemm", "GG", "G", 6, 0, bound, layouts});

// Likewise, but the sums are not rounded to the type of the factors.
const Registered<Signature> widening({"gemm_widening", "HH", "f", 6, 0, bound, layouts});

} // namespace
} // namespace sluice::runtime
