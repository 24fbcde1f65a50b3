#include "dialects/graph/ops/Indexing.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/Scatter.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/Target.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;

/// Each row looks up its own terms, so the tensor is not copied first, and a chain of these fuses.
Tensor addToMaskedRows(Tensor whole, const Tensor &mask, const Tensor &terms, Value count,
                       Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type element = elementOf(whole);
  whole.shape.front() = lowering.equate(whole.shape.front(), mask.shape.front());
  lowering.equate(count, terms.shape.front());
  for (auto [size, own] : llvm::drop_begin(llvm::zip_equal(whole.shape, terms.shape)))
    size = lowering.equate(size, own);
  Tensor ends = prefixSums(convertAll(mask, builder.getI64Type(), lowering), 0, lowering);
  return lowering.generate(element, whole.shape, [&](ValueRange point) -> Value {
    Value isSet = lowering.load(mask, point.front(), elementOf(mask));
    Value row = arith::SubIOp::create(builder, loadIndex(ends, point.front(), lowering),
                                      lowering.sizes.constant(1));
    // The other rows all load the first, which stays in the cache.
    row = arith::SelectOp::create(builder, isSet, row, lowering.sizes.constant(0));
    Values from = point;
    from.front() = lowering.clamp(row, terms.shape.front());
    Value held = lowering.load(whole, point, element);
    return arith::SelectOp::create(
        builder, isSet, addElements(builder, held, lowering.load(terms, from, element)), held);
  });
}

void lowerMaskGrad(graph::BooleanMaskGradOp op, Lowering &lowering) {
  Tensor gradient = lowering.tensor(op.getGradient()), whole;
  Values maskShape = lowering.tensor(op.getMask()).shape;
  Type element = elementOf(gradient);
  if (op.getTarget()) {
    whole = lowering.tensor(op.getTarget());
    equateShapes(ArrayRef(whole.shape).take_front(maskShape.size()), maskShape, lowering);
  } else {
    Values shape = maskShape;
    llvm::append_range(shape, llvm::drop_begin(gradient.shape));
    whole = lowering.generate(element, shape,
                              [&](ValueRange) { return zeroOf(lowering.builder, element); });
  }
  Tensor ids = findNonzero(op.getMask(), lowering);
  // Shorter rows do not pay for numbering them.
  constexpr int64_t leastRowLength = 16;
  Value rowLength = rowLengthOf(gradient.shape, lowering.sizes);
  if (op.getTarget() && op.getResult() && maskShape.size() == 1 &&
      getConstantIntValue(rowLength).value_or(0) >= leastRowLength)
    return lowering.define(op.getResult(), addToMaskedRows(whole, lowering.tensor(op.getMask()),
                                                           gradient, ids.shape.front(), lowering));
  Target target(op, whole, 0, maskShape.size(), lowering);
  gradient = target.fit(gradient, ids);
  if (!op.getTarget())
    return target.write(ids, gradient);
  target.add(ids, [&](ValueRange point) { return lowering.load(gradient, point, element); });
}

/// Fails the step unless each size of the value is 1 or that of the shape's matching last axis.
void checkBroadcast(const Tensor &value, ValueRange shape, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  for (auto [own, size] : llvm::zip_equal(value.shape, shape.take_back(value.shape.size()))) {
    if (own == size || isOneInteger(own))
      continue;
    auto equals = [&](Value other) -> Value {
      return arith::CmpIOp::create(builder, CmpIPredicate::eq, own, other);
    };
    Value isFull = equals(size), isSingle = equals(lowering.sizes.constant(1));
    lowering.check(arith::OrIOp::create(builder, isFull, isSingle),
                   "cannot assign {value} values to {limit} places", own, size);
  }
}

Value loadBroadcast(const Tensor &value, ValueRange point, ValueRange shape, Lowering &lowering) {
  size_t rank = value.shape.size();
  Values from(point.take_back(rank));
  for (auto [index, own, size] : llvm::zip_equal(from, value.shape, shape.take_back(rank)))
    if (own != size)
      index = lowering.clamp(index, own);
  return lowering.load(value, from, elementOf(value));
}

void lowerMaskAssign(graph::BooleanMaskAssignOp op, Lowering &lowering) {
  Tensor whole = lowering.tensor(op.getTarget()), mask = lowering.tensor(op.getMask());
  Tensor value = lowering.asTensor(op.getValue());
  Type element = elementOf(whole);
  size_t first = graph::axisFromFront(op.getStartAxis(), whole.shape.size());
  size_t end = first + mask.shape.size();
  Values shape = whole.shape;
  for (auto [size, own] : llvm::zip(llvm::drop_begin(shape, first), mask.shape))
    size = lowering.equate(size, own);
  auto selected = [&](Values axes, Value middle) {
    axes.insert(axes.erase(axes.begin() + first, axes.begin() + end), middle);
    return axes;
  };

  size_t after = shape.size() - end;
  bool isSameEverywhere = value.shape.size() <= after || isOneInteger(value.shape.rbegin()[after]);
  if (op.getResult() && isSameEverywhere) {
    Values selection = selected(shape, lowering.sizes.constant(1));
    checkBroadcast(value, selection, lowering);
    auto elementAt = [&](ValueRange point) -> Value {
      Value isSet = lowering.load(mask, point.slice(first, end - first), elementOf(mask));
      Value given =
          loadBroadcast(value, selected(point, lowering.sizes.constant(0)), selection, lowering);
      return arith::SelectOp::create(lowering.builder, isSet, given,
                                     lowering.load(whole, point, element));
    };
    return lowering.define(op.getResult(), lowering.generate(element, shape, elementAt));
  }

  Tensor ids = findNonzero(op.getMask(), lowering);
  Values selection = selected(shape, ids.shape.front());
  checkBroadcast(value, selection, lowering);
  Tensor updates = value;
  if (value.shape != selection)
    updates = lowering.generate(element, selection, [&](ValueRange point) {
      return loadBroadcast(value, point, selection, lowering);
    });
  Target target(op, whole, first, end, lowering);
  updates = target.fit(updates, ids);
  target.write(ids, updates);
}

} // namespace

void addMaskedUpdateRules(Rules &rules) {
  rules.add(lowerMaskAssign);
  rules.add(lowerMaskGrad);
}

} // namespace sluice
