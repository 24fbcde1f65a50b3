#pragma once

#include "tools/formats/ByteStream.h"
#include "tools/formats/Value.h"

#include <string>

namespace sluice::formats {

/// Reads a SciPy matrix (CSR, CSC or COO) as CSR, or a row-sparse value, either with an empty name.
/// Of any other archive it reads the chosen arrays.
NamedValues readNpz(ByteStream &stream, const Choice &choose);

/// The bytes of the .npz file for a sparse value.
std::string encodeNpz(const Value &value);

} // namespace sluice::formats
