#include "compiler/builder/Types.h"

#include "compiler/builder/Text.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace sluice::builder {
namespace {

struct Traits {
  std::string_view numpyName, mlirName;
  Category category;
  size_t bytes;
};

const Traits &traitsOf(DType dtype) {
  static constexpr std::array<Traits, 11> all{{
      {"bool", "i1", Category::Bool, 1},
      {"int8", "i8", Category::Integer, 1},
      {"uint8", "ui8", Category::Integer, 1},
      {"int32", "i32", Category::Integer, 4},
      {"int64", "i64", Category::Integer, 8},
      {"float16", "f16", Category::Float, 2},
      {"bfloat16", "bf16", Category::Float, 2},
      {"float32", "f32", Category::Float, 4},
      {"float64", "f64", Category::Float, 8},
      {"complex64", "complex<f32>", Category::Complex, 8},
      {"complex128", "complex<f64>", Category::Complex, 16},
  }};
  return all[static_cast<size_t>(dtype)];
}

} // namespace

Category categoryOf(DType dtype) { return traitsOf(dtype).category; }
size_t bytesOf(DType dtype) { return traitsOf(dtype).bytes; }
std::string_view numpyName(DType dtype) { return traitsOf(dtype).numpyName; }

DType partOf(DType dtype) {
  if (categoryOf(dtype) != Category::Complex)
    return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

DType promote(DType left, DType right) {
  auto [low, high] = std::minmax(left, right);
  if (low == high)
    return high;
  if (categoryOf(high) == Category::Complex)
    return promote(partOf(low), partOf(high)) == DType::Float32 ? DType::Complex64
                                                                : DType::Complex128;
  if (categoryOf(low) == categoryOf(high))
    return bytesOf(low) == bytesOf(high) ? workingType(high) : high;
  return bytesOf(low) > 1 ? DType::Float64 : high;
}

DType inexact(DType dtype) {
  return categoryOf(dtype) < Category::Float ? promote(dtype, DType::Float16) : dtype;
}

DType workingType(DType dtype) {
  if (dtype == DType::Bool || dtype == DType::UInt8)
    return DType::Int32;
  return bytesOf(dtype) == 2 ? DType::Float32 : dtype;
}

Type weakType(Category category) {
  constexpr std::array widest{DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
  return {.dtype = widest[static_cast<size_t>(category)], .isWeak = true};
}

Type commonType(const Values &operands) {
  std::optional<DType> strong;
  Category weak = Category::Bool;
  for (const Value &operand : operands) {
    if (operand.type().isWeak)
      weak = std::max(weak, categoryOf(operand));
    else
      strong = promote(strong.value_or(DType::Bool), dtypeOf(operand));
  }
  if (!strong)
    return weakType(weak);
  if (weak <= categoryOf(*strong))
    return {*strong};
  return {categoryOf(*strong) == Category::Float ? promote(*strong, DType::Complex64)
                                                 : weakType(weak).dtype};
}

DType resultType(const Values &operands) { return commonType(operands).dtype; }

std::optional<int64_t> integerOf(const Value &x) {
  std::optional<Literal> literal = x.literal();
  const int64_t *number = literal ? std::get_if<int64_t>(&*literal) : nullptr;
  return number ? std::optional(*number) : std::nullopt;
}

std::optional<double> numberOf(const Value &x) {
  std::optional<Literal> literal = x.literal();
  if (!literal || categoryOf(x) == Category::Complex)
    return std::nullopt;
  if (const bool *truth = std::get_if<bool>(&*literal))
    return *truth;
  return integerOf(x) ? static_cast<double>(*integerOf(x)) : std::get<double>(*literal);
}

Axes firstAxes(int64_t count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::string mlirType(const Type &type, bool isBoxed) {
  std::string inner;
  for (int64_t size : type.shape)
    inner += size == dynamic ? "?x" : text("{}x", size);
  inner += type.isWeak && type.dtype == DType::Int64 ? "index" : traitsOf(type.dtype).mlirName;
  if (type.storage == Storage::Dense && type.shape.empty() && !isBoxed)
    return inner;
  constexpr std::array wrappers{"tensor", "!graph.rsp", "!graph.csr", "!graph.state"};
  return text("{}<{}>", wrappers[static_cast<size_t>(type.storage)], inner);
}

} // namespace sluice::builder
