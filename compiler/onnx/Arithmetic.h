#pragma once

#include "compiler/onnx/Tensor.h"

// Elementwise math with ONNX's broadcasting, in which a dynamic axis may turn out to be 1. Where
// symbols show that sizes are equal, it is the builder's own.

namespace sluice::onnx {

Integers broadcastSizes(const Integers &left, const Integers &right);
/// Gives each dynamic axis the size that lines up with it from the end, so that the builder can
/// broadcast the rest. The step fails unless the axis has that size, or 1.
Tensor stretch(const Tensor &x, const Integers &sizes);
Tensor broadcastTo(const Tensor &x, const Integers &sizes);

Tensor apply(Unary op, const Tensor &x);
Tensor apply(Binary op, const Tensor &x, const Tensor &y);
Tensor where(const Tensor &condition, const Tensor &x, const Tensor &y);
Tensor cast(const Tensor &x, DType dtype);
/// 16-bit floats become Float32, so that a formula rounds once.
Tensor widen(const Tensor &x);
/// Integers round toward zero.
Tensor divide(const Tensor &x, const Tensor &y);

inline Tensor operator+(const Tensor &x, const Tensor &y) { return apply(Binary::Add, x, y); }
inline Tensor operator-(const Tensor &x, const Tensor &y) { return apply(Binary::Subtract, x, y); }
inline Tensor operator*(const Tensor &x, const Tensor &y) { return apply(Binary::Multiply, x, y); }
inline Tensor operator/(const Tensor &x, const Tensor &y) { return apply(Binary::Divide, x, y); }
inline Tensor operator<(const Tensor &x, const Tensor &y) { return apply(Binary::Less, x, y); }

} // namespace sluice::onnx
