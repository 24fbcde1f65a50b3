#include "compiler/onnx/Scope.h"
#include "sluice/onnx.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace sluice::onnx {
namespace {

constexpr int64_t latestOpset = 29;

int64_t opsetOf(const ModelProto &model) {
  for (const auto *opset : std::span(model.opset_import, model.n_opset_import)) {
    if (!isDefaultDomain(opset->domain))
      continue;
    if (opset->version > latestOpset)
      fail("the model has opset {}, but Sluice knows only those up to {}", opset->version,
           latestOpset);
    return opset->version;
  }
  fail("the model names no opset");
}

/// Gives the inputs and outputs names that the input language takes. One that it takes already is
/// kept, whatever the others become.
class Names {
public:
  explicit Names(const GraphProto &graph) {
    for (auto all : {std::span(graph.input, graph.n_input), {graph.output, graph.n_output}})
      for (const ValueInfoProto *info : all)
        original.insert(stringOf(info->name));
  }

  std::string choose(const std::string &given) {
    std::string name = given;
    std::ranges::replace_if(
        name, [](char c) { return !llvm::isAlnum(c) && !llvm::StringRef("_.$-").contains(c); },
        '_');
    while (name.empty() || (name != given && original.contains(name)) || !taken.insert(name).second)
      name += "_";
    return name;
  }

private:
  std::set<std::string> original, taken;
};

/// Nothing if it is left open.
std::optional<DType> declaredType(const ValueInfoProto &info) {
  if (!info.type)
    return std::nullopt;
  if (info.type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
    fail("Sluice lacks sequences, maps, optionals and ONNX's sparse tensors");
  int64_t code = info.type->tensor_type->elem_type;
  return code == 0 ? std::nullopt : std::optional(elementType(code));
}

Tensor argumentFor(Context &context, const ValueInfoProto &info, const std::string &name) {
  std::optional<DType> dtype = declaredType(info);
  std::optional<Shape> shape = declaredShape(info);
  if (!dtype || !shape)
    fail("an input must declare its element type and its rank");
  Tensor x(context, context.graph.argument(name, {*dtype, *shape}));
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    const auto &size = *info.type->tensor_type->shape->dim[axis];
    // Some exporters write "?" for any size.
    if (size.value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
        !stringOf(size.dim_param).empty() && stringOf(size.dim_param) != "?")
      x.sizes[axis] = context.symbolOfNamedAxis(size.dim_param);
  }
  return x;
}

std::string translate(const ModelProto &model, const std::filesystem::path &path) {
  const GraphProto &graph = *model.graph;
  if (std::set<std::string> missing = unsupportedOps(graph); !missing.empty())
    fail("Sluice lacks these ONNX ops: {}", listed(missing, printable));
  Context context(path, opsetOf(model));
  Scope scope(context);
  Names names(graph);
  std::set<std::string> initialized;
  for (const TensorProto *initializer : std::span(graph.initializer, graph.n_initializer))
    initialized.insert(stringOf(initializer->name));
  for (size_t index = 0; index < graph.n_input; ++index)
    if (std::string name = stringOf(graph.input[index]->name); !initialized.contains(name))
      scope.at("input " + quote(name), index, [&] {
        scope.define(name, argumentFor(context, *graph.input[index], names.choose(name)));
      });
  Tensors outputs = scope.run(graph);
  for (size_t index = 0; index < graph.n_output; ++index) {
    std::string name = stringOf(graph.output[index]->name);
    scope.at("output " + quote(name), index, [&] {
      DType given = withFixedRank(outputs[index]).dtype();
      if (DType declared = declaredType(*graph.output[index]).value_or(given); declared != given)
        fail("is declared as {}, but the graph gives {}", declared, given);
      context.graph.result(names.choose(name), outputs[index].value);
    });
  }
  return *context.graph.source();
}

} // namespace
} // namespace sluice::onnx

sluice::Compilation sluice::importOnnx(std::string_view model, const std::filesystem::path &path) {
  Diagnostic error{.file = path.native()};
  try {
    return {onnx::translate(*onnx::parseModel(model), path), ""};
  } catch (const builder::Mistake &mistake) {
    error.message = mistake.message;
  } catch (const Diagnostic &located) {
    error = located;
  }
  std::string position = error.line == 0 ? "" : builder::text(":{}:{}", error.line, error.column);
  return {std::nullopt,
          builder::text("{}{}: error: {}\n", error.file, position, error.message),
          {error}};
}
