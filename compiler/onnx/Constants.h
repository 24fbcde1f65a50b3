#pragma once

#include "compiler/onnx/Tensor.h"

namespace sluice::onnx {

Tensor constant(Context &context, DType dtype, const Shape &shape,
                std::span<const std::byte> bytes);
/// Reads external data too.
Tensor constant(Context &context, const TensorProto &proto);

} // namespace sluice::onnx
