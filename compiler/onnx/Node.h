#pragma once

#include "compiler/onnx/Tensor.h"

namespace sluice::onnx {

class Scope;

/// What an op sees of its node. An attribute that the op never asks for is refused afterwards, so
/// that one from another opset is never ignored.
class Node {
public:
  Node(const NodeProto &proto, const Scope &scope);

  bool hasInput(size_t index) const;
  Tensor input(size_t index) const;
  std::optional<Tensor> optionalInput(size_t index) const;
  /// At least one, and all of one element type.
  Tensors alikeInputs() const;
  /// Likewise, for an op that broadcasts. These may have `optionalAxes`.
  Tensor operand(size_t index) const;
  Tensors alikeOperands() const;
  size_t inputCount() const { return proto.n_input; }
  size_t outputCount() const { return proto.n_output; }

  // Attributes. One with no default is required.

  /// Null if it is absent. `type` is an `AttributeProto.AttributeType`.
  const AttributeProto *find(std::string_view name, int type);
  std::optional<int64_t> optionalInteger(std::string_view name);
  int64_t integer(std::string_view name, std::optional<int64_t> otherwise = {});
  bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise) != 0; }
  double real(std::string_view name, float otherwise);
  /// One of `choices`, by default the first.
  std::string_view choice(std::string_view name, const std::vector<std::string_view> &choices);
  std::optional<std::vector<int64_t>> numbers(std::string_view name);
  /// A list that later opsets moved from an attribute to an input.
  std::optional<Integers> list(std::string_view name, size_t input);
  const GraphProto &subgraph(std::string_view name);
  void ignore(std::string_view name);
  void refuseOtherAttributes() const;

  const Scope &scope;
  Context &context;
  Graph &g;

private:
  const NodeProto &proto;
  std::set<std::string, std::less<>> asked;
};

/// Fails unless they have one element type.
void requireAlike(const Tensors &operands);

struct Outputs : Tensors {
  Outputs(const Tensor &only) : Tensors(1, only) {}
  Outputs(Tensors all) : Tensors(std::move(all)) {}
};

using Ops = std::map<std::string, std::function<Outputs(Node &)>>;

void addActivations(Ops &ops);
void addControlFlow(Ops &ops);
void addCreation(Ops &ops);
void addDense(Ops &ops);
void addElementwise(Ops &ops);
void addIndexing(Ops &ops);
void addReductions(Ops &ops);
void addSelection(Ops &ops);
void addShapes(Ops &ops);
void addSlicing(Ops &ops);

} // namespace sluice::onnx
