#pragma once

#include "compiler/onnx/Context.h"

namespace sluice::onnx {

/// A size, an axis or another scalar of shape arithmetic. The builder's `Sizes` writes it so that
/// the compiler keeps its bound. This adds a symbol, comparisons, and literals that need no graph.
class Integer {
public:
  Integer(int64_t number);
  /// With no symbol, it gets a new one.
  Integer(Context &context, const Value &value, const Symbol &symbol = {});

  std::optional<int64_t> known() const { return integerOf(value); }
  bool is(const Integer &other) const { return symbol == other.symbol; }
  /// Whether it depends on the elements of a tensor, and so has no bound.
  bool isData() const { return !isSize(value.type()); }
  bool isNonNegative() const { return Writer::nodeOf(value).isNonNegative; }

  /// Null for a literal.
  Context *context = nullptr;
  Value value;
  Symbol symbol;
  /// Whether `select` gave it.
  bool isSelected = false;
};

using Integers = std::vector<Integer>;

Integer operator+(const Integer &left, const Integer &right);
Integer operator-(const Integer &left, const Integer &right);
Integer operator*(const Integer &left, const Integer &right);
/// Rounds down.
Integer operator/(const Integer &left, const Integer &right);
Integer min(const Integer &left, const Integer &right);
Integer max(const Integer &left, const Integer &right);
Integer product(const Integers &factors);
/// Rounds toward zero.
Integer quotient(const Integer &left, const Integer &right);

// A truth is 0 or 1.

Integer isLess(const Integer &left, const Integer &right);
Integer isEqual(const Integer &left, const Integer &right);
Integer negation(const Integer &truth);
Integer select(const Integer &truth, const Integer &ifTrue, const Integer &ifFalse);

Values valuesOf(const Integers &all);
/// Nothing unless all are literals.
std::optional<std::vector<int64_t>> allKnown(const Integers &all);

} // namespace sluice::onnx
