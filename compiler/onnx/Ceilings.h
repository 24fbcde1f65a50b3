#pragma once

#include "compiler/onnx/Node.h"

namespace sluice::onnx {

/// The `Tensor::ceiling` of an op's first output, if it follows from those of the inputs. By it a
/// size keeps a bound, and so needs no host sync, when it is counted from a mask or scaled as a
/// float.
std::optional<Integer> findCeiling(const std::string &op, const Node &node, const Tensor &output);

} // namespace sluice::onnx
