#pragma once

#include "compiler/onnx/Node.h"

namespace sluice::onnx {

Values valuesIn(const Tensors &tensors);
Tensors tensorsOf(Context &context, const Values &values);
/// Of a condition with one element.
Tensor truthOf(const Tensor &condition);

Tensors loop(Node &node);

} // namespace sluice::onnx
