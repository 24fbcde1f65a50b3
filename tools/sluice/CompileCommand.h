#pragma once

#include "sluice/compiler.h"

#include <optional>
#include <string>

namespace sluice::cli {

/// `sluice compile`.
struct CompileCommand {
  std::string file;
  std::optional<std::string> outputPath;
  CompileOptions options;

  void execute();
};

} // namespace sluice::cli
