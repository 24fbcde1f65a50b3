#pragma once

#include "compiler/onnx/Tensor.h"

namespace sluice::onnx {

/// The named values of a graph, or of a subgraph, which also sees those around it.
class Scope {
public:
  explicit Scope(Context &context, const Scope *outer = nullptr);

  const Tensor &find(const std::string &name) const;
  /// The literal, or a size of any value in sight, that has this symbol.
  std::optional<Integer> findSize(const Symbol &symbol) const;
  void define(const std::string &name, const Tensor &value);
  /// Translates the initializers and the nodes, and gives the outputs.
  Tensors run(const GraphProto &graph);
  Tensors runSubgraph(const GraphProto &graph, const Tensors &inputs = {}) const;
  /// Runs `body` for a part of the model, which its ops and its errors then name. An error leaves
  /// as a `Diagnostic`.
  void at(const std::string &part, size_t index, llvm::function_ref<void()> body);

  Context &context;

private:
  void translate(const NodeProto &proto);

  const Scope *outer;
  std::map<std::string, Tensor> values;
};

/// Those of a graph and its subgraphs that Sluice lacks.
std::set<std::string> unsupportedOps(const GraphProto &graph);
bool isDefaultDomain(const char *domain);

} // namespace sluice::onnx
