#include "passes/lowering/Scalars.h"

#include "dialects/graph/ops/Conversion.h"
#include "passes/lowering/Elements.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace sluice {
namespace {

Value lowerExtract(tensor::ExtractOp op, ValueRange indices, Lowering &lowering) {
  Tensor source = lowering.tensor(op.getTensor());
  Values point;
  for (auto [index, size] : llvm::zip_equal(indices, source.shape))
    point.push_back(lowering.checkedIndex(index, size));
  return lowering.load(source, point, op.getType());
}

Value lowerDim(tensor::DimOp op, Value axis, Lowering &lowering) {
  Values shape = lowering.tensor(op.getSource()).shape;
  axis = lowering.checkedIndex(axis, lowering.sizes.constant(shape.size()));
  if (std::optional<int64_t> known = getConstantIntValue(axis))
    return shape[*known];
  return choose(lowering.builder, axis, shape, op.getType());
}

/// The ops that a kernel cannot run as they are, given their scalar operands. Null for any other.
Value expand(Operation *op, ValueRange scalars, Lowering &lowering) {
  if (auto convert = dyn_cast<graph::ConvertOp>(op))
    return convertElement(lowering.builder, scalars.front(), convert.getType());
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return lowerExtract(extract, scalars, lowering);
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return lowerDim(dim, scalars.front(), lowering);
  return {};
}

/// Null unless the op is arithmetic on sizes that the host can do too.
Value lowerSizeArithmetic(Operation *op, ValueRange operands, Sizes &sizes) {
  if (auto constant = dyn_cast<arith::ConstantIndexOp>(op))
    return sizes.constant(constant.value());
  if (operands.size() != 2 || !sizes.isSize(operands[0]) || !sizes.isSize(operands[1]))
    return {};
  Value left = operands[0], right = operands[1];
  if (std::optional<SizeOp> kind = sizeOpOf(op)) {
    // The graph's own constants wrap, like any integers.
    std::optional<int64_t> first = getConstantIntValue(left), second = getConstantIntValue(right);
    return first && second ? sizes.constant(evaluate(*kind, *first, *second).number)
                           : sizes.apply(*kind, left, right);
  }
  if (!sizes.isNonNegative(left) || !sizes.isNonNegative(right))
    return {};
  return TypeSwitch<Operation *, Value>(op)
      .Case<arith::DivUIOp, arith::FloorDivSIOp>([&](auto) { return sizes.div(left, right); })
      .Case<arith::CeilDivUIOp, arith::CeilDivSIOp>(
          [&](auto) { return sizes.ceilDiv(left, right); })
      .Case<arith::RemUIOp, arith::RemSIOp>([&](auto) {
        // The factor makes the remainder by 0 come out as 0, as it does in kernels.
        Value rest = sizes.sub(left, sizes.mul(sizes.div(left, right), right));
        return sizes.mul(sizes.atLeast(rest, 0), sizes.min(right, sizes.constant(1)));
      })
      .Case([&](arith::MinUIOp) { return sizes.min(left, right); })
      .Case([&](arith::MaxUIOp) { return sizes.max(left, right); })
      .Default(Value());
}

/// A step of 0, or one that wraps past the end, would never end the loop. So it counts its rounds.
void countRounds(scf::ForOp loop, Lowering &lowering) {
  using enum arith::CmpIPredicate;
  Emitter &builder = lowering.builder;
  Value first = loop.getLowerBound(), end = loop.getUpperBound(), step = loop.getStep();
  Value zero = indexConstant(builder, 0), one = indexConstant(builder, 1);
  auto widen = [&](Value number) -> Value {
    return number.getType().isIndex()
               ? number
               : arith::IndexCastUIOp::create(builder, zero.getType(), number);
  };
  Value isPositive = checkStep(step, loop.getUnsignedCmp(), lowering);
  Value enters = arith::CmpIOp::create(builder, loop.getUnsignedCmp() ? ult : slt, first, end);
  Value span =
      arith::SubIOp::create(builder, widen(arith::SubIOp::create(builder, end, first)), one);
  Value rounds =
      arith::AddIOp::create(builder, arith::DivUIOp::create(builder, span, widen(step)), one);
  loop.setUpperBound(arith::SelectOp::create(
      builder, arith::AndIOp::create(builder, isPositive, enters), rounds, zero));
  loop.setLowerBound(zero);
  loop.setStep(one);
  loop.setUnsignedCmp(false);

  Value round = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(round.getUses()));
  round.setType(zero.getType());
  builder.setInsertionPointToStart(loop.getBody());
  if (round.getType() != step.getType())
    round = arith::IndexCastOp::create(builder, step.getType(), round);
  Value index = arith::AddIOp::create(builder, first, arith::MulIOp::create(builder, round, step));
  for (OpOperand *use : uses)
    use->set(index);
}

} // namespace

