#include "compiler/codegen/HostReductions.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace sluice::codegen {

HostReduction::HostReduction(Emitter &builder, Region &region)
    : builder(builder), region(region), type(region.getArgument(0).getType()) {
  Operation &op = region.front().front();
  bool isMaximum = isa<arith::MaximumFOp, arith::MaxNumFOp>(op);
  if ((isMaximum || isa<arith::MinimumFOp, arith::MinNumFOp>(op)) &&
      llvm::hasNItems(region.front(), 2) && (type.isF32() || type.isF64()))
    extreme = {isMaximum, isa<arith::MaximumFOp, arith::MinimumFOp>(op)};
}

Value HostReduction::integer(const APInt &value) const {
  return arith::ConstantOp::create(
      builder, builder.getIntegerAttr(builder.getIntegerType(value.getBitWidth()), value));
}

/// Orders the bits of floats as signed integers, and undoes that.
Value HostReduction::flipIfNegative(Value bits) const {
  unsigned width = type.getIntOrFloatBitWidth();
  Value sign = arith::ShRSIOp::create(builder, bits, integer(APInt(width, width - 1)));
  return arith::XOrIOp::create(builder, bits,
                               arith::ShRUIOp::create(builder, sign, integer(APInt(width, 1))));
}

Value HostReduction::totalOf(Value term) const {
  if (!extreme)
    return term;
  unsigned width = type.getIntOrFloatBitWidth();
  // Both ends of the integers stand for NaNs: one that always wins, and one that never does.
  Value nan = integer(extreme->isMaximum == extreme->keepsNan ? APInt::getSignedMaxValue(width)
                                                              : APInt::getSignedMinValue(width));
  Value isNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, term, term);
  Value key = flipIfNegative(arith::BitcastOp::create(builder, nan.getType(), term));
  return arith::SelectOp::create(builder, isNan, nan, key);
}

Value HostReduction::resultOf(Value total) const {
  return extreme ? arith::BitcastOp::create(builder, type, flipIfNegative(total)) : total;
}

Value HostReduction::combine(Value left, Value right, bool inAnyOrder) const {
  if (extreme && extreme->isMaximum)
    return arith::MaxSIOp::create(builder, left, right);
  if (extreme)
    return arith::MinSIOp::create(builder, left, right);
  Value total = applyReduction(builder, region, left, right);
  if (auto flags = total.getDefiningOp<arith::ArithFastMathInterface>(); flags && inAnyOrder)
    flags->setAttr(
        flags.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(builder.getContext(), arith::FastMathFlags::reassoc));
  return total;
}

Value allocateOnStack(func::FuncOp function, Type element, int64_t count) {
  Emitter start = Emitter::atBlockBegin(function.getLoc(), &function.front());
  return LLVM::AllocaOp::create(start, start.getType<LLVM::LLVMPointerType>(), element,
                                arith::ConstantIntOp::create(start, count, 64), /*alignment=*/32);
}

} // namespace sluice::codegen
