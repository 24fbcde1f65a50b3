#include "passes/lowering/Elements.h"
#include "passes/lowering/Rules.h"
#include "passes/lowering/Scalars.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Slices.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace sluice {
namespace {

void fill(Value result, ValueRange dynamicSizes, Value scalar, Lowering &lowering) {
  Values shape = shapeOf(cast<ShapedType>(result.getType()).getShape(), dynamicSizes, lowering);
  Tensor tensor = lowering.generate(scalar.getType(), shape, [&](ValueRange) { return scalar; });
  tensor.fill = scalar;
  lowering.define(result, tensor);
}

void fillWithZeros(Value result, ValueRange dynamicSizes, Lowering &lowering) {
  fill(result, dynamicSizes, zeroOf(lowering.builder, getElementTypeOrSelf(result)), lowering);
}

void lowerConstant(arith::ConstantOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  auto elements = cast<DenseElementsAttr>(op.getValue());
  if (elements.empty())
    return fillWithZeros(op, {}, lowering);
  if (elements.isSplat())
    return fill(op, {},
                constantOf(builder, elements.getSplatValue<Attribute>(), elements.getElementType()),
                lowering);
  auto type = stream::BufferType::get(storageTypeOf(elements.getElementType()), lowering.place);
  lowering.define(op, Tensor{stream::ConstantOp::create(builder, type, elements),
                             shapeOf(elements.getType().getShape(), {}, lowering)});
}

/// Zeros, so that a program that reads one still gives the same result on every run.
void lowerEmpty(tensor::EmptyOp op, Lowering &lowering) {
  fillWithZeros(op, op.getDynamicSizes(), lowering);
}

void lowerSplat(tensor::SplatOp op, Lowering &lowering) {
  fill(op, op.getDynamicSizes(), lowering.scalars.lookup(op.getInput()), lowering);
}

void lowerGenerate(tensor::GenerateOp op, Lowering &lowering) {
  Values shape = shapeOf(op.getType().getShape(), op.getDynamicExtents(), lowering);
  auto elementAt = [&](ValueRange point) {
    return inlineBody(op.getBody().front(), point, {}, lowering).front();
  };
  lowering.define(op, lowering.generate(op.getType().getElementType(), shape, elementAt));
}

void lowerFromElements(tensor::FromElementsOp op, Lowering &lowering) {
  Type element = op.getType().getElementType();
  Values shape = shapeOf(op.getType().getShape(), {}, lowering);
  Values scalars = llvm::map_to_vector(
      op.getElements(), [&](Value scalar) { return lowering.scalars.lookup(scalar); });
  auto elementAt = [&](ValueRange point) {
    return choose(lowering.builder, offsetOf(lowering.builder, point, shape), scalars, element);
  };
  lowering.define(op, lowering.generate(element, shape, elementAt));
}

void lowerCast(tensor::CastOp op, Lowering &lowering) {
  lowering.define(op, lowering.tensor(op.getSource()));
}

Value productOf(ArrayRef<int64_t> axes, ValueRange shape, Sizes &sizes) {
  return sizes.product(shape.slice(axes.front(), axes.size()));
}

/// A reshape to or from rank 0 has no groups of axes to compare.
void requireOneElement(ValueRange shape, Lowering &lowering) {
  for (Value size : shape)
    lowering.equate(lowering.sizes.constant(1), size);
}

void lowerCollapse(tensor::CollapseShapeOp op, Lowering &lowering) {
  Tensor source = lowering.tensor(op.getSrc());
  Values shape;
  for (const ReassociationIndices &axes : op.getReassociationIndices())
    shape.push_back(productOf(axes, source.shape, lowering.sizes));
  if (shape.empty())
    requireOneElement(source.shape, lowering);
  lowering.define(op, Tensor{source.buffer, shape, source.indexBound});
}

void lowerExpand(tensor::ExpandShapeOp op, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Tensor source = lowering.tensor(op.getSrc());
  Values shape = shapeOf(op.getStaticOutputShape(), op.getOutputShape(), lowering);
  for (auto [axes, size] : llvm::zip_equal(op.getReassociationIndices(), source.shape))
    lowering.equate(productOf(axes, shape, sizes), size);
  if (source.shape.empty())
    requireOneElement(shape, lowering);
  lowering.define(op, reshape(source, shape, lowering));
}

/// An element of a vector of sizes. One that the graph put there itself keeps its bound.
Value sizeAt(Value vector, int64_t axis, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  if (DenseIntElementsAttr numbers; matchPattern(vector, m_Constant(&numbers)))
    return lowering.sizes.constant(numbers.getValues<APInt>()[axis].getSExtValue());
  if (auto elements = vector.getDefiningOp<tensor::FromElementsOp>()) {
    Value element = elements.getElements()[axis];
    if (APInt number; matchPattern(element, m_ConstantInt(&number)))
      return lowering.sizes.constant(number.getSExtValue());
    if (auto word = element.getDefiningOp<arith::IndexCastOp>();
        word && word.getType().isInteger(64))
      element = word.getIn();
    if (element.getType().isIndex())
      return lowering.scalars.lookup(element);
  }
  Value size =
      lowering.load(lowering.tensor(vector), lowering.sizes.constant(axis), builder.getIndexType());
  // Kernels in any place may use it, and only a lone word is brought to them.
  return lowering.isSpread ? lowering.load(lowering.hold(size), {}, size.getType()) : size;
}

void lowerReshape(tensor::ReshapeOp op, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Tensor source = lowering.tensor(op.getSource());
  auto type = cast<RankedTensorType>(op.getType());
  Value count = sizes.product(source.shape);
  Values shape, fixed;
  for (int64_t size : type.getShape())
    if (ShapedType::isStatic(size))
      fixed.push_back(sizes.constant(size));
  for (auto [axis, declared] : llvm::enumerate(type.getShape())) {
    Value size = sizeAt(op.getShape(), axis, lowering), others = sizes.product(fixed), known;
    if (ShapedType::isStatic(declared))
      known = sizes.constant(declared);
    else if (!sizes.capacity(size) && type.getNumDynamicDims() == 1 && !isZeroInteger(others))
      known = sizes.div(count, others);
    if (known)
      lowering.equate(known, size);
    shape.push_back(known ? known : lowering.toSize(size));
  }
  lowering.equate(sizes.product(shape), count);
  lowering.define(op, reshape(source, shape, lowering));
}

} // namespace

void addTensorRules(Rules &rules) {
  rules.add(lowerCast);
  rules.add(lowerCollapse);
  rules.add(lowerConstant);
  rules.add(lowerEmpty);
  rules.add(lowerExpand);
  rules.add(lowerFromElements);
  rules.add(lowerGenerate);
  rules.add(lowerReshape);
  rules.add(lowerSplat);
  addSliceRules(rules);
}

} // namespace sluice
