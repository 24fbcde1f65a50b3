#pragma once

#include "compiler/onnx/Integer.h"

namespace sluice::onnx {

using Point = std::vector<int64_t>;

/// A value of the model. Beside the builder's value, it has a symbol for each size, and if it is a
/// small tensor of shape arithmetic, its elements one by one. Ops write both; the compiler removes
/// the one that is not used.
struct Tensor {
  /// Nothing is known of its sizes. Fails with the builder's error, if it has one.
  Tensor(Context &context, const Value &value);
  /// A literal, which takes the type of the tensor that it meets.
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Tensor(Number number) : value(number) {}
  Tensor(const Integer &scalar) : context(scalar.context), value(scalar.value) {}

  Graph &graph() const { return context->graph; }
  DType dtype() const { return dtypeOf(value); }
  int64_t rank() const { return rankOf(value); }
  int64_t leastRank() const { return rank() - optionalAxes; }
  const Shape &staticShape() const { return axesOf(value); }
  /// A negative axis counts from the end.
  Integer dim(int64_t axis) const;
  Integers shape() const;

  /// Another value with the same sizes.
  Tensor like(const Value &other) const;
  /// Another value, whose sizes are these.
  Tensor shaped(const Value &other, const Integers &sizes) const;
  /// Another value, which differs from this one only in the size of `axis`.
  Tensor resized(const Value &other, int64_t axis, const Symbol &size = {}) const;

  /// With the elements that `elementAt` gives in row-major order, if this is a small tensor of
  /// Bool, Int32 or Int64. Otherwise that is not called.
  Tensor withElements(llvm::function_ref<Integer(const Point &)> elementAt) const;
  /// One of `elements`, which broadcast to the point.
  const Integer &at(const Point &point) const;
  /// The elements of an integer tensor, which are read at run time if they are not known.
  Integers integers() const;
  /// The only element.
  Integer integer() const;

  /// Null for a literal.
  Context *context = nullptr;
  Value value;
  std::vector<Symbol> sizes;
  std::optional<Integers> elements;
  /// For a float constant with one element.
  std::optional<double> number;
  /// Every element lies between 0 and this.
  std::optional<Integer> ceiling;
  /// So many leading axes have the size 1 in some runs only because an `If` gave a lower rank.
  int64_t optionalAxes = 0;
  /// For the result of `Exp`, its input.
  std::shared_ptr<const Tensor> exponent;
  /// For a sum of such results, writes its logarithm without rounding the sum first.
  std::function<Tensor()> logarithm;
};

using Tensors = std::vector<Tensor>;

/// `x`, which must have no `optionalAxes`.
Tensor withFixedRank(const Tensor &x);

/// Of Int64.
Tensor tensorOf(Context &context, const Integer &scalar);
Tensor tensorOf(Context &context, const Integers &vector);
/// 0, 1, ..., count - 1, followed by so many axes of size 1.
Tensor positions(Context &context, const Integer &count, int64_t axesAfter = 0);

} // namespace sluice::onnx
