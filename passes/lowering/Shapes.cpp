#include "passes/lowering/Shapes.h"

#include "dialects/graph/Graph.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

/// Whether the source's buffer has room for the shape, even if sizes are 0 or fail their checks.
bool canServeAs(Values source, Values shape, Sizes &sizes) {
  llvm::erase_if(source, isOneInteger);
  llvm::erase_if(shape, isOneInteger);
  while (!source.empty() && !shape.empty() && source.back() == shape.back()) {
    source.pop_back();
    shape.pop_back();
  }
  Value count = sizes.product(shape);
  return count == sizes.product(source) &&
         (shape.size() <= 1 || getConstantIntValue(count).value_or(0) > 0);
}

} // namespace

Values withRows(Value rows, Values shape) {
  shape.front() = rows;
  return shape;
}

Value rowLengthOf(ValueRange shape, Sizes &sizes) { return sizes.product(shape.drop_front()); }

void equateShapes(ValueRange left, ValueRange right, Lowering &lowering) {
  for (auto [leftSize, rightSize] : llvm::zip_equal(left, right))
    lowering.equate(leftSize, rightSize);
}

Value toSizeAtMost(Value scalar, Value limit, const Twine &message, Lowering &lowering,
                   StringRef name) {
  Sizes &sizes = lowering.sizes;
  lowering.requireAtLeast(scalar, sizes.constant(0), name + " must not be negative, got {value}");
  Value size = sizes.atLeast(scalar, 0);
  if (!lowering.requireAtLeast(limit, scalar, message))
    size = sizes.min(size, limit);
  return sizes.capacity(size) ? size : lowering.countIn(lowering.hold(size).buffer, limit);
}

Value resultSize(Value result, unsigned axis, Value operand, StringRef name, Lowering &lowering) {
  return operand ? lowering.toSize(lowering.scalars.lookup(operand), name)
                 : lowering.sizes.constant(graph::denseTypeOf(result.getType()).getDimSize(axis));
}

Values shapeOf(ArrayRef<int64_t> declared, ValueRange dynamicSizes, Lowering &lowering) {
  Values shape;
  auto next = dynamicSizes.begin();
  for (int64_t size : declared)
    shape.push_back(lowering.toSize(ShapedType::isStatic(size) ? lowering.sizes.constant(size)
                                                               : lowering.scalars.lookup(*next++)));
  return shape;
}

Tensor reshape(const Tensor &source, ValueRange shape, Lowering &lowering) {
  if (canServeAs(source.shape, shape, lowering.sizes))
    return {source.buffer, shape, source.indexBound};
  Tensor flat{source.buffer, {lowering.sizes.product(source.shape)}};
  Tensor result = lowering.generate(elementOf(source), shape, [&](ValueRange point) {
    Value offset = lowering.clamp(offsetOf(lowering.builder, point, shape), flat.shape.front());
    return lowering.load(flat, offset, elementOf(source));
  });
  result.indexBound = source.indexBound;
  return result;
}

Tensor crop(const Tensor &source, ValueRange shape, Lowering &lowering) {
  if (llvm::equal(source.shape, shape))
    return source;
  // A nest is better fused into this one, which spares its larger buffer. And a copy of a buffer in
  // another place stands for all of it.
  if (llvm::equal(llvm::drop_begin(source.shape), shape.drop_front()) && !lowering.isSpread &&
      llvm::none_of(source.buffer.getUsers(), llvm::IsaPred<stream::StoreOp>))
    return {source.buffer, shape, source.indexBound};
  Tensor result = lowering.generate(elementOf(source), shape, [&](ValueRange point) {
    return lowering.load(source, point, elementOf(source));
  });
  result.indexBound = source.indexBound;
  return result;
}

} // namespace sluice
