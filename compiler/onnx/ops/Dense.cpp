#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

Integers batchOf(const Tensor &factor) {
  return between(factor.shape(), 0, std::max<int64_t>(factor.rank() - 2, 0));
}

Tensor stretchBatch(const Tensor &factor, const Integers &batch) {
  if (factor.rank() <= 2)
    return factor;
  return stretch(factor, spliced(factor.shape(), 0, factor.rank() - 2, batch));
}

Tensor matmul(const Tensor &x, const Tensor &y) {
  requireAlike({x, y});
  Integers sizes = batchOf(x);
  sizes = broadcastSizes(sizes, batchOf(y));
  Tensor left = stretchBatch(x, sizes), right = stretchBatch(y, sizes);
  if (x.rank() > 1)
    sizes.push_back(x.dim(-2));
  if (y.rank() > 1)
    sizes.push_back(y.dim(-1));
  return x.shaped(x.graph().matmul(left.value, right.value), sizes);
}

Tensor transposeIf(bool isAsked, const Tensor &x) {
  if (!isAsked || x.rank() < 2)
    return x;
  Axes order = firstAxes(x.rank());
  std::reverse(order.end() - 2, order.end());
  return transpose(x, order);
}

Tensor scale(const Tensor &x, double factor) { return factor == 1 ? x : widen(x) * factor; }

Tensor gemm(Node &node) {
  require(node.input(1).value, "B", numbers, {2, 2});
  Tensor a = transposeIf(node.flag("transA"), node.input(0));
  Tensor y = matmul(a, transposeIf(node.flag("transB"), node.input(1)));
  y = scale(y, node.real("alpha", 1));
  double beta = node.real("beta", 1);
  if (std::optional<Tensor> c = node.optionalInput(2); c && beta != 0)
    y = y + scale(stretch(*c, y.shape()), beta);
  return cast(y, a.dtype());
}

/// A real or a complex tensor, from its parts along the last axis.
Tensor signalOf(const Tensor &parts) {
  require(parts.value, "the input", floats, {2});
  int64_t count = parts.staticShape().back();
  if (count != 1 && count != 2)
    fail("the last axis must have a fixed size of 1 or 2, got {}", parts.value);
  return count == 1 ? dropAxes(parts, {-1}) : parts.like(parts.graph().viewAsComplex(parts.value));
}

/// All `length` frequencies of a real signal, from the first half. That halves the work, and keeps
/// the symmetry exact.
Tensor mirror(const Tensor &half, int64_t axis, const Integer &length) {
  Tensor own = positions(*half.context, length), opposite = Tensor(length) - own;
  Tensor all = take(half, apply(Binary::Minimum, own, opposite), axis, IndexMode::Clip);
  Tensor imaginary = apply(Unary::Imag, all), sign = apply(Unary::Sign, opposite - own);
  sign = reshape(sign, spliced(Integers(half.rank() - axis, 1), 0, 1, {length}));
  return apply(Binary::Complex, apply(Unary::Real, all), imaginary * cast(sign, imaginary.dtype()));
}

Tensor fourierTransform(Node &node) {
  Graph &g = node.g;
  Tensor input = node.input(0), signal = signalOf(widen(input));
  bool isInverse = node.flag("inverse"), isOneSided = node.flag("onesided");
  std::optional<Integer> length;
  if (node.optionalInput(1))
    length = node.input(1).integer();
  Integer chosen = node.optionalInput(2) ? node.input(2).integer()
                                         : node.integer("axis", node.context.opset < 20 ? 1 : -2);
  auto transform = [&](const Tensor &x, int64_t axis) {
    if (isInverse && isOneSided) {
      std::optional<Value> n = length ? std::optional(length->value) : std::nullopt;
      return x.resized(g.fft(FftKind::Irfft, x.value, {.axes = {axis}, .n = n}), axis);
    }
    Tensor fitted = length ? pad(x, axis, 0, *length - x.dim(axis)) : x;
    bool isHalved = !isInverse && (isOneSided || floats.has(x.dtype()));
    FftKind op = isInverse ? FftKind::Ifft : isHalved ? FftKind::Rfft : FftKind::Fft;
    Tensor y = x.resized(g.fft(op, fitted.value, {.axes = {axis}}), axis);
    return isHalved && !isOneSided ? mirror(y, axis, fitted.dim(axis)) : y;
  };
  Tensor y = alongAxis(signal, fromFront({chosen}, input.rank()).front(), transform);
  if (floats.has(y.dtype()))
    return cast(addAxes(y, {-1}), input.dtype());
  return cast(y.shaped(g.viewAsReal(y.value), y.shape()), input.dtype());
}

} // namespace

void addDense(Ops &ops) {
  ops["DFT"] = fourierTransform;
  ops["Gemm"] = gemm;
  ops["MatMul"] = [](Node &node) { return matmul(node.input(0), node.input(1)); };
}

} // namespace sluice::onnx
