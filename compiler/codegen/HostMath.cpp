#include "compiler/codegen/HostMath.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <cmath>
#include <numbers>

using namespace llvm;

namespace sluice::codegen {
namespace {

/// The high parts have few bits, so their products with any exponent are exact.
constexpr double ln2High = 0x1.62e4p-1, ln2Low = 0x1.7f7d1cf79abcap-20;
constexpr double log10Of2High = 0x1.344p-2, log10Of2Low = 0x1.3509f79fef312p-18;

/// Emits each function for f32 or f64. The series are Taylor's, cut where their terms stop
/// counting.
class Functions {
public:
  Functions(CallInst &call, bool hasFma)
      : builder(&call), type(call.getType()), hasFma(hasFma), isSingle(type->isFloatTy()),
        bitsType(builder.getIntNTy(isSingle ? 32 : 64)), fractionBits(isSingle ? 23 : 52),
        bias(isSingle ? 127 : 1023) {}

  Value *exp(Value *x) {
    return power(x, std::numbers::ln2, [&](Value *bounded) { return reduce(bounded); });
  }

  Value *exp2(Value *x) {
    return power(x, 1, [&](Value *bounded) {
      Whole whole = roundProduct(bounded, 1);
      return Reduced{whole, mul(sub(bounded, whole.real), number(std::numbers::ln2))};
    });
  }

  Value *expm1(Value *x) {
    // Below this it rounds to -1.
    Value *low = number(-(fractionBits + 3) * std::numbers::ln2);
    Value *bounded = builder.CreateSelect(builder.CreateFCmpOLT(x, low), low, x);
    auto [whole, rest] = reduce(atMost(bounded, highestPower() * std::numbers::ln2));
    Value *tail = series(rest, isSingle ? 6 : 12, [](int k) { return 1 / std::tgamma(k + 3); });
    Value *small = mulAdd(mul(rest, rest), tail, rest);
    // 2^n * (small + 1) - 1, in quarters so that no step overflows before the last.
    Value *quarter = asReal(toExponent(builder.CreateSub(whole.biased, integer(bias + 2))));
    Value *result = mul(mulAdd(quarter, small, sub(quarter, number(0.25))), number(4));
    return unlessTiny(x, result);
  }

  Value *tanh(Value *x) {
    Value *size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, x);
    // From here on it rounds to 1.
    Value *grown = expm1(mul(atMost(size, 20), number(2)));
    return builder.CreateCopySign(builder.CreateFDiv(grown, add(grown, number(2))), x);
  }

  Value *log(Value *x) { return orSpecialLog(x, naturalLog(split(x), number(0))); }

  Value *log2(Value *x) {
    auto [exponent, fraction] = split(x);
    return orSpecialLog(x, mulAdd(smallLog1p(fraction), number(std::numbers::log2e), exponent));
  }

  Value *log10(Value *x) {
    auto [exponent, fraction] = split(x);
    Value *small = mulAdd(smallLog1p(fraction), number(std::numbers::log10e),
                          mul(exponent, number(log10Of2Low)));
    return orSpecialLog(x, mulAdd(exponent, number(log10Of2High), small));
  }

  Value *log1p(Value *x) {
    Value *sum = add(x, number(1));
    Value *lost = builder.CreateFDiv(sub(x, sub(sum, number(1))), sum);
    return unlessTiny(x, orSpecialLog(sum, naturalLog(split(sum), lost)));
  }

private:
  struct Whole {
    Value *real;
    /// Plus twice the bias. Only the bits that fit an exponent and a sign count.
    Value *biased;
  };

  /// whole * ln 2 + rest, with the rest up to ln 2 / 2 from 0
  struct Reduced {
    Whole whole;
    Value *rest;
  };

  /// 2^exponent * (1 + fraction)
  struct Parts {
    Value *exponent;
    Value *fraction;
  };

  Value *number(double value) const { return ConstantFP::get(type, value); }
  Value *integer(int64_t value) const { return ConstantInt::getSigned(bitsType, value); }
  Value *bitsOf(Value *x) { return builder.CreateBitCast(x, bitsType); }
  Value *asReal(Value *bits) { return builder.CreateBitCast(bits, type); }
  Value *add(Value *left, Value *right) { return builder.CreateFAdd(left, right); }
  Value *sub(Value *left, Value *right) { return builder.CreateFSub(left, right); }
  Value *mul(Value *left, Value *right) { return builder.CreateFMul(left, right); }

  Value *mulAdd(Value *left, Value *right, Value *term) {
    return hasFma ? builder.CreateFMA(left, right, term) : add(mul(left, right), term);
  }

  /// The sum of `coefficient(k) * x^k` for k below `terms`.
  Value *series(Value *x, int terms, function_ref<double(int)> coefficient) {
    Value *sum = number(coefficient(terms - 1));
    for (int k = terms - 2; k >= 0; --k)
      sum = mulAdd(sum, x, number(coefficient(k)));
    return sum;
  }

  /// Powers of two beyond these round to 0 and to infinity.
  double lowestPower() const { return -(bias + fractionBits + 1); }
  double highestPower() const { return bias + 2; }

  /// Keeps a NaN.
  Value *atMost(Value *x, double high) {
    return builder.CreateSelect(builder.CreateFCmpOGT(x, number(high)), number(high), x);
  }

