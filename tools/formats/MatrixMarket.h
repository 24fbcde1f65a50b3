#pragma once

#include "tools/formats/ByteStream.h"
#include "tools/formats/Value.h"

namespace sluice::formats {

/// Reads a coordinate file as CSR, and an array file as a dense matrix. Real values become f64,
/// complex ones complex128, and integers i64, as do the ones of a pattern.
Value readMatrixMarket(ByteStream &stream);

} // namespace sluice::formats
