#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

namespace sluice::onnx {
namespace {

// clang-format off
constexpr std::pair<const char *, Unary> unaryOps[] = {
    {"Abs", Unary::Abs}, {"Acos", Unary::Acos}, {"Acosh", Unary::Acosh}, {"Asin", Unary::Asin},
    {"Asinh", Unary::Asinh}, {"Atan", Unary::Atan}, {"Atanh", Unary::Atanh},
    {"BitwiseNot", Unary::Invert}, {"Ceil", Unary::Ceil}, {"Cos", Unary::Cos},
    {"Cosh", Unary::Cosh}, {"Expm1", Unary::Expm1}, {"Floor", Unary::Floor},
    {"IsNaN", Unary::IsNan}, {"Log1p", Unary::Log1p}, {"Neg", Unary::Negative},
    {"Not", Unary::LogicalNot}, {"Reciprocal", Unary::Reciprocal}, {"Round", Unary::Round},
    {"Sigmoid", Unary::Sigmoid}, {"Sign", Unary::Sign}, {"Sin", Unary::Sin}, {"Sinh", Unary::Sinh},
    {"Sqrt", Unary::Sqrt}, {"Tan", Unary::Tan}, {"Tanh", Unary::Tanh},
};

constexpr std::pair<const char *, Binary> binaryOps[] = {
    {"Add", Binary::Add}, {"And", Binary::LogicalAnd}, {"BitwiseAnd", Binary::BitwiseAnd},
    {"BitwiseOr", Binary::BitwiseOr}, {"BitwiseXor", Binary::BitwiseXor}, {"Equal", Binary::Equal},
    {"Greater", Binary::Greater}, {"GreaterOrEqual", Binary::GreaterEqual}, {"Less", Binary::Less},
    {"LessOrEqual", Binary::LessEqual}, {"Mul", Binary::Multiply}, {"Or", Binary::LogicalOr},
    {"Sub", Binary::Subtract}, {"Xor", Binary::LogicalXor},
};
// clang-format on

Tensor ofTwo(Binary op, const Node &node) {
  return apply(op, node.alikeOperands().front(), node.operand(1));
}

Tensor ofAll(Binary op, const Tensors &inputs) {
  Tensor result = inputs.front();
  for (size_t index = 1; index < inputs.size(); ++index)
    result = apply(op, result, inputs[index]);
  return result;
}

Tensor mean(Node &node) {
  Tensors inputs = node.alikeInputs();
  inputs.front() = widen(inputs.front());
  return cast(ofAll(Binary::Add, inputs) / inputs.size(), node.input(0).dtype());
}

Tensor power(Node &node) {
  Tensor x = node.input(0), exponent = node.input(1);
  // The builder has cheaper forms for some literals.
  if (exponent.number && exponent.rank() <= x.rank())
    exponent = *exponent.number;
  Tensor y = cast(apply(Binary::Power, x, exponent), x.dtype());
  constexpr int64_t highestFolded = 4;
  std::optional<int64_t> times = exponent.elements && exponent.elements->size() == 1
                                     ? exponent.integer().known()
                                     : std::nullopt;
  if (!x.elements || times < 0 || times > highestFolded)
    return y;
  return y.withElements([&](const Point &point) { return product(Integers(*times, x.at(point))); });
}

Tensor exponential(Node &node) {
  Tensor y = apply(Unary::Exp, node.input(0));
  // `like` drops the input's own exponent. A long chain of them would be freed by recursion.
  y.exponent = std::make_shared<Tensor>(y.like(node.input(0).value));
  return y;
}

Tensor logarithm(Node &node) {
  Tensor x = node.input(0);
  return x.logarithm ? x.logarithm() : apply(Unary::Log, x);
}

Tensor isInfinite(Node &node) {
  Tensor x = node.input(0);
  bool findsLow = node.flag("detect_negative", true),
       findsHigh = node.flag("detect_positive", true);
  Tensor found = apply(Unary::IsInf, x);
  if (!findsLow)
    found = apply(Binary::LogicalAnd, found, Tensor(0) < x);
  return findsHigh ? found : apply(Binary::LogicalAnd, found, x < 0);
}

Tensor clip(Node &node) {
  Tensor x = node.input(0);
  for (auto [index, op] : {std::pair(1, Binary::Maximum), {2, Binary::Minimum}})
    if (std::optional<Tensor> bound = node.optionalInput(index)) {
      requireAlike({x, *bound});
      x = apply(op, x, reshape(*bound, {}));
    }
  return x;
}

Tensor castTo(Node &node, DType dtype) {
  // These are for 8-bit floats.
  node.ignore("saturate");
  node.ignore("round_mode");
  return cast(node.input(0), dtype);
}

} // namespace

void addElementwise(Ops &ops) {
  for (auto [name, op] : unaryOps)
    ops[name] = [op](Node &node) { return apply(op, node.input(0)); };
  for (auto [name, op] : binaryOps)
    ops[name] = [op](Node &node) { return ofTwo(op, node); };
  for (auto [name, op] :
       {std::pair("Max", Binary::Maximum), {"Min", Binary::Minimum}, {"Sum", Binary::Add}})
    ops[name] = [op](Node &node) { return ofAll(op, node.alikeOperands()); };
  ops["BitShift"] = [](Node &node) {
    bool isLeft = node.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
    return ofTwo(isLeft ? Binary::LeftShift : Binary::RightShift, node);
  };
  ops["Cast"] = [](Node &node) { return castTo(node, elementType(node.integer("to"))); };
  ops["CastLike"] = [](Node &node) { return castTo(node, node.operand(1).dtype()); };
  ops["Clip"] = clip;
  ops["Div"] = [](Node &node) { return divide(node.alikeOperands().front(), node.operand(1)); };
  ops["Erf"] = [](Node &node) {
    return cast(apply(Unary::Erf, node.input(0)), node.input(0).dtype());
  };
  ops["Exp"] = exponential;
  ops["IsInf"] = isInfinite;
  ops["Log"] = logarithm;
  ops["Mean"] = mean;
  ops["Mod"] = [](Node &node) {
    return ofTwo(node.flag("fmod") ? Binary::Fmod : Binary::Remainder, node);
  };
  ops["Pow"] = power;
  ops["Where"] = [](Node &node) {
    require(node.operand(0).value, "the condition", bools);
    requireAlike({node.operand(1), node.operand(2)});
    return where(node.operand(0), node.operand(1), node.operand(2));
  };
}

} // namespace sluice::onnx
