#pragma once

#include "compiler/builder/Writer.h"

namespace sluice::builder {

/// Arithmetic on weak integers. Literals fold. All else is spelled with the six `index` ops through
/// which the compiler follows a size and its bound, so no comparison and no select.
class Sizes {
public:
  explicit Sizes(Writer &w) : w(w) {}

  Value dim(const Value &x, int64_t axis);
  Values shape(const Value &x);
  /// The shape of the operands broadcast together.
  Values broadcast(const Values &operands);

  Value add(const Value &left, const Value &right);
  Value subtract(const Value &left, const Value &right);
  Value multiply(const Value &left, const Value &right);
  Value product(const Values &factors);
  Value min(const Value &left, const Value &right);
  Value max(const Value &left, const Value &right);
  Value abs(const Value &size);
  Value floorDivide(const Value &left, const Value &right);
  /// For operands that are not negative.
  Value ceilDivide(const Value &left, const Value &right);
  Value remainder(const Value &left, const Value &right);
  /// `index`, plus `length` if it is negative.
  Value fromFront(const Value &index, const Value &length);

private:
  Value write(std::string_view op, const Value &left, const Value &right, bool isNonNegative);

  Writer &w;
};

/// The size that an Int64 scalar was made from, or else the value itself.
Value asSize(const Value &x);
/// Tells an array which of its sizes are at most 1.
Value withShortAxes(const Value &x, const Values &sizes);
Value atMostOne(const Value &size);
bool isAtMostOne(const Value &size);
bool isShortAxis(const Value &x, int64_t axis);

Product productOf(const Value &size);
/// Nothing on overflow.
std::optional<Product> multiply(Product left, const Product &right);
/// With `dynamic` for each size that is not a literal.
Shape staticShape(const Values &sizes);
/// Those that are not literals.
Values dynamicSizes(const Values &sizes);
/// The operand that gives a size which the type of a result leaves open.
std::optional<Value> ifDynamic(const Value &size);
inline int64_t staticSize(const Value &size) { return integerOf(size).value_or(dynamic); }

} // namespace sluice::builder
