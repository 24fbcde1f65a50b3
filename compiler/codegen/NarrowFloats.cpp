#include "compiler/codegen/NarrowFloats.h"

#include "compiler/codegen/KernelSource.h"
#include "passes/kernels/PlainIntegers.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Math/IR/Math.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

bool isNarrow(Type type) { return type.isF16() || type.isBF16(); }

/// Emits the code that goes before one op. Each helper takes a value, or a number that it gives the
/// type of the first operand.
class Conversions {
public:
  explicit Conversions(Operation *op)
      : builder(op->getLoc(), op), f32(builder.getF32Type()), i16(builder.getIntegerType(16)),
        i32(builder.getI32Type()) {}

  /// An f32 that rounds to bf16 as the integer itself does.
  Value integerToFloat(Operation *conversion) {
    Value number = conversion->getOperand(0);
    bool isSigned = isa<arith::SIToFPOp>(conversion);
    if (number.getType().isInteger(64)) {
      // The bits that f64 has no room for only matter as a whole.
      Value low = apply<arith::AndIOp>(number, 0x7ff);
      Value odd = apply<arith::AndIOp>(
          apply<arith::OrIOp>(number, apply<arith::AddIOp>(low, 0x7ff)), ~int64_t{0x7ff});
      Value magnitude = isSigned ? math::AbsIOp::create(builder, number) : number;
      number = select(isBelow(magnitude, int64_t{1} << 53), number, odd);
    }
    Type f64 = builder.getF64Type();
    return asFloat(
        roundToOdd(isSigned ? to<arith::SIToFPOp>(f64, number) : to<arith::UIToFPOp>(f64, number)));
  }

  Value widen(Value narrow) {
    Value bits = to<arith::ExtUIOp>(i32, to<arith::BitcastOp>(i16, narrow));
    if (narrow.getType().isBF16())
      return asFloat(apply<arith::ShLIOp>(bits, 16));
    Value magnitude = apply<arith::AndIOp>(bits, 0x7fff);
    Value shifted = apply<arith::ShLIOp>(magnitude, 13);
    Value subnormal =
        asBits(apply<arith::MulFOp>(to<arith::SIToFPOp>(f32, magnitude), real(0x1p-24F)));
    Value finite =
        select(isBelow(magnitude, 0x400), subnormal, apply<arith::AddIOp>(shifted, halfRebias));
    Value wide = select(isBelow(magnitude, halfInfinity), finite,
                        apply<arith::OrIOp>(shifted, floatInfinity));
    Value sign = apply<arith::ShLIOp>(apply<arith::AndIOp>(bits, 0x8000), 16);
    return asFloat(apply<arith::OrIOp>(wide, sign));
  }

  Value narrow(Value wide, Type type) {
    Value bits = wide.getType().isF64() ? roundToOdd(wide) : asBits(wide);
    Value magnitude = apply<arith::AndIOp>(bits, 0x7fff'ffff);
    Value rounded = type.isBF16() ? shiftToNearestEven(magnitude, 16) : roundToHalf(magnitude);
    Value nan = constant(i32, type.isBF16() ? 0x7fc0 : 0x7e00);
    Value sign = apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, 16), 0x8000);
    Value result =
        apply<arith::OrIOp>(select(isBelow(magnitude, floatInfinity + 1), rounded, nan), sign);
    return to<arith::BitcastOp>(type, to<arith::TruncIOp>(i16, result));
  }

  /// f16 has subnormal values that are normal in f32.
  Value isNormalHalf(Value half) {
    Value exponent = apply<arith::AndIOp>(to<arith::BitcastOp>(i16, half), halfInfinity);
    return isBelow(apply<arith::SubIOp>(exponent, 0x400), halfInfinity - 0x400);
  }

  /// On the bits, since a GPU's conversions drop the sign of a NaN.
  Value changeSign(Operation *op) {
    Value bits = to<arith::BitcastOp>(i16, op->getOperand(0));
    bits = isa<arith::NegFOp>(op) ? apply<arith::XOrIOp>(bits, INT16_MIN)
                                  : apply<arith::AndIOp>(bits, INT16_MAX);
    if (auto copy = dyn_cast<math::CopySignOp>(op))
      bits = apply<arith::OrIOp>(
          bits, apply<arith::AndIOp>(to<arith::BitcastOp>(i16, copy.getRhs()), INT16_MIN));
    return to<arith::BitcastOp>(op->getResult(0).getType(), bits);
  }

  template <typename Op>
  Value to(Type type, Value value) {
    return Op::create(builder, type, value);
  }

