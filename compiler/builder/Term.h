#pragma once

#include "compiler/builder/Writer.h"

namespace sluice::builder {

/// A scalar as another type of scalar. The result is never a literal, so it has a name.
Value convert(Writer &w, const Value &x, const Type &type);

/// A scalar in a formula. Operands have one type, on which `arith` or `complex` computes.
class Term {
public:
  Term(Writer &w, const Value &x, const Type &type) : w(&w), scalar(convert(w, x, type)) {}
  Term(Writer &w, const Value &x) : Term(w, x, x.type()) {}

  const Value &value() const { return scalar; }
  Category category() const { return categoryOf(scalar); }
  Term to(DType dtype) const { return {*w, scalar, {dtype}}; }
  /// A number of this one's type.
  Term like(const Value &literal) const { return {*w, literal, scalar.type()}; }

  /// An MLIR op whose result has the type of its operands.
  Term apply(std::string_view op) const;
  Term apply(std::string_view op, const Term &other) const;
  /// The op of this name in `math` or in `complex`.
  Term function(std::string_view name) const;
  /// An op of `complex` whose result is real.
  Term part(std::string_view name) const;
  Term withImaginary(const Term &imaginary) const;
  /// For a condition.
  Term select(const Term &ifTrue, const Term &ifFalse) const;

  Term operator+(const Term &other) const { return arithmetic("add", other); }
  Term operator-(const Term &other) const { return arithmetic("sub", other); }
  Term operator*(const Term &other) const { return arithmetic("mul", other); }
  /// Integers round toward zero.
  Term operator/(const Term &other) const;
  Term operator-() const;
  Term operator&(const Term &other) const { return apply("arith.andi", other); }
  Term operator|(const Term &other) const { return apply("arith.ori", other); }
  Term operator^(const Term &other) const { return apply("arith.xori", other); }
  Term operator!() const { return *this ^ like(true); }
  Term operator<(const Term &other) const { return compare("olt", "slt", other); }
  Term operator<=(const Term &other) const { return compare("ole", "sle", other); }
  Term equals(const Term &other) const;
  Term max(const Term &other) const;
  Term min(const Term &other) const;
  Term abs() const;
  Term isInfinite() const;

private:
  Term arithmetic(std::string_view stem, const Term &other) const;
  Term compare(std::string_view ofFloats, std::string_view ofIntegers, const Term &other) const;
  Term write(const Type &result, std::string_view op, const Values &operands,
             const Type &named) const;

  Writer *w;
  Value scalar;
};

} // namespace sluice::builder
