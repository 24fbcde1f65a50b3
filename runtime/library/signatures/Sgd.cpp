#include "runtime/library/Signature.h"

namespace sluice::runtime {
namespace {

// (rows[k, c], ids[k], rate) -> (weights[., c]); extents k, c. weights[ids] -= rate * rows.
// Does nothing once a check has failed; otherwise the ids are distinct and in range.
const Registered<Signature> signature({"sgd", "FlF", "F", 2, 0});

// Likewise, computed in f32 and rounded once.
const Registered<Signature> ofNarrow({"sgd_narrow", "Hlf", "H", 2, 0});

} // namespace
} // namespace sluice::runtime
