#include "compiler/onnx/Arithmetic.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

Integer broadcastSize(const Integer &left, const Integer &right) {
  if (left.is(1) || right.is(1))
    return left.is(1) ? right : left;
  if (left.known() && right.known() && !left.is(right))
    fail("cannot broadcast the sizes {} and {} together", *left.known(), *right.known());
  if (left.known() || right.known())
    return left.known() ? left : right;
  Symbol symbol = left.context->symbolOfBroadcast(left.symbol, right.symbol);
  if (symbol == left.symbol || symbol == right.symbol)
    return symbol == left.symbol ? left : right;
  Integer isFilled = min(min(left, right), 1), size = max(left, right) * isFilled;
  size.symbol = symbol;
  return size;
}

Tensor elementwise(const Tensors &operands, llvm::function_ref<Value(Graph &, const Values &)> op) {
  const Tensor &first = *std::ranges::find_if(operands, &Tensor::context);
  Integers sizes;
  for (const Tensor &operand : operands)
    sizes = broadcastSizes(sizes, operand.shape());
  Values values;
  int64_t leastRank = 0;
  for (const Tensor &operand : operands) {
    values.push_back(stretch(operand, sizes).value);
    leastRank = std::max(leastRank, operand.leastRank());
  }
  Tensor result = first.shaped(op(first.graph(), values), sizes);
  result.optionalAxes = result.rank() - leastRank;
  return result;
}

/// The clamps change no value, but give the compiler its bounds.
Integer remainder(const Integer &x, const Integer &y) {
  return y.is(0) ? y : max(min(x - x / y * y, max(y, 0)), min(y, 0));
}

using Fold = Integer (*)(const Integer &, const Integer &);

/// Null for an op that shape arithmetic has no use for.
Fold foldOf(Binary op) {
  using Operand = const Integer &;
  switch (op) {
  case Binary::Add:
    return [](Operand x, Operand y) { return x + y; };
  case Binary::Subtract:
    return [](Operand x, Operand y) { return x - y; };
  case Binary::Multiply:
  case Binary::LogicalAnd:
    return [](Operand x, Operand y) { return x * y; };
  case Binary::Remainder:
    return remainder;
  case Binary::Fmod:
    return [](Operand x, Operand y) { return y.is(0) ? y : x - quotient(x, y) * y; };
  case Binary::Maximum:
  case Binary::LogicalOr:
    return max;
  case Binary::Minimum:
    return min;
  case Binary::Equal:
    return isEqual;
  case Binary::NotEqual:
  case Binary::LogicalXor:
    return [](Operand x, Operand y) { return negation(isEqual(x, y)); };
  case Binary::Less:
    return isLess;
  case Binary::LessEqual:
    return [](Operand x, Operand y) { return negation(isLess(y, x)); };
  case Binary::Greater:
    return [](Operand x, Operand y) { return isLess(y, x); };
  case Binary::GreaterEqual:
    return [](Operand x, Operand y) { return negation(isLess(x, y)); };
  default:
    return nullptr;
  }
}

Tensor folded(const Tensor &result, Fold fold, const Tensor &x, const Tensor &y) {
  if (!fold || !x.elements || !y.elements)
    return result;
  return result.withElements([&](const Point &point) { return fold(x.at(point), y.at(point)); });
}

} // namespace

Integers broadcastSizes(const Integers &left, const Integers &right) {
  if (left.size() < right.size())
    return broadcastSizes(right, left);
  Integers sizes = left;
  std::transform(right.rbegin(), right.rend(), left.rbegin(), sizes.rbegin(), broadcastSize);
  return sizes;
}

Tensor stretch(const Tensor &x, const Integers &sizes) {
  if (x.rank() > std::ssize(sizes))
    fail("cannot broadcast {} to {} dimensions", x.value, sizes.size());
  Tensor result = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Integer &size = sizes[sizes.size() - x.rank() + axis];
    if (x.staticShape()[axis] != dynamic || x.context->mustBeEqual(x.sizes[axis], size.symbol))
      continue;
    // An axis of any wrong size gets an index that is out of range.
    Integer own = x.dim(axis), stride = isLess(1, own), excess = isLess(size, own) * own;
    Tensor indices = positions(*x.context, size) * stride + excess;
    Value stretched = x.context->stating("the sizes must broadcast", [&] {
      return x.graph().take(result.value, indices.value, {axis});
    });
    result = result.resized(stretched, axis, size.symbol);
  }
  return result;
}

Tensor broadcastTo(const Tensor &x, const Integers &sizes) {
  Tensor result = x.shaped(x.graph().broadcastTo(stretch(x, sizes).value, valuesOf(sizes)), sizes);
  return x.elements ? result.withElements([&](const Point &point) { return x.at(point); }) : result;
}

Tensor apply(Unary op, const Tensor &x) {
  Tensor result = x.like(x.graph().unary(op, x.value));
  if (!x.elements || (op != Unary::Negative && op != Unary::Abs && op != Unary::LogicalNot))
    return result;
  return result.withElements([&](const Point &point) {
    const Integer &element = x.at(point);
    if (op == Unary::Abs)
      return max(max(element, 0 - element), 0);
    return op == Unary::Negative ? 0 - element : isEqual(element, 0);
  });
}

Tensor apply(Binary op, const Tensor &x, const Tensor &y) {
  auto write = [&](Graph &g, const Values &both) { return g.binary(op, both[0], both[1]); };
  return folded(elementwise({x, y}, write), foldOf(op), x, y);
}

Tensor where(const Tensor &condition, const Tensor &x, const Tensor &y) {
  Tensor result = elementwise({condition, x, y}, [](Graph &g, const Values &all) {
    return g.where(all[0], all[1], all[2]);
  });
  if (!condition.elements || !x.elements || !y.elements)
    return result;
  return result.withElements(
      [&](const Point &point) { return select(condition.at(point), x.at(point), y.at(point)); });
}

Tensor cast(const Tensor &x, DType dtype) {
  if (x.dtype() == dtype && !x.value.type().isWeak)
    return x;
  Tensor result = x.like(x.graph().cast(x.value, dtype));
  if (!x.elements)
    return result;
  std::optional<int64_t> only = x.elements->size() == 1 ? x.integer().known() : std::nullopt;
  if (only && wideFloats.has(dtype))
    result.number =
        dtype == DType::Float32 ? static_cast<float>(*only) : static_cast<double>(*only);
  return result.withElements([&](const Point &point) {
    return dtype == DType::Bool ? negation(isEqual(x.at(point), 0)) : x.at(point);
  });
}

Tensor widen(const Tensor &x) {
  return floats.has(x.dtype()) ? cast(x, workingType(x.dtype())) : x;
}

Tensor divide(const Tensor &x, const Tensor &y) {
  if (categoryOf(x.value) != Category::Integer)
    return x / y;
  return folded(apply(Binary::FloorDivide, x - apply(Binary::Fmod, x, y), y), quotient, x, y);
}

} // namespace sluice::onnx
