#include "compiler/onnx/Tensor.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

/// More than any list of sizes or paddings has.
constexpr int64_t mostElements = 64;

/// Nothing unless the shape is static and small.
std::optional<int64_t> smallCountOf(const Shape &shape) {
  int64_t count = 1;
  for (int64_t size : shape) {
    if (size == dynamic || size > mostElements || count * size > mostElements)
      return std::nullopt;
    count *= size;
  }
  return count;
}

} // namespace

Tensor::Tensor(Context &context, const Value &value) : context(&context), value(value) {
  context.check();
  requireRank(rank());
  for (int64_t size : staticShape())
    sizes.push_back(size == dynamic ? context.newSymbol() : Integer(size).symbol);
}

Integer Tensor::dim(int64_t axis) const {
  axis = axisOf(axis, rank());
  return {*context, graph().dim(value, axis), sizes[axis]};
}

Integers Tensor::shape() const {
  Integers all;
  for (int64_t axis = 0; axis < rank(); ++axis)
    all.push_back(dim(axis));
  return all;
}

Tensor Tensor::like(const Value &other) const {
  Tensor result(*context, other);
  for (int64_t axis = 0; axis < result.rank(); ++axis)
    if (result.staticShape()[axis] == dynamic && staticShape().at(axis) == dynamic)
      result.sizes[axis] = sizes[axis];
  return result;
}

Tensor Tensor::shaped(const Value &other, const Integers &given) const {
  Tensor result(*context, other);
  for (int64_t axis = 0; axis < result.rank(); ++axis)
    if (result.staticShape()[axis] == dynamic && !given.at(axis).known())
      result.sizes[axis] = given[axis].symbol;
  return result;
}

Tensor Tensor::resized(const Value &other, int64_t axis, const Symbol &size) const {
  Tensor result = like(other);
  axis = axisOf(axis, rank());
  if (result.staticShape().at(axis) == dynamic)
    result.sizes[axis] = size.empty() ? context->newSymbol() : size;
  return result;
}

Tensor Tensor::withElements(llvm::function_ref<Integer(const Point &)> elementAt) const {
  std::optional<int64_t> count = smallCountOf(staticShape());
  if (!count || (dtype() != DType::Bool && dtype() != DType::Int32 && dtype() != DType::Int64))
    return *this;
  Integers all;
  for (Point point(rank()); std::ssize(all) < *count;) {
    all.push_back(elementAt(point));
    if (!fits(all.back().known().value_or(0), dtype()))
      return *this;
    for (int64_t axis = rank() - 1; axis >= 0 && ++point[axis] == staticShape()[axis]; --axis)
      point[axis] = 0;
  }
  Tensor result = *this;
  result.elements = all;
  return result;
}

const Integer &Tensor::at(const Point &point) const {
  int64_t index = 0;
  auto coordinate = point.end() - rank();
  for (int64_t size : staticShape()) {
    index = index * size + (size == 1 ? 0 : *coordinate);
    ++coordinate;
  }
  return elements->at(index);
}

Integers Tensor::integers() const {
  require(value, "a list of sizes or axes", boolsAndIntegers);
  if (elements)
    return *elements;
  std::optional<int64_t> count = smallCountOf(staticShape());
  if (!count)
    fail("a list of sizes or axes must have a fixed length of at most {}, got {}", mostElements,
         value);
  Graph &g = graph();
  Value list = g.cast(value, DType::Int64);
  Integers all;
  for (int64_t index = 0; index < *count; ++index)
    all.emplace_back(*context, rank() == 0 ? list : g.take(g.reshape(list, {*count}), index));
  if (ceiling && all.size() == 1)
    return {Integer(*context, g.assumeBound(all.front().value, ceiling->value))};
  return all;
}

Integer Tensor::integer() const {
  if (elements && elements->size() == 1)
    return elements->front();
  Tensor scalar(*context, graph().reshape(value, {}));
  scalar.ceiling = ceiling;
  return scalar.integers().front();
}

Tensor withFixedRank(const Tensor &x) {
  if (x.optionalAxes > 0)
    fail("the branches of an If give this value {} or {} axes, so it can only be broadcast with "
         "one that has at least {}",
         x.leastRank(), x.rank(), x.rank());
  return x;
}

Tensor tensorOf(Context &context, const Integer &scalar) {
  return Tensor(context, context.graph.cast(scalar.value, DType::Int64))
      .withElements([&](const Point &) { return scalar; });
}

Tensor tensorOf(Context &context, const Integers &vector) {
  Graph &g = context.graph;
  Values parts;
  for (const Integer &element : vector)
    parts.push_back(g.full({1}, element.value, DType::Int64));
  return Tensor(context, parts.empty() ? g.full({0}, 0, DType::Int64) : g.concat(parts))
      .withElements([&](const Point &point) { return vector[point[0]]; });
}

Tensor positions(Context &context, const Integer &count, int64_t axesAfter) {
  Graph &g = context.graph;
  Tensor all(context, g.arange(0, count.value));
  all.value = g.reshape(all.value, spliced(Values(axesAfter, 1), 0, 0, g.shape(all.value)));
  return all.shaped(all.value, spliced(Integers(axesAfter, 1), 0, 0, {count}));
}

} // namespace sluice::onnx
