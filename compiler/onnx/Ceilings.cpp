#include "compiler/onnx/Ceilings.h"

#include <algorithm>
#include <cmath>

namespace sluice::onnx {
namespace {

/// Room is taken by the ceiling, so beyond this a host sync is the better deal.
constexpr int64_t largestFactor = 1 << 12;

bool isModest(double number) { return number >= 0 && number <= largestFactor; }

/// Unlike `ceilingOf`, it writes no op.
bool hasCeiling(const Tensor &x) {
  auto isBounded = [](const Integer &element) {
    return element.isNonNegative() && !element.isData();
  };
  if (x.number)
    return isModest(*x.number);
  return x.ceiling || x.dtype() == DType::Bool ||
         (x.elements && std::ranges::all_of(*x.elements, isBounded));
}

Integer ceilingOf(const Tensor &x) {
  if (x.number)
    return static_cast<int64_t>(std::ceil(*x.number));
  if (x.ceiling || x.dtype() == DType::Bool)
    return x.ceiling.value_or(1);
  Integer largest = 0;
  for (const Integer &element : *x.elements)
    largest = max(element, largest);
  return largest;
}

/// How many elements of `x` a reduction takes for each of `reduced`, or more.
Integer termCount(const Tensor &x, const Tensor &reduced) {
  Integers sizes = x.shape();
  for (const Symbol &kept : reduced.sizes)
    if (auto same = std::ranges::find(sizes, kept, &Integer::symbol); same != sizes.end())
      sizes.erase(same);
  return product(sizes);
}

std::optional<Integer> exactCeiling(const std::string &op, const Node &node, const Tensor &output) {
  static const std::set<std::string> staying{"Cast",   "CastLike",  "Ceil",     "Flatten", "Floor",
                                             "Gather", "ReduceMax", "Reshape",  "Round",   "Slice",
                                             "Sqrt",   "Squeeze",   "Unsqueeze"};
  Tensor x = node.operand(0);
  if (!hasCeiling(x))
    return std::nullopt;
  if (staying.contains(op))
    return ceilingOf(x);
  if (op == "ReduceSum")
    return ceilingOf(x) * termCount(x, output);
  if (node.inputCount() != 2 || !node.hasInput(1))
    return std::nullopt;
  Tensor y = node.operand(1);
  if (op == "Div" && y.number > 0 && isModest(1 / *y.number))
    return ceilingOf(x) * static_cast<int64_t>(std::ceil(1 / *y.number));
  if (!hasCeiling(y))
    return std::nullopt;
  if (op == "Add" || op == "Mul")
    return op == "Add" ? ceilingOf(x) + ceilingOf(y) : ceilingOf(x) * ceilingOf(y);
  if (op == "Max" || op == "Min")
    return op == "Max" ? max(ceilingOf(x), ceilingOf(y)) : min(ceilingOf(x), ceilingOf(y));
  // An integer divisor of 0 gives 0.
  return op == "Div" && integers.has(y.dtype()) ? std::optional(ceilingOf(x)) : std::nullopt;
}

} // namespace

std::optional<Integer> findCeiling(const std::string &op, const Node &node, const Tensor &output) {
  // Narrower types overflow too soon.
  bool isWide = wideFloats.has(output.dtype()) || output.dtype() == DType::Int32 ||
                output.dtype() == DType::Int64;
  if (!isWide || output.elements || !node.hasInput(0))
    return std::nullopt;
  std::optional<Integer> ceiling = exactCeiling(op, node, output);
  if (!ceiling || ceiling->known() > INT32_MAX || !ceiling->isNonNegative())
    return std::nullopt;
  // A large float may have been rounded up.
  bool wasFloat = integers.has(output.dtype()) && floats.has(node.operand(0).dtype());
  return wasFloat ? *ceiling + *ceiling / (1 << 16) : *ceiling;
}

} // namespace sluice::onnx