  /// For a function that is `x` itself near 0, which keeps denormals and the sign of 0.
  Value *unlessTiny(Value *x, Value *result) {
    Value *size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, x);
    Value *isTiny = builder.CreateFCmpOLT(size, number(std::ldexp(1, -fractionBits - 2)));
    return builder.CreateSelect(isTiny, x, result);
  }

  /// Adding this pushes out a number's fraction, and leaves its whole part in the low bits.
  Value *shifter() const { return number(std::ldexp(1.5, fractionBits)); }

  Whole roundProduct(Value *x, double factor) {
    Value *offset = add(shifter(), number(2 * bias));
    Value *shifted = mulAdd(x, number(factor), offset);
    return {sub(shifted, offset), bitsOf(shifted)};
  }

  Reduced reduce(Value *x) {
    Whole whole = roundProduct(x, std::numbers::log2e);
    return {whole, mulAdd(whole.real, number(-ln2Low), mulAdd(whole.real, number(-ln2High), x))};
  }

  Value *toExponent(Value *bits) { return builder.CreateShl(bits, fractionBits); }

  /// Adding `doubling` to `x` doubles it.
  Value *power(Value *x, double doubling, function_ref<Reduced(Value *)> reduceBounded) {
    // A product that underflows is slow, and masked inputs are common.
    Value *vanishes = builder.CreateFCmpOLT(x, number(lowestPower() * doubling));
    auto [whole, rest] = reduceBounded(
        builder.CreateSelect(vanishes, number(0), atMost(x, highestPower() * doubling)));
    Value *small = series(rest, isSingle ? 8 : 14, [](int k) { return 1 / std::tgamma(k + 1); });
    // Each half of the power is normal even if the whole is not, so this rounds once.
    Value *half = toExponent(builder.CreateLShr(whole.biased, 1));
    Value *result =
        mul(mul(small, asReal(half)), asReal(builder.CreateSub(toExponent(whole.biased), half)));
    return builder.CreateSelect(vanishes, number(0), result);
  }

  /// Of a positive number, with 1 + fraction between the roots of 1/2 and of 2.
  Parts split(Value *x) {
    Value *isDenormal = builder.CreateFCmpOLT(x, number(std::ldexp(1, 1 - bias)));
    x = mul(x, builder.CreateSelect(isDenormal, number(std::ldexp(1, fractionBits)), number(1)));
    Value *lowest = bitsOf(number(std::numbers::sqrt2 / 2));
    Value *moved = builder.CreateAdd(bitsOf(x), builder.CreateSub(bitsOf(number(1)), lowest));
    Value *biased = builder.CreateAdd(builder.CreateLShr(moved, fractionBits), bitsOf(shifter()));
    Value *offset = builder.CreateSelect(isDenormal, add(shifter(), number(bias + fractionBits)),
                                         add(shifter(), number(bias)));
    Value *fraction = builder.CreateAdd(
        builder.CreateAnd(moved, integer((int64_t{1} << fractionBits) - 1)), lowest);
    return {sub(asReal(biased), offset), sub(asReal(fraction), number(1))};
  }

  /// It is 2 atanh(s) with s = x / (2 + x), and 2 s is x - s x.
  Value *smallLog1p(Value *x) {
    Value *s = builder.CreateFDiv(x, add(x, number(2))), *square = mul(s, s);
    Value *tail = series(square, isSingle ? 4 : 10, [](int k) { return 2.0 / (2 * k + 3); });
    return mulAdd(s, mulAdd(square, tail, builder.CreateFNeg(x)), x);
  }

  Value *naturalLog(Parts parts, Value *correction) {
    Value *small = mulAdd(parts.exponent, number(ln2Low), correction);
    return mulAdd(parts.exponent, number(ln2High), add(smallLog1p(parts.fraction), small));
  }

  Value *orSpecialLog(Value *x, Value *result) {
    result = builder.CreateSelect(builder.CreateFCmpOEQ(x, number(INFINITY)), x, result);
    result = builder.CreateSelect(builder.CreateFCmpOEQ(x, number(0)), number(-INFINITY), result);
    return builder.CreateSelect(builder.CreateFCmpULT(x, number(0)), number(NAN), result);
  }

  IRBuilder<> builder;
  Type *type;
  bool hasFma;
  bool isSingle;
  IntegerType *bitsType;
  int fractionBits;
  int bias;
};

using Expansion = Value *(Functions::*)(Value *);

/// Null for any other function.
Expansion expansionOf(const Function &function) {
  if (!function.isDeclaration())
    return nullptr;
  return StringSwitch<Expansion>(function.getName())
      .StartsWith("llvm.exp.f", &Functions::exp)
      .StartsWith("llvm.exp2.f", &Functions::exp2)
      .StartsWith("expm1", &Functions::expm1)
      .StartsWith("llvm.tanh.f", &Functions::tanh)
      .StartsWith("llvm.log.f", &Functions::log)
      .StartsWith("llvm.log2.f", &Functions::log2)
      .StartsWith("llvm.log10.f", &Functions::log10)
      .StartsWith("log1p", &Functions::log1p)
      .Default(nullptr);
}

} // namespace

void inlineElementaryFunctions(Module &module, bool hasFma) {
  for (Function &function : module) {
    Expansion expand = expansionOf(function);
    if (!expand)
      continue;
    for (User *user : make_early_inc_range(function.users())) {
      auto *call = cast<CallInst>(user);
      call->replaceAllUsesWith((Functions(*call, hasFma).*expand)(call->getArgOperand(0)));
      call->eraseFromParent();
    }
  }
}

} // namespace sluice::codegen
