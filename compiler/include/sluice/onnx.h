#pragma once

#include "sluice/compiler.h"

namespace sluice {

/// Translates the bytes of an ONNX model into the input language: the output is a source for
/// `sluice::compile`. `path` names the model in errors, and external data is read from its folder.
/// Any number of threads may call it at once.
[[gnu::visibility("default")]] Compilation importOnnx(std::string_view model,
                                                      const std::filesystem::path &path);

} // namespace sluice
