#pragma once

#include "sluice/compiler.h"

#include <optional>
#include <string>

namespace sluice::cli {

/// `sluice explain`.
struct ExplainCommand {
  std::string file;
  bool asJson = false;
  std::optional<std::string> htmlPath;
  CompileOptions options;

  void execute();
};

} // namespace sluice::cli
