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

struct Rule {
  std::string_view name;
  DTypes takes;
  /// Whether integers become floats.
  bool isInexact;
  /// Whether it gives 0 for 0, so that it can apply to a sparse value.
  bool keepsZero;
};

/// In the order of `Unary`.
constexpr std::array<Rule, 43> rules{{
    {"negative", numbers, false, true},
    {"abs", anyDType, false, true},
    {"sign", numbers, false, true},
    {"square", anyDType, false, true},
    {"reciprocal", anyDType, false, false},
    {"sqrt", anyDType, true, true},
    {"rsqrt", anyDType, true, false},
    {"cbrt", reals, true, true},
    {"exp", anyDType, true, false},
    {"exp2", anyDType, true, false},
    {"expm1", anyDType, true, true},
    {"log", anyDType, true, false},
    {"log2", anyDType, true, false},
    {"log10", anyDType, true, false},
    {"log1p", anyDType, true, true},
    {"erf", reals, true, true},
    {"sigmoid", anyDType, true, false},
    {"sin", anyDType, true, true},
    {"cos", anyDType, true, false},
    {"tan", anyDType, true, true},
    {"asin", reals, true, true},
    {"acos", reals, true, false},
    {"atan", reals, true, true},
    {"sinh", anyDType, true, true},
    {"cosh", anyDType, true, false},
    {"tanh", anyDType, true, true},
    {"asinh", reals, true, true},
    {"acosh", reals, true, false},
    {"atanh", reals, true, true},
    {"floor", reals, false, true},
    {"ceil", reals, false, true},
    {"trunc", reals, false, true},
    {"round", anyDType, false, true},
    {"isnan", anyDType, true, true},
    {"isinf", anyDType, true, true},
    {"isfinite", anyDType, true, false},
    {"signbit", reals, true, true},
    {"logical_not", anyDType, false, false},
    {"invert", boolsAndIntegers, false, false},
    {"real", anyDType, false, true},
    {"imag", anyDType, false, true},
    {"conj", anyDType, false, true},
    {"angle", anyDType, true, true},
}};
static_assert(rules.size() == static_cast<size_t>(Unary::Angle) + 1);

const Rule &ruleOf(Unary op) { return rules[static_cast<size_t>(op)]; }

Term evaluate(Unary op, const Term &x);

/// Nothing for an op whose formula serves real numbers too.
std::optional<Term> evaluateComplex(Unary op, const Term &z) {
  auto parts = [&](Unary each) {
    Term real = evaluate(each, z.part("re"));
    return std::pair(real, evaluate(each, z.part("im")));
  };
  auto scaled = [](const Term &number, double factor) {
    Term real = number.part("re"), imaginary = number.part("im"), by = real.like(factor);
    real = real * by;
    return real.withImaginary(imaginary * by);
  };
  auto timesI = [](const Term &number) {
    Term real = -number.part("im");
    return real.withImaginary(number.part("re"));
  };
  switch (op) {
  case Unary::Sign:
  case Unary::Conj:
    return z.function(ruleOf(op).name);
  case Unary::Exp2:
    return scaled(z, std::numbers::ln2).function("exp");
  case Unary::Log2:
  case Unary::Log10:
    return scaled(z.function("log"),
                  op == Unary::Log2 ? std::numbers::log2e : std::numbers::log10e);
  case Unary::Sinh:
    return -timesI(timesI(z).function("sin"));
  case Unary::Cosh:
    return timesI(z).function("cos");
  case Unary::Round: {
    auto [real, imaginary] = parts(op);
    return real.withImaginary(imaginary);
  }
  case Unary::IsNan:
  case Unary::IsInf:
  case Unary::IsFinite: {
    auto [real, imaginary] = parts(op);
    return op == Unary::IsFinite ? real & imaginary : real | imaginary;
  }
  case Unary::Real:
    return z.part("re");
  case Unary::Imag:
    return z.part("im");
  case Unary::Angle:
    return z.part("angle");
  default:
    return std::nullopt;
  }
}

Term evaluate(Unary op, const Term &x) {
  if (x.category() == Category::Complex)
    if (std::optional<Term> special = evaluateComplex(op, x))
      return *special;
  bool isInteger = x.category() == Category::Integer;
  switch (op) {
  case Unary::Negative:
    return -x;
  case Unary::Abs:
    return x.abs();
  case Unary::Sign: {
    Term zero = x.like(0), one = x.like(1), minusOne = x.like(-1);
    // The sum turns -0.0 into 0.0, and passes a NaN on.
    Term rest = x + zero;
    rest = (x < zero).select(minusOne, rest);
    return (zero < x).select(one, rest);
  }
  case Unary::Square:
    return x * x;
  case Unary::Reciprocal:
    return x.like(1) / x;
  case Unary::Sigmoid: {
    Term one = x.like(1);
    return one / (one + (-x).function("exp"));
  }
  case Unary::Floor:
  case Unary::Ceil:
  case Unary::Trunc:
  case Unary::Round:
    return isInteger ? x : x.function(op == Unary::Round ? "roundeven" : ruleOf(op).name);
  case Unary::IsNan:
    return !x.equals(x);
  case Unary::IsInf:
    return x.isInfinite();
  case Unary::IsFinite: {
    Term size = x.abs();
    return size < x.like(HUGE_VAL);
  }
  case Unary::SignBit: {
    Term sign = x.like(1).apply("math.copysign", x);
    return sign < x.like(0);
  }
  case Unary::LogicalNot:
    return !x.to(DType::Bool);
  case Unary::Invert:
    return x ^ x.like(-1);
  case Unary::Real:
  case Unary::Conj:
    return x;
  case Unary::Imag:
    return x.like(0);
  case Unary::Angle:
    return x.like(0).apply("math.atan2", x);
  default:
    return x.function(ruleOf(op).name);
  }
}

std::optional<Value> evaluateSize(Unary op, const Value &size, Sizes sizes) {
  switch (op) {
  case Unary::Negative:
    return sizes.subtract(0, size);
  case Unary::Abs:
    return sizes.abs(size);
  case Unary::Square:
    return sizes.multiply(size, size);
  default:
    return std::nullopt;
  }
}

Value applyTo(Writer &w, Unary op, const Value &x) {
  if (isSize(asSize(x).type()))
    if (std::optional<Value> size = evaluateSize(op, asSize(x), Sizes(w)))
      return x.type().isWeak ? *size : cast(w, *size, DType::Int64);
  DType dtype = ruleOf(op).isInexact ? inexact(dtypeOf(x)) : dtypeOf(x);
  if (dtype == DType::Bool && op == Unary::Invert)
    op = Unary::LogicalNot;
  if (dtype == DType::Bool && (op == Unary::Square || op == Unary::Reciprocal || op == Unary::Conj))
    dtype = DType::Int8;
  Term result = evaluate(op, Term(w, x, {op == Unary::LogicalNot ? dtype : workingType(dtype)}));
  if (x.type().isWeak)
    return convert(w, result.value(), weakType(result.category()));
  bool wasWidened = dtypeOf(result.value()) == workingType(dtype);
  return (wasWidened ? result.to(dtype) : result).value();
}

} // namespace

Value Graph::unary(Unary op, const Value &x, const Location &at) {
  Writer &w = *writer;
  const Rule &rule = ruleOf(op);
  return w.op(rule.name, at, [&] {
    if (isSparse(x) && rule.keepsZero)
      return mapStored(*this, x, [&](const Value &stored) { return unary(op, stored); });
    return map(w, {dense(w, x, "x", rule.takes)},
               [&](const Values &elements) { return applyTo(w, op, elements.front()); });
  });
}

} // namespace sluice::builder
