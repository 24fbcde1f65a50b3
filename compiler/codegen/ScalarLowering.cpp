#include "compiler/codegen/ScalarLowering.h"

#include "compiler/codegen/KernelSource.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

unsigned widthOf(Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }

Value integer(Emitter &builder, Type type, int64_t number) {
  APInt value(widthOf(type), number, /*isSigned=*/true, /*implicitTrunc=*/true);
  return arith::ConstantOp::create(builder, builder.getIntegerAttr(type, value));
}

void guardShift(Operation *op) {
  Emitter builder(op->getLoc(), op);
  Value shifted = op->getOperand(0), amount = op->getOperand(1);
  Value longest = integer(builder, amount.getType(), widthOf(amount.getType()) - 1);
  op->setOperand(1, arith::MinUIOp::create(builder, amount, longest));
  if (isa<arith::ShRSIOp>(op))
    return;
  Value isLong = arith::CmpIOp::create(builder, arith::CmpIPredicate::ugt, amount, longest);
  op->setOperand(
      0, arith::SelectOp::create(builder, isLong, integer(builder, amount.getType(), 0), shifted));
}

void saturate(Operation *op) {
  Emitter builder(op->getLoc(), op);
  StringRef name = isa<arith::FPToSIOp>(op) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
  op->replaceAllUsesWith(LLVM::CallIntrinsicOp::create(
      builder, op->getResult(0).getType(), builder.getStringAttr(name), op->getOperands()));
  op->erase();
}

void guardDivision(Operation *op, bool isSigned, bool isRemainder) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  if (getConstantIntValue(divisor).value_or(0) > 0)
    return;
  Emitter builder(op->getLoc(), op);
  auto constant = [&](int64_t number) { return integer(builder, divisor.getType(), number); };
  Value isSpecial = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, divisor, constant(0));
  if (isSigned)
    isSpecial = arith::OrIOp::create(
        builder, isSpecial,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, divisor, constant(-1)));
  op->setOperand(1, arith::SelectOp::create(builder, isSpecial, constant(1), divisor));
  // Multiplying by 0 or -1 gives the quotient, and the remainder by 1 is 0 already.
  if (!isRemainder)
    op->setOperand(0, arith::SelectOp::create(builder, isSpecial,
                                              arith::MulIOp::create(builder, dividend, divisor),
                                              dividend));
}

/// Null for an op that needs no expanding.
Value expandMathOp(Operation *op) {
  Emitter builder(op->getLoc(), op);
  if (auto clamp = dyn_cast<math::ClampFOp>(op))
    return arith::MaximumFOp::create(
        builder, arith::MinimumFOp::create(builder, clamp.getValue(), clamp.getMax()),
        clamp.getMin());
  // libdevice's is approximate, and so would differ from the host's.
  if (isa<math::SqrtOp>(op))
    return LLVM::SqrtOp::create(builder, op->getOperand(0));
  if (isa<math::IsInfOp, math::IsNormalOp>(op))
    return LLVM::IsFPClass::create(builder, builder.getI1Type(), op->getOperand(0),
                                   isa<math::IsInfOp>(op) ? llvm::fcInf : llvm::fcNormal);
  return {};
}

void expandOffset(stream::OffsetOp op) {
  Emitter builder(op.getLoc(), op);
  Value offset = op.getIndices().front();
  for (auto [index, size] : llvm::drop_begin(llvm::zip_equal(op.getIndices(), op.getShape())))
    offset = arith::AddIOp::create(builder, arith::MulIOp::create(builder, offset, size), index);
  op.replaceAllUsesWith(offset);
  op.erase();
}

void expandCoordinates(stream::CoordinatesOp op) {
  Emitter builder(op.getLoc(), op);
  Values point(op.getShape().size());
  Value rest = op.getOffset();
  for (size_t axis = point.size() - 1; axis > 0; --axis) {
    // An empty axis is still indexed at 0 when a failed check has been clamped.
    Value size = arith::MaxSIOp::create(builder, op.getShape()[axis], indexConstant(builder, 1));
    point[axis] = arith::RemUIOp::create(builder, rest, size);
    rest = arith::DivUIOp::create(builder, rest, size);
  }
  point.front() = rest;
  op->replaceAllUsesWith(point);
  op.erase();
}

} // namespace

void defineAllResults(func::FuncOp function) {
  function.walk([](Operation *op) {
    bool isSigned =
        isa<arith::DivSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp, arith::RemSIOp>(op);
    if (isSigned || isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp>(op))
      guardDivision(op, isSigned, isa<arith::RemSIOp, arith::RemUIOp>(op));
    else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
      guardShift(op);
    else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      saturate(op);
  });
}

void expandMath(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (Value expanded = expandMathOp(op))
      replace(op, expanded);
  });
}

void expandAddresses(func::FuncOp function) {
  function.walk(expandOffset);
  function.walk(expandCoordinates);
}

} // namespace sluice::codegen
