#pragma once

#include "runtime/include/sluice/runtime.h"
#include "tools/formats/Value.h"

#include <string>
#include <vector>

namespace sluice::cli {

struct Parameter {
  std::string name;
  formats::ValueType type;
  /// Among the program's arguments, or among its results.
  size_t index;
  bool isState;
  bool onHost;
  /// Of a sparse value's indices and offsets.
  formats::ElementType indexType;
};

struct Signature {
  explicit Signature(const sluice_program &program);

  std::vector<Parameter> arguments;
  /// What a run leaves behind: the results, then the state arguments.
  std::vector<Parameter> outputs;
};

} // namespace sluice::cli
