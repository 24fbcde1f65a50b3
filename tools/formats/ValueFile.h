#pragma once

#include "tools/formats/ByteStream.h"
#include "tools/formats/OutputFile.h"
#include "tools/formats/Value.h"

#include <string>

namespace sluice::formats {

/// Reads a .npy, .npz, safetensors or Matrix Market file, whatever its name. A format that has no
/// names gives one value, with an empty one. A CSR value has ascending, distinct columns in each
/// row.
NamedValues readValues(ByteStream &stream, const Choice &choose);

/// The value of this name in a file, which may be gzipped. Unless the name `isRequired`, a file's
/// only value serves too.
Value readValue(const std::string &path, const std::string &name = "", bool isRequired = false);

/// Those of these names that a file has, of which there must be one.
NamedValues readValues(const std::string &path, const Names &names);

/// Writes a dense value as .npy and a sparse one as .npz, whatever the name. They have no bf16, so
/// that is written as f32.
void writeValue(OutputFiles &files, const std::string &path, const Value &value);

} // namespace sluice::formats