private:
  static constexpr int64_t halfInfinity = 0x7c00, floatInfinity = 0x7f80'0000;
  /// The difference of the exponents' biases, in place in an f32.
  static constexpr int64_t halfRebias = (127 - 15) << 23;

  Value roundToHalf(Value magnitude) {
    Value normal = shiftToNearestEven(apply<arith::SubIOp>(magnitude, halfRebias), 13);
    // The last bit of 0.5 is worth the least f16, so the addition rounds as needed.
    Value half = real(0.5F);
    Value subnormal =
        apply<arith::SubIOp>(asBits(apply<arith::AddFOp>(asFloat(magnitude), half)), asBits(half));
    return select(isBelow(magnitude, halfRebias + (1 << 23)), subnormal,
                  apply<arith::MinUIOp>(normal, halfInfinity));
  }

  /// The bits of the f32 toward zero, made odd if it is inexact. Rounding that is like rounding
  /// once.
  Value roundToOdd(Value wide) {
    Value nearest = to<arith::TruncFOp>(f32, wide);
    Value back = math::AbsFOp::create(builder, to<arith::ExtFOp>(wide.getType(), nearest));
    Value exact = math::AbsFOp::create(builder, wide);
    auto oneIf = [&](CmpFPredicate predicate) {
      return to<arith::ExtUIOp>(i32, arith::CmpFOp::create(builder, predicate, back, exact));
    };
    Value truncated = apply<arith::SubIOp>(asBits(nearest), oneIf(CmpFPredicate::OGT));
    return apply<arith::OrIOp>(truncated, oneIf(CmpFPredicate::ONE));
  }

  Value shiftToNearestEven(Value bits, int64_t shift) {
    Value isOdd = apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, shift), 1);
    Value increment = apply<arith::AddIOp>(isOdd, (1 << (shift - 1)) - 1);
    return apply<arith::ShRUIOp>(apply<arith::AddIOp>(bits, increment), shift);
  }

  template <typename Op>
  Value apply(Value left, Value right) {
    return Op::create(builder, left, right);
  }
  template <typename Op>
  Value apply(Value left, int64_t right) {
    return apply<Op>(left, constant(left.getType(), right));
  }
  Value isBelow(Value left, int64_t right) {
    return arith::CmpIOp::create(builder, CmpIPredicate::ult, left,
                                 constant(left.getType(), right));
  }
  Value select(Value condition, Value chosen, Value otherwise) {
    return arith::SelectOp::create(builder, condition, chosen, otherwise);
  }
  Value constant(Type type, int64_t number) {
    return arith::ConstantIntOp::create(builder, type, number);
  }
  Value real(float number) {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(number));
  }
  Value asBits(Value value) { return to<arith::BitcastOp>(i32, value); }
  Value asFloat(Value bits) { return to<arith::BitcastOp>(f32, bits); }

  Emitter builder;
  Type f32, i16, i32;
};

void computeInF32(Operation *op) {
  Emitter builder(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (isNarrow(operand.get().getType()))
      operand.set(arith::ExtFOp::create(builder, builder.getF32Type(), operand.get()));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Type type = result.getType();
    if (!isNarrow(type))
      continue;
    result.setType(builder.getF32Type());
    auto rounded = arith::TruncFOp::create(builder, type, result);
    result.replaceAllUsesExcept(rounded, rounded);
  }
}

} // namespace

void computeNarrowFloatsInF32(func::FuncOp function) {
  SmallVector<Operation *> arithmetic;
  function.walk([&](Operation *op) {
    if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
        !isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp, arith::SelectOp, arith::TruncFOp>(
            op))
      arithmetic.push_back(op);
  });
  for (Operation *op : arithmetic) {
    Type result = op->getResult(0).getType();
    Conversions emit(op);
    // An integer that f32 cannot hold overflows f16, but would be rounded twice on its way to bf16.
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && result.isBF16() &&
        op->getOperand(0).getType().getIntOrFloatBitWidth() > 8)
      replace(op, emit.to<arith::TruncFOp>(result, emit.integerToFloat(op)));
    else if (isa<math::IsNormalOp>(op) && op->getOperand(0).getType().isF16())
      replace(op, emit.isNormalHalf(op->getOperand(0)));
    else if (isa<arith::NegFOp, math::AbsFOp, math::CopySignOp>(op) && isNarrow(result))
      replace(op, emit.changeSign(op));
    else
      computeInF32(op);
  }
}

void emulateNarrowFloats(func::FuncOp function) {
  function.walk([](arith::ExtFOp op) {
    if (!isNarrow(op.getIn().getType()))
      return;
    Conversions emit(op);
    Value wide = emit.widen(op.getIn());
    replace(op, op.getType().isF32() ? wide : emit.to<arith::ExtFOp>(op.getType(), wide));
  });
  function.walk([](arith::TruncFOp op) {
    if (isNarrow(op.getType()))
      replace(op, Conversions(op).narrow(op.getIn(), op.getType()));
  });
  holdAsPlainIntegers(function, isNarrow);
}

} // namespace sluice::codegen
