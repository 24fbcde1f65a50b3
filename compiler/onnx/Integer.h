#pragma once

#include "compiler/onnx/Context.h"

namespace sluice::onnx {

/// A size, an axis or another scalar of shape arithmetic, with what is known of it. Literals fold,
/// and what follows from sizes alone is written so that the compiler keeps its bound.
class Integer {
public:
  enum class Kind {
    /// Follows from sizes and constants, and is not negative.
    Size,
    /// The same, but may be negative.
    Difference,
    /// Depends on the elements of a tensor.
    Data,
  };

  Integer(int64_t number);
  /// With no symbol, it gets a new one.
  Integer(Context &context, const Value &value, Kind kind, const Symbol &symbol = {});

  std::optional<int64_t> known() const { return integerOf(value); }
  bool is(const Integer &other) const { return symbol == other.symbol; }

  /// Null for a literal.
  Context *context = nullptr;
  Value value;
  Kind kind;
  Symbol symbol;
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
