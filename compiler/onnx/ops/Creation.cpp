#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Constants.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

namespace sluice::onnx {
namespace {

template <typename Element>
Tensor constantOf(Node &node, const Shape &shape, const Element *first, size_t count = 1) {
  DType dtype = std::is_integral_v<Element> ? DType::Int64 : DType::Float32;
  return constant(node.context, dtype, shape, std::as_bytes(std::span(first, count)));
}

std::optional<Tensor> valueAttribute(Node &node) {
  const AttributeProto *found = node.find("value", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR);
  return found && found->t ? std::optional(constant(node.context, *found->t)) : std::nullopt;
}

Tensor literal(Node &node) {
  if (std::optional<Tensor> value = valueAttribute(node))
    return *value;
  if (std::optional<int64_t> number = node.optionalInteger("value_int"))
    return constantOf(node, {}, &*number);
  if (std::optional<std::vector<int64_t>> all = node.numbers("value_ints"))
    return constantOf(node, {std::ssize(*all)}, all->data(), all->size());
  if (const auto *one = node.find("value_float", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT))
    return constantOf(node, {}, &one->f);
  if (const auto *all = node.find("value_floats", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS))
    return constantOf(node, {static_cast<int64_t>(all->n_floats)}, all->floats, all->n_floats);
  node.refuseOtherAttributes();
  fail("has no value");
}

Tensor constantOfShape(Node &node) {
  constexpr float zero = 0;
  std::optional<Tensor> fill = valueAttribute(node);
  fill = fill ? reshape(*fill, {}) : constantOf(node, {}, &zero);
  return broadcastTo(*fill, node.input(0).integers());
}

Tensor range(Node &node) {
  node.ignore("stash_type");
  DType dtype = node.alikeInputs().front().dtype();
  Values bounds;
  if (floats.has(dtype)) {
    for (size_t index : {0, 1, 2}) {
      Tensor bound = reshape(node.input(index), {});
      bounds.push_back(bound.number ? *bound.number : bound.value);
    }
    return {node.context, node.g.arange(bounds[0], bounds[1], bounds[2], dtype)};
  }
  Integer start = node.input(0).integer(), end = node.input(1).integer();
  Integer step = node.input(2).integer();
  Tensor all(node.context, node.g.arange(start.value, end.value, step.value, dtype));
  all = checked(all, isEqual(step, 0), "the step must not be 0");
  if (step.is(1))
    all = all.shaped(all.value, {max(end - start, 0)});
  return all.withElements([&](const Point &point) { return start + step * point[0]; });
}

/// For each element of the last two axes, its column less its row.
Tensor diagonalsOf(const Tensor &x) {
  Tensor rows = positions(*x.context, x.dim(-2), 1);
  return positions(*x.context, x.dim(-1)) - rows;
}

Tensor eyeLike(Node &node) {
  Tensor x = node.input(0);
  require(x.value, "the input", anyDType, {2, 2});
  std::optional<int64_t> code = node.optionalInteger("dtype");
  return cast(apply(Binary::Equal, diagonalsOf(x), node.integer("k", 0)),
              code ? elementType(*code) : x.dtype());
}

Tensor triangle(Node &node) {
  Tensor x = node.input(0);
  Integer k = node.optionalInput(1) ? node.input(1).integer() : 0;
  Binary keeps = node.flag("upper", true) ? Binary::GreaterEqual : Binary::LessEqual;
  return where(apply(keeps, diagonalsOf(x), k), x, false);
}

Tensor oneHot(Node &node) {
  Tensor indices = cast(node.input(0), DType::Int64), depth = node.input(1), values = node.input(2);
  Integer classes = depth.number && std::abs(*depth.number) < INT32_MAX
                        ? static_cast<int64_t>(*depth.number)
                        : cast(depth, DType::Int64).integer();
  int64_t axis = axisOf(node.integer("axis", -1), indices.rank() + 1);
  Tensor all = positions(node.context, classes, indices.rank() - axis);
  Tensor chosen = addAxes(where(indices < 0, indices + classes, indices), {axis});
  return take(values, cast(apply(Binary::Equal, chosen, all), DType::Int32), 0);
}

} // namespace

void addCreation(Ops &ops) {
  ops["Constant"] = literal;
  ops["ConstantOfShape"] = constantOfShape;
  ops["EyeLike"] = eyeLike;
  ops["OneHot"] = oneHot;
  ops["Range"] = range;
  ops["Trilu"] = triangle;
}

} // namespace sluice::onnx
