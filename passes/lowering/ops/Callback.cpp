#include "dialects/graph/ops/Callback.h"

#include "passes/lowering/Rules.h"
#include "passes/lowering/Shapes.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

void lowerCallback(graph::CallbackOp op, Lowering &lowering) {
  SmallVector<Tensor> reads, writes;
  for (Value input : op.getInputs())
    reads.push_back(lowering.asTensor(input));
  ValueRange sizes = op.getSizes();
  for (Type type : op.getResultTypes()) {
    RankedTensorType dense = graph::denseTypeOf(type);
    writes.push_back(
        lowering.allocate(dense.getElementType(), shapeOf(dense.getShape(), sizes, lowering)));
    sizes = sizes.drop_front(dense.getNumDynamicDims());
  }
  lowering.callBack(op.getCallee(), reads, writes);
  for (auto [result, tensor] : llvm::zip_equal(op.getResults(), writes))
    lowering.bind(result, tensor);
}

/// Keeps the runtime from taking a part of the text for a field.
std::string withoutFields(StringRef message) {
  std::string plain;
  for (; !message.empty(); message = message.drop_front()) {
    plain += message.front();
    if (message.starts_with("{value}") || message.starts_with("{limit}") ||
        message.starts_with("{real}"))
      plain += ' ';
  }
  return plain;
}

/// The size that an i64 is made of. Any other value is given back.
Value sizeBehind(Value number, Sizes &sizes) {
  if (!number.getType().isSignlessInteger(64))
    return number;
  if (std::optional<int64_t> known = getConstantIntValue(number))
    return sizes.constant(*known);
  auto cast = number.getDefiningOp<arith::IndexCastOp>();
  return cast ? cast.getIn() : number;
}

/// False, with nothing done, unless it compares sizes that the host knows.
bool requireOfSizes(arith::CmpIOp comparison, StringRef message, Lowering &lowering) {
  using enum arith::CmpIPredicate;
  Sizes &sizes = lowering.sizes;
  Value left = sizeBehind(comparison.getLhs(), sizes),
        right = sizeBehind(comparison.getRhs(), sizes);
  arith::CmpIPredicate order = comparison.getPredicate();
  if (!sizes.isOnHost(left) || !sizes.isOnHost(right) ||
      !llvm::is_contained({eq, slt, sle, sgt, sge}, order))
    return false;
  Value gap = sizes.constant(order == slt || order == sgt ? 1 : 0);
  if (order != slt && order != sle)
    lowering.requireAtLeast(left, sizes.add(right, gap), message);
  if (order != sgt && order != sge)
    lowering.requireAtLeast(right, sizes.add(left, gap), message);
  return true;
}

void lowerCheck(graph::CheckOp op, Lowering &lowering) {
  Value condition = lowering.scalars.lookup(op.getCondition()), zero = lowering.sizes.constant(0);
  std::string message = withoutFields(op.getMessage());
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || !requireOfSizes(comparison, message, lowering))
    lowering.check(condition, message, zero, zero);
}

} // namespace

void addCallbackRules(Rules &rules) {
  rules.add(lowerCallback);
  rules.add(lowerCheck);
}

} // namespace sluice