Value checkStep(Value step, bool isUnsigned, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  if (getConstantIntValue(step).value_or(0) > 0)
    return arith::ConstantIntOp::create(builder, 1, 1);
  auto predicate = isUnsigned ? arith::CmpIPredicate::ugt : arith::CmpIPredicate::sgt;
  Value isPositive =
      arith::CmpIOp::create(builder, predicate, step, zeroOf(builder, step.getType()));
  Value number = step.getType().isIndex()
                     ? step
                     : arith::IndexCastOp::create(builder, builder.getIndexType(), step);
  lowering.check(isPositive, "the step must be positive, got {value}", number, number);
  return isPositive;
}

Value choose(Emitter &builder, Value position, ValueRange choices, Type type) {
  Value chosen = zeroOf(builder, type);
  for (auto [index, choice] : llvm::enumerate(choices)) {
    Value here = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, position,
                                       indexConstant(builder, index));
    chosen = arith::SelectOp::create(builder, here, choice, chosen);
  }
  return chosen;
}

bool isScalarOp(Operation *op) {
  if (isa<tensor::ExtractOp, tensor::DimOp>(op))
    return true;
  bool isArithmetic =
      isa_and_present<arith::ArithDialect, complex::ComplexDialect, math::MathDialect>(
          op->getDialect());
  return (isArithmetic || isa<graph::ConvertOp>(op)) &&
         llvm::all_of(op->getOperandTypes(), isScalar) &&
         llvm::all_of(op->getResultTypes(), isScalar);
}

void lowerScalarOp(Operation *op, Lowering &lowering) {
  Values scalars;
  for (Value operand : op->getOperands())
    if (!isa<TensorType>(operand.getType()))
      scalars.push_back(lowering.scalars.lookup(operand));
  Value result = expand(op, scalars, lowering);
  // Kernels in any place may use the element, and only a lone word is brought to them.
  if (lowering.isSpread && isa<tensor::ExtractOp>(op))
    result = lowering.load(lowering.hold(result), {}, result.getType());
  if (!result)
    result = lowerSizeArithmetic(op, scalars, lowering.sizes);
  if (result)
    lowering.scalars.map(op->getResult(0), result);
  else
    lowering.builder.clone(*op, lowering.scalars);
}

Values inlineBody(Block &body, ValueRange arguments, ValueRange loops, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  IRMapping &mapping = lowering.scalars;
  mapping.map(body.getArguments(), arguments);
  auto lowerClone = [&](Operation *op) -> Value {
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      return loops[index.getDim()];
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(op);
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && !isOneInteger(loop.getStep()))
      countRounds(loop, lowering);
    bool readsTensor = isa<tensor::ExtractOp, tensor::DimOp>(op);
    return expand(op, op->getOperands().drop_front(readsTensor ? 1 : 0), lowering);
  };
  for (Operation &original : body.without_terminator()) {
    Operation *root = builder.clone(original, mapping);
    root->walk([&](Operation *op) {
      Value lowered = lowerClone(op);
      if (!lowered)
        return;
      if (op == root)
        mapping.map(original.getResult(0), lowered);
      op->getResult(0).replaceAllUsesWith(lowered);
      op->erase();
    });
  }
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value yielded) { return mapping.lookup(yielded); });
}

} // namespace sluice
