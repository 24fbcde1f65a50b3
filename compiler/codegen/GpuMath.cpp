#include "compiler/codegen/GpuMath.h"

#include "compiler/codegen/KernelSource.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>

#include <numbers>

using namespace mlir;

namespace sluice::codegen {
namespace {

/// libdevice spends three more instructions on results that are subnormal.
void approximateExp(math::ExpOp op) {
  if (!op.getType().isF32() || !bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
    return;
  Emitter builder(op.getLoc(), op);
  Value scale = arith::ConstantOp::create(builder, builder.getF32FloatAttr(std::numbers::log2e));
  Value exponent = arith::MulFOp::create(builder, op.getOperand(), scale);
  replace(op, LLVM::CallIntrinsicOp::create(builder, op.getType(),
                                            builder.getStringAttr("llvm.nvvm.ex2.approx.ftz"),
                                            ValueRange(exponent))
                  .getResult(0));
}

/// Two bf16 share a register, and a shift or a mask makes an f32 of either.
void widenInPlace(arith::ExtFOp op) {
  auto element = op.getIn().getDefiningOp<LLVM::ExtractElementOp>();
  if (!element || !element.getType().isBF16() || !op.getType().isF32())
    return;
  Emitter builder(op.getLoc(), op);
  auto word = [&](int64_t number) { return arith::ConstantIntOp::create(builder, number, 32); };
  int64_t lane = *getConstantIntValue(element.getPosition());
  auto pairs =
      VectorType::get(element.getVector().getType().getNumElements() / 2, builder.getI32Type());
  Value pair = LLVM::ExtractElementOp::create(
      builder, LLVM::BitcastOp::create(builder, pairs, element.getVector()), word(lane / 2));
  Value bits = lane % 2 == 0 ? Value(arith::ShLIOp::create(builder, pair, word(16)))
                             : arith::AndIOp::create(builder, pair, word(-0x10000));
  replace(op, arith::BitcastOp::create(builder, op.getType(), bits));
}

} // namespace

void shortenGpuMath(func::FuncOp function) {
  function.walk(approximateExp);
  function.walk(widenInPlace);
}

} // namespace sluice::codegen
