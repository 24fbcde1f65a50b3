#pragma once

#include "sluice/compiler.h"

#include <string>

namespace sluice::cli {

/// MLIR source or a .slx, told apart by content, or an ONNX model, told by its name.
struct ProgramFile {
  explicit ProgramFile(const std::string &path);

  bool isCompiled() const;

  /// Compiles the source, and prints the diagnostics.
  std::string compile(CompileOptions options) const;

  /// Fails if `outputPath` cannot be written, or is this file.
  void checkOutput(const std::string &outputPath) const;

  std::string path;
  std::string content;
};

} // namespace sluice::cli
