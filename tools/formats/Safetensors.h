#pragma once

#include "tools/formats/ByteStream.h"
#include "tools/formats/Value.h"

namespace sluice::formats {

bool startsLikeSafetensors(std::string_view start);

/// Reads the chosen tensors. The others may have any type.
NamedValues readSafetensors(ByteStream &stream, const Choice &choose);

} // namespace sluice::formats
