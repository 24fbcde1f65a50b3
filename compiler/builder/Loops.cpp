#include "compiler/builder/Loops.h"

#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Term.h"

#include <algorithm>

namespace sluice::builder {
namespace {

DType yield(Writer &w, Block &block, std::string_view terminator, Body body) {
  Writer::Scope scope(w, block);
  Value element = body(block.arguments);
  Op(w, terminator).values(convert(w, element, {dtypeOf(element)})).finish();
  return dtypeOf(element);
}

Block blockFor(Writer &w, const std::vector<Access> &inputs) {
  std::vector<Type> types;
  types.reserve(inputs.size());
  for (const Access &input : inputs)
    types.push_back({dtypeOf(input.array)});
  return w.makeBlock(types, /*isScalar=*/true);
}

/// Adds the argument for the output, whose type may be known only once the body is written.
void addTotal(Writer &w, Block &block, DType dtype) {
  Writer::Scope scope(w, block);
  block.arguments.push_back(w.declare({dtype}));
}

Value writeGeneric(Writer &w, std::vector<Access> accesses, const Access &output, int64_t loopCount,
                   const Block &block) {
  Values inputs;
  for (const Access &input : accesses)
    inputs.push_back(input.array);
  accesses.push_back(output);
  auto mapOf = [&](const Access &access) { return affineMap(loopCount, access.loops); };
  auto kindOf = [&](int64_t loop) {
    return text("#linalg.iterator_type<{}>",
                std::ranges::count(output.loops, loop) > 0 ? "parallel" : "reduction");
  };
  return Op(w, "linalg.generic")
      .arrays(inputs)
      .arrays(output.array)
      .segmented()
      .attribute("indexing_maps", text("[{}]", listed(accesses, mapOf)))
      .attribute("iterator_types", text("[{}]", listed(firstAxes(loopCount), kindOf)))
      .region(block)
      .result({dtypeOf(output.array), axesOf(output.array)});
}

/// Only its shape counts, so it costs no kernel.
Access outputOf(Writer &w, DType dtype, const Values &sizes) {
  return {Op(w, "tensor.empty").values(dynamicSizes(sizes)).result({dtype, staticShape(sizes)}),
          firstAxes(std::ssize(sizes))};
}

/// Repeats the short axes of `x` to the sizes that they meet. That fails the step only if one is
/// empty and has to give an element, as in NumPy.
Value stretchShortAxes(Writer &w, Value x, const Values &sizes) {
  Axes shortAxes = Writer::nodeOf(x).shortAxes;
  for (int64_t axis : shortAxes) {
    const Value &size = sizes[sizes.size() - rankOf(x) + axis];
    if (!isAtMostOne(size))
      x = Op(w, "graph.take")
              .arrays(Values{x, splat(w, 0, DType::Int64, {size})})
              .integer("axis", axis)
              .result({dtypeOf(x), spliced(axesOf(x), axis, axis + 1, {staticSize(size)})});
  }
  return x;
}

} // namespace

Access broadcastAccess(const Value &x, const Shape &shape) {
  Access access{x, {}};
  int64_t loop = std::ssize(shape) - rankOf(x);
  for (int64_t size : axesOf(x)) {
    access.loops.push_back(size == 1 && shape[loop] != 1 ? Access::noLoop : loop);
    ++loop;
  }
  return access;
}

std::string affineMap(int64_t loopCount, const Axes &loops) {
  auto spell = [](int64_t loop) { return loop == Access::noLoop ? "0" : text("d{}", loop); };
  return text("affine_map<({}) -> ({})>", listed(firstAxes(loopCount), spell),
              listed(loops, spell));
}

Value accumulate(Writer &w, const std::vector<Access> &inputs, const Access &start,
                 int64_t loopCount, Body body) {
  Block block = blockFor(w, inputs);
  addTotal(w, block, dtypeOf(start.array));
  yield(w, block, "linalg.yield", body);
  return writeGeneric(w, inputs, start, loopCount, block);
}

Value rearrange(Writer &w, const Access &x, const Values &sizes) {
  Value copy = accumulate(w, {x}, outputOf(w, dtypeOf(x.array), sizes), std::ssize(sizes),
                          [](const Values &elements) { return elements.front(); });
  return withShortAxes(copy, sizes);
}

Value map(Writer &w, const Values &operands, Body body) {
  Shape shape = broadcastShapes(operands);
  if (shape.empty())
    return body(operands);
  Values sizes = Sizes(w).broadcast(operands);
  std::vector<Access> inputs;
  for (const Value &operand : operands)
    if (rankOf(operand) > 0)
      inputs.push_back(broadcastAccess(stretchShortAxes(w, operand, sizes), shape));
  Block block = blockFor(w, inputs);
  DType dtype = yield(w, block, "linalg.yield", [&](const Values &loaded) {
    Values elements;
    auto next = loaded.begin();
    for (const Value &operand : operands)
      elements.push_back(rankOf(operand) > 0 ? *next++ : operand);
    return body(elements);
  });
  addTotal(w, block, dtype);
  // An input that can stand for the output spares the compiler a tensor.
  auto alike = std::ranges::find_if(
      inputs, [&](const Access &input) { return input.array.type() == Type{dtype, shape}; });
  Access output = alike != inputs.end() ? *alike : outputOf(w, dtype, sizes);
  return withShortAxes(writeGeneric(w, inputs, output, std::ssize(shape), block), sizes);
}

Block elementBlock(Writer &w, int64_t rank, Body body) {
  Block block = w.makeBlock(std::vector(rank, weakType(Category::Integer)), /*isScalar=*/true);
  yield(w, block, "tensor.yield", body);
  return block;
}

Value splat(Writer &w, const Value &scalar, DType dtype, const Values &sizes) {
  Value element = convert(w, scalar, {dtype});
  if (sizes.empty())
    return element;
  return Op(w, "tensor.splat")
      .values(element)
      .values(dynamicSizes(sizes))
      .result({dtype, staticShape(sizes)});
}

Value cast(Writer &w, const Value &x, DType dtype) {
  requireFits(x, dtype);
  if (rankOf(x) == 0)
    return convert(w, x, {dtype});
  if (dtypeOf(x) == dtype)
    return x;
  Writer::Node node =
      Writer::nodeOf(Op(w, "graph.convert").values(x).result({dtype, axesOf(x), x.type().storage}));
  node.shortAxes = Writer::nodeOf(x).shortAxes;
  return Writer::wrap(node);
}

Value broadcastTo(Writer &w, const Value &x, const Values &sizes) {
  Shape shape = staticShape(sizes);
  requireBroadcast(x, shape);
  if (rankOf(x) == 0)
    return splat(w, x, dtypeOf(x), sizes);
  if (shape == axesOf(x) && std::ranges::equal(sizes, Sizes(w).shape(x), {}, productOf, productOf))
    return x;
  return rearrange(w, broadcastAccess(stretchShortAxes(w, x, sizes), shape), sizes);
}

} // namespace sluice::builder
