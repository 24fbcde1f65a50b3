#include "compiler/builder/Loops.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Sparse.h"
#include "compiler/builder/Term.h"

#include <array>
#include <cmath>
#include <numbers>

namespace sluice::builder {
namespace {

/// What becomes of the operands' common type.
enum class Promotion { None, BoolToInt8, Inexact, Quotient, Comparison, Truth };

struct Rule {
  std::string_view name;
  DTypes takes;
  Promotion promotion;
};

/// In the order of `Binary`.
constexpr std::array<Rule, 31> rules{{
    {"add", anyDType, Promotion::None},
    {"subtract", numbers, Promotion::None},
    {"multiply", anyDType, Promotion::None},
    {"divide", anyDType, Promotion::Quotient},
    {"floor_divide", reals, Promotion::BoolToInt8},
    {"remainder", reals, Promotion::BoolToInt8},
    {"fmod", reals, Promotion::BoolToInt8},
    {"power", anyDType, Promotion::BoolToInt8},
    {"maximum", reals, Promotion::None},
    {"minimum", reals, Promotion::None},
    {"fmax", reals, Promotion::None},
    {"fmin", reals, Promotion::None},
    {"atan2", reals, Promotion::Inexact},
    {"hypot", reals, Promotion::Inexact},
    {"copysign", reals, Promotion::Inexact},
    {"logaddexp", reals, Promotion::Inexact},
    {"complex", reals, Promotion::Inexact},
    {"equal", anyDType, Promotion::Comparison},
    {"not_equal", anyDType, Promotion::Comparison},
    {"less", reals, Promotion::Comparison},
    {"less_equal", reals, Promotion::Comparison},
    {"greater", reals, Promotion::Comparison},
    {"greater_equal", reals, Promotion::Comparison},
    {"logical_and", anyDType, Promotion::Truth},
    {"logical_or", anyDType, Promotion::Truth},
    {"logical_xor", anyDType, Promotion::Truth},
    {"bitwise_and", boolsAndIntegers, Promotion::None},
    {"bitwise_or", boolsAndIntegers, Promotion::None},
    {"bitwise_xor", boolsAndIntegers, Promotion::None},
    {"left_shift", boolsAndIntegers, Promotion::BoolToInt8},
    {"right_shift", boolsAndIntegers, Promotion::BoolToInt8},
}};
static_assert(rules.size() == static_cast<size_t>(Binary::RightShift) + 1);

const Rule &ruleOf(Binary op) { return rules[static_cast<size_t>(op)]; }

/// The type to which both operands are converted.
DType operandType(Binary op, const Value &x, const Value &y) {
  Type common = commonType({x, y});
  DType dtype = common.dtype;
  // Python's bools count as integers in arithmetic.
  if (common.isWeak && dtype == DType::Bool && op <= Binary::Power)
    dtype = DType::Int64;
  require(dtype, "the operands", ruleOf(op).takes);
  if (op == Binary::Power && categoryOf(dtype) < Category::Float && integerOf(y).value_or(0) < 0) {
    if (!common.isWeak)
      fail("integers to negative integer powers are not allowed");
    return DType::Float64;
  }
  auto mayNotFit = [&](const Value &operand) {
    return isSize(operand.type()) && !fits(integerOf(operand).value_or(INT64_MAX), dtype);
  };
  switch (ruleOf(op).promotion) {
  case Promotion::BoolToInt8:
    return dtype == DType::Bool ? DType::Int8 : dtype;
  case Promotion::Inexact:
    return categoryOf(dtype) < Category::Float
               ? promote(inexact(x.type().isWeak ? dtype : dtypeOf(x)),
                         inexact(y.type().isWeak ? dtype : dtypeOf(y)))
               : dtype;
  case Promotion::Quotient:
    return categoryOf(dtype) < Category::Float ? DType::Float64 : dtype;
  case Promotion::Comparison:
    return mayNotFit(x) || mayNotFit(y) ? DType::Int64 : dtype;
  case Promotion::Truth:
    return DType::Bool;
  default:
    return dtype;
  }
}

Term truncatedRemainder(const Term &x, const Term &y) {
  return x.apply(x.category() == Category::Float ? "arith.remf" : "arith.remsi", y);
}

/// Whether the quotient that leaves `rest` was rounded up, because it is negative.
Term wasRoundedUp(const Term &rest, const Term &y, const Term &zero) {
  Term isInexact = !rest.equals(zero), isNegative = rest < zero;
  return isInexact & (isNegative ^ (y < zero));
}

Term floorRemainder(const Term &x, const Term &y) {
  Term zero = x.like(0), rest = truncatedRemainder(x, y), moved = rest + y;
  rest = wasRoundedUp(rest, y, zero).select(moved, rest);
  return x.category() == Category::Float ? rest.apply("math.copysign", y) : rest;
}

/// For floats, flooring the rounded quotient would disagree with the remainder.
Term floorQuotient(const Term &x, const Term &y) {
  if (x.category() == Category::Integer)
    return x.apply("arith.floordivsi", y);
  Term zero = x.like(0), rest = truncatedRemainder(x, y), plain = x / y;
  Term whole = (x - rest) / y, lower = whole - x.like(1);
  whole = wasRoundedUp(rest, y, zero).select(lower, whole);
  Term floor = whole.function("floor"), ceiling = floor + x.like(1), half = x.like(0.5);
  whole = (half < whole - floor).select(ceiling, floor).apply("math.copysign", plain);
  return y.equals(zero).select(plain, whole);
}

Term power(const Term &x, const Term &y, std::optional<double> exponent) {
  if (exponent == 1 || exponent == 2)
    return exponent == 1 ? x : x * x;
  if (x.category() == Category::Integer)
    return x.apply("math.ipowi", y);
  if (exponent == 0.5 || exponent == -1)
    return exponent == -1 ? x.like(1) / x : x.function("sqrt");
  return x.apply(x.category() == Category::Float ? "math.powf" : "complex.pow", y);
}

Term evaluate(Binary op, const Term &x, const Term &y, std::optional<double> literalY) {
  bool isFloat = x.category() == Category::Float;
  switch (op) {
  case Binary::Add:
    return x + y;
  case Binary::Subtract:
    return x - y;
  case Binary::Multiply:
    return x * y;
  case Binary::Divide:
    return x / y;
  case Binary::FloorDivide:
    return floorQuotient(x, y);
  case Binary::Remainder:
    return floorRemainder(x, y);
  case Binary::Fmod:
    return truncatedRemainder(x, y);
  case Binary::Power:
    return power(x, y, literalY);
  case Binary::Maximum:
  case Binary::Fmax:
    return op == Binary::Fmax && isFloat ? x.apply("arith.maxnumf", y) : x.max(y);
  case Binary::Minimum:
  case Binary::Fmin:
    return op == Binary::Fmin && isFloat ? x.apply("arith.minnumf", y) : x.min(y);
  case Binary::Atan2:
    return x.apply("math.atan2", y);
  case Binary::Hypot: {
    // An infinite side wins even over a NaN.
    Term length = x.withImaginary(y).abs(), infinity = x.like(HUGE_VAL);
    length = x.isInfinite().select(infinity, length);
    return y.isInfinite().select(infinity, length);
  }
  case Binary::CopySign:
    return x.apply("math.copysign", y);
  case Binary::LogAddExp: {
    Term tail = (-(x - y).abs()).function("exp").function("log1p"), ln2 = x.like(std::numbers::ln2);
    // The difference of equal infinities is NaN.
    tail = x.equals(y).select(ln2, tail);
    return x.max(y) + tail;
  }
  case Binary::Complex:
    return x.withImaginary(y);
  case Binary::Equal:
    return x.equals(y);
  case Binary::NotEqual:
    return !x.equals(y);
  case Binary::Less:
    return x < y;
  case Binary::LessEqual:
    return x <= y;
  case Binary::Greater:
    return y < x;
  case Binary::GreaterEqual:
    return y <= x;
  case Binary::LogicalAnd:
  case Binary::BitwiseAnd:
    return x & y;
  case Binary::LogicalOr:
  case Binary::BitwiseOr:
    return x | y;
  case Binary::LogicalXor:
  case Binary::BitwiseXor:
    return x ^ y;
  case Binary::LeftShift:
    return x.apply("arith.shli", y);
  case Binary::RightShift:
    break;
  }
  return x.apply("arith.shrsi", y);
}

std::optional<Value> evaluateSizes(Binary op, const Value &x, const Value &y, Sizes sizes) {
  int64_t small = integerOf(y).value_or(-1);
  bool isSmall = small >= 0 && small < 63;
  switch (op) {
  case Binary::Add:
    return sizes.add(x, y);
  case Binary::Subtract:
    return sizes.subtract(x, y);
  case Binary::Multiply:
    return sizes.multiply(x, y);
  case Binary::FloorDivide:
    return sizes.floorDivide(x, y);
  case Binary::Remainder:
    return sizes.remainder(x, y);
  case Binary::Maximum:
    return sizes.max(x, y);
  case Binary::Minimum:
    return sizes.min(x, y);
  case Binary::Power:
    return isSmall ? std::optional(sizes.product(Values(small, x))) : std::nullopt;
  case Binary::LeftShift:
    return isSmall ? std::optional(sizes.multiply(x, int64_t{1} << small)) : std::nullopt;
  case Binary::RightShift:
    return isSmall ? std::optional(sizes.floorDivide(x, int64_t{1} << small)) : std::nullopt;
  default:
    return std::nullopt;
  }
}

Value applyTo(Writer &w, Binary op, const Value &x, const Value &y) {
  if (isSize(asSize(x).type()) && isSize(asSize(y).type()))
    if (std::optional<Value> size = evaluateSizes(op, asSize(x), asSize(y), Sizes(w)))
      return x.type().isWeak && y.type().isWeak ? *size : cast(w, *size, DType::Int64);
  DType dtype = operandType(op, x, y);
  bool isOnBits = dtype == DType::Bool && op >= Binary::LogicalAnd;
  DType working = isOnBits ? dtype : workingType(dtype);
  Term left = Term(w, cast(w, x, dtype)).to(working),
       right = Term(w, cast(w, y, dtype)).to(working);
  Term result = evaluate(op, left, right, numberOf(y));
  if (x.type().isWeak && y.type().isWeak)
    return convert(w, result.value(), weakType(result.category()));
  return (dtypeOf(result.value()) == working ? result.to(dtype) : result).value();
}

} // namespace

Value Graph::binary(Binary op, const Value &x, const Value &y, const Location &at) {
  Writer &w = *writer;
  return w.op(ruleOf(op).name, at, [&] {
    Values operands{contents(w, x), contents(w, y)};
    if (isSparse(x) || isSparse(y))
      return sparseBinary(*this, w, op, operands[0], operands[1]);
    return map(w, operands,
               [&](const Values &elements) { return applyTo(w, op, elements[0], elements[1]); });
  });
}

} // namespace sluice::builder
