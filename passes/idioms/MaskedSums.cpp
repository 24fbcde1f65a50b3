#include "dialects/graph/ops/Conversion.h"
#include "passes/idioms/Matching.h"
#include "passes/idioms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>

using namespace mlir;

namespace sluice::idioms {
namespace {

/// The scalar that each element of the tensor is, if an op without broadcasts makes it. Else null.
Value elementOf(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op || op->getNumResults() != 1 ||
      !llvm::all_of(op.getIndexingMapsArray(), std::mem_fn(&AffineMap::isIdentity)))
    return {};
  return op.getBody()->getTerminator()->getOperand(0);
}

/// The operand of `tensor`'s op of which `scalar` is an element, or null.
Value operandBehind(Value scalar, Value tensor) {
  auto element = dyn_cast_if_present<BlockArgument>(scalar);
  Operation *op = tensor.getDefiningOp();
  return element && element.getOwner()->getParentOp() == op ? op->getOperand(element.getArgNumber())
                                                            : Value();
}

/// Floats of 16 bits are added as f32, whether or not that is spelled out.
Value beforeConversion(Value scalar) {
  auto conversion = scalar.getDefiningOp<graph::ConvertOp>();
  return conversion ? conversion->getOperand(0) : scalar;
}

/// The two tensors of its own element type that a tensor is the sum of.
std::optional<std::array<Value, 2>> asSum(Value tensor) {
  while (Value copied = operandBehind(elementOf(tensor), tensor))
    tensor = copied;
  Value element = elementOf(tensor);
  auto sum = element ? beforeConversion(element).getDefiningOp<arith::AddFOp>() : nullptr;
  if (!sum || (sum.getType() != element.getType() &&
               !(sum.getType().isF32() && element.getType().getIntOrFloatBitWidth() == 16)))
    return {};
  std::array<Value, 2> terms;
  for (auto [term, scalar] : llvm::zip_equal(terms, sum->getOperands())) {
    term = operandBehind(beforeConversion(scalar), tensor);
    if (!term || !typeOf(term) || typeOf(term).getElementType() != element.getType())
      return {};
  }
  return terms;
}

} // namespace

void addByMask(graph::BooleanMaskAssignOp op) {
  if (!op.getResult() || op.getStartAxis() != 0 ||
      !isa<FloatType>(typeOf(op.getTarget()).getElementType()))
    return;
  std::optional terms = asSum(op.getValue());
  auto isOld = [&](Value term) {
    auto selection = term.getDefiningOp<graph::BooleanMaskOp>();
    return selection && selection->getOperand(0) == op.getTarget() &&
           selection.getMask() == op.getMask();
  };
  if (!terms || llvm::none_of(*terms, isOld))
    return;
  Value old = (*terms)[isOld(terms->front()) ? 0 : 1];
  GraphBuilder builder(op);
  Value change = builder.castTo(old.getType(), (*terms)[isOld(terms->front()) ? 1 : 0]);
  op->replaceAllUsesWith(graph::BooleanMaskGradOp::create(builder, op.getResult().getType(), change,
                                                          op.getMask(), op.getTarget()));
  op.erase();
}

} // namespace sluice::idioms
