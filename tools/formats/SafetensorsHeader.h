#pragma once

#include "tools/formats/Shape.h"

#include <map>
#include <string>
#include <string_view>

namespace sluice::formats {

struct TensorEntry {
  std::string dtype;
  Shape shape;
  /// Where its bytes start and end, counted from the end of the header.
  int64_t begin = 0, end = 0;
};

/// Parses the JSON of a safetensors file.
std::map<std::string, TensorEntry> parseSafetensorsHeader(std::string_view json);

} // namespace sluice::formats
