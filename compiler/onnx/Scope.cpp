#include "compiler/onnx/Scope.h"

#include "compiler/onnx/Ceilings.h"
#include "compiler/onnx/Constants.h"
#include "compiler/onnx/Node.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace sluice::onnx {
namespace {

/// As in the input language. A loop's body is translated several times, so depth is costly.
constexpr int deepestNesting = 6;

const Ops &allOps() {
  static const Ops all = [] {
    Ops ops;
    for (auto add : {addActivations, addControlFlow, addCreation, addDense, addElementwise,
                     addIndexing, addReductions, addSelection, addShapes, addSlicing})
      add(ops);
    return ops;
  }();
  return all;
}

std::string opOf(const NodeProto &node) {
  return (isDefaultDomain(node.domain) ? "" : stringOf(node.domain) + ".") + stringOf(node.op_type);
}

/// A node with no name goes by its first output.
std::string describe(const NodeProto &node) {
  std::string name = stringOf(node.name);
  if (name.empty() && node.n_output > 0)
    name = stringOf(node.output[0]);
  return text("{} {}", opOf(node), quote(name));
}

} // namespace

bool isDefaultDomain(const char *domain) {
  return stringOf(domain).empty() || stringOf(domain) == "ai.onnx";
}

std::set<std::string> unsupportedOps(const GraphProto &graph) {
  std::set<std::string> names;
  for (const NodeProto *node : std::span(graph.node, graph.n_node)) {
    if (!allOps().contains(opOf(*node)))
      names.insert(opOf(*node));
    for (const AttributeProto *attribute : std::span(node->attribute, node->n_attribute))
      if (attribute->g)
        names.merge(unsupportedOps(*attribute->g));
  }
  return names;
}

Scope::Scope(Context &context, const Scope *outer) : context(context), outer(outer) {}

const Tensor &Scope::find(const std::string &name) const {
  if (auto found = values.find(name); found != values.end())
    return found->second;
  if (!outer)
    fail("no input, initializer or earlier node gives {}", quote(name));
  return outer->find(name);
}

std::optional<Integer> Scope::findSize(const Symbol &symbol) const {
  if (llvm::isDigit(symbol.front()))
    return std::stoll(symbol);
  if (std::optional<Integer> size = outer ? outer->findSize(symbol) : std::nullopt)
    return size;
  for (const auto &[name, value] : values)
    if (auto found = std::ranges::find(value.sizes, symbol); found != value.sizes.end())
      return value.dim(found - value.sizes.begin());
  return std::nullopt;
}

void Scope::define(const std::string &name, const Tensor &value) {
  if (!values.try_emplace(name, value).second)
    fail("{} is defined twice", quote(name));
}

void Scope::at(const std::string &part, size_t index, llvm::function_ref<void()> body) {
  context.enter({part, index});
  Location location = context.location();
  auto refuse = [&](const std::string &message) {
    // What follows a mistake in the builder is only its consequence.
    const std::optional<Diagnostic> &first = context.graph.error();
    throw Diagnostic{Severity::Error, location.file, location.line, location.column,
                     first ? first->message : message};
  };
  try {
    body();
    context.check();
  } catch (const Mistake &mistake) {
    refuse(mistake.message);
  } catch (const std::logic_error &) {
    refuse("the shapes of the inputs do not fit together");
  }
}

void Scope::translate(const NodeProto &proto) {
  Node node(proto, *this);
  Outputs outputs = allOps().at(opOf(proto))(node);
  node.refuseOtherAttributes();
  if (!outputs.empty() && !outputs.front().ceiling)
    outputs.front().ceiling = findCeiling(opOf(proto), node, outputs.front());
  for (size_t index = 0; index < proto.n_output; ++index) {
    if (stringOf(proto.output[index]).empty())
      continue;
    if (index >= outputs.size())
      fail("gives {} outputs, but names {}", outputs.size(), proto.n_output);
    define(proto.output[index], outputs[index]);
  }
}

Tensors Scope::run(const GraphProto &graph) {
  if (graph.n_sparse_initializer > 0)
    fail("sparse initializers are not supported");
  for (size_t index = 0; index < graph.n_initializer; ++index) {
    std::string name = stringOf(graph.initializer[index]->name);
    at("initializer " + quote(name), index,
       [&] { define(name, constant(context, *graph.initializer[index])); });
  }
  for (size_t index = 0; index < graph.n_node; ++index)
    at(describe(*graph.node[index]), index, [&] { translate(*graph.node[index]); });
  Tensors outputs;
  for (size_t index = 0; index < graph.n_output; ++index) {
    std::string name = stringOf(graph.output[index]->name);
    at("output " + quote(name), index, [&] { outputs.push_back(find(name)); });
  }
  return outputs;
}

Tensors Scope::runSubgraph(const GraphProto &graph, const Tensors &inputs) const {
  int depth = 0;
  for (const Scope *scope = this; scope; scope = scope->outer)
    if (++depth > deepestNesting)
      fail("subgraphs may be nested at most {} deep", deepestNesting);
  if (graph.n_input != inputs.size())
    fail("the subgraph must have {} inputs, got {}", inputs.size(), graph.n_input);
  Part around = context.part;
  Scope inner(context, this);
  for (size_t index = 0; index < inputs.size(); ++index)
    inner.define(stringOf(graph.input[index]->name), inputs[index]);
  Tensors outputs = inner.run(graph);
  context.enter(around);
  return outputs;
}

} // namespace sluice::onnx
