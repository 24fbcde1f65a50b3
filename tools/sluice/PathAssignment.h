#pragma once

#include "tools/sluice/Signature.h"

#include <span>
#include <string>
#include <vector>

namespace sluice::cli {

/// Turns the values of `--input` into a path for each of `signature.arguments`. Those among
/// `weights` get one only by name, and otherwise an empty one.
std::vector<std::string> assignInputs(std::span<const std::string> flags,
                                      const Signature &signature, const formats::Names &weights);

/// Turns the values of `--output` into a path for each of `signature.outputs`, which is empty
/// for one that is not saved.
std::vector<std::string> assignOutputs(std::span<const std::string> flags,
                                       const Signature &signature);

} // namespace sluice::cli
