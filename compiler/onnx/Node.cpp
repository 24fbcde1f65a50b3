#include "compiler/onnx/Node.h"

#include "compiler/onnx/Scope.h"

#include <algorithm>

namespace sluice::onnx {

Node::Node(const NodeProto &proto, const Scope &scope)
    : scope(scope), context(scope.context), g(context.graph), proto(proto) {}

bool Node::hasInput(size_t index) const {
  return index < proto.n_input && !stringOf(proto.input[index]).empty();
}

std::optional<Tensor> Node::optionalInput(size_t index) const {
  return hasInput(index) ? std::optional(input(index)) : std::nullopt;
}

Tensor Node::input(size_t index) const { return withFixedRank(operand(index)); }

Tensor Node::operand(size_t index) const {
  if (!hasInput(index))
    fail("lacks input {}", index);
  return scope.find(proto.input[index]);
}

Tensors Node::alikeInputs() const {
  Tensors all = alikeOperands();
  std::ranges::for_each(all, withFixedRank);
  return all;
}

Tensors Node::alikeOperands() const {
  Tensors all{operand(0)};
  while (all.size() < inputCount())
    all.push_back(operand(all.size()));
  requireAlike(all);
  return all;
}

const AttributeProto *Node::find(std::string_view name, int type) {
  ignore(name);
  for (const AttributeProto *attribute : std::span(proto.attribute, proto.n_attribute)) {
    if (stringOf(attribute->name) != name)
      continue;
    if (attribute->type != type)
      fail("the attribute {} has the wrong type", quote(name));
    return attribute;
  }
  return nullptr;
}

std::optional<int64_t> Node::optionalInteger(std::string_view name) {
  const AttributeProto *found = find(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
  return found ? std::optional(found->i) : std::nullopt;
}

int64_t Node::integer(std::string_view name, std::optional<int64_t> otherwise) {
  std::optional<int64_t> given = optionalInteger(name);
  if (!given && !otherwise)
    fail("lacks the attribute {}", quote(name));
  return given ? *given : *otherwise;
}

double Node::real(std::string_view name, float otherwise) {
  const AttributeProto *found = find(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT);
  return found ? found->f : otherwise;
}

std::string_view Node::choice(std::string_view name, const std::vector<std::string_view> &choices) {
  const AttributeProto *found = find(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING);
  if (!found)
    return choices.front();
  std::string given(found->s.data, found->s.data + found->s.len);
  auto chosen = std::ranges::find(choices, given);
  if (chosen == choices.end())
    fail("{} must be one of {}, got {}", name, listed(choices, quote), quote(given));
  return *chosen;
}

std::optional<std::vector<int64_t>> Node::numbers(std::string_view name) {
  const AttributeProto *found = find(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
  if (!found)
    return std::nullopt;
  return std::vector(found->ints, found->ints + found->n_ints);
}

std::optional<Integers> Node::list(std::string_view name, size_t input) {
  if (std::optional<std::vector<int64_t>> given = numbers(name))
    return Integers(given->begin(), given->end());
  std::optional<Tensor> given = optionalInput(input);
  return given ? std::optional(given->integers()) : std::nullopt;
}

const GraphProto &Node::subgraph(std::string_view name) {
  const AttributeProto *found = find(name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH);
  if (!found || !found->g)
    fail("lacks the attribute {}", quote(name));
  return *found->g;
}

void Node::ignore(std::string_view name) { asked.emplace(name); }

void Node::refuseOtherAttributes() const {
  for (const AttributeProto *attribute : std::span(proto.attribute, proto.n_attribute))
    if (!asked.contains(stringOf(attribute->name)))
      fail("the attribute {} is not supported", quote(stringOf(attribute->name)));
}

void requireAlike(const Tensors &operands) {
  for (const Tensor &operand : operands)
    if (operand.dtype() != operands.front().dtype())
      fail("the inputs must have one element type, got {} and {}", operands.front().dtype(),
           operand.dtype());
}

} // namespace sluice::onnx
