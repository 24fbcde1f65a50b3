#pragma once

#include "sluice/builder/options.h"

#include <string_view>

namespace sluice::builder {

using Shape = std::vector<int64_t>;

/// In the order of promotion.
enum class Category { Bool, Integer, Float, Complex };

Category categoryOf(DType dtype);
size_t bytesOf(DType dtype);
/// The type of a complex number's parts. Any other type is its own.
DType partOf(DType dtype);
DType promote(DType left, DType right);
/// The type in which NumPy takes the sine of this one.
DType inexact(DType dtype);
/// The type that formulas compute in: `arith` lacks `ui8`, and 16-bit floats round only once.
DType workingType(DType dtype);
Type weakType(Category category);
/// A scalar of the promoted type, which is weak if all operands are.
Type commonType(const Values &operands);

inline DType dtypeOf(const Value &x) { return x.type().dtype; }
inline Category categoryOf(const Value &x) { return categoryOf(dtypeOf(x)); }
inline const Shape &axesOf(const Value &x) { return x.type().shape; }
inline int64_t rankOf(const Value &x) { return std::ssize(axesOf(x)); }
inline bool isSize(const Type &type) { return type == weakType(Category::Integer); }
inline bool isSparse(const Value &x) {
  return x.type().storage == Storage::RowSparse || x.type().storage == Storage::Csr;
}
inline bool isState(const Value &x) { return x.type().storage == Storage::State; }
std::optional<int64_t> integerOf(const Value &x);
/// A literal's value, if it is real.
std::optional<double> numberOf(const Value &x);

/// The axes of a shape, or its sizes, in [first, end).
template <typename T>
std::vector<T> between(const std::vector<T> &all, int64_t first, int64_t end) {
  return {all.begin() + first, all.begin() + end};
}

/// `all`, with `others` in the place of those in [first, end).
template <typename T>
std::vector<T> spliced(std::vector<T> all, int64_t first, int64_t end,
                       const std::vector<T> &others = {}) {
  all.insert(all.erase(all.begin() + first, all.begin() + end), others.begin(), others.end());
  return all;
}

/// 0, 1, ..., count - 1
Axes firstAxes(int64_t count);

std::string_view numpyName(DType dtype);
/// A dense type of rank 0 is a scalar, unless it is boxed.
std::string mlirType(const Type &type, bool isBoxed = false);

} // namespace sluice::builder
