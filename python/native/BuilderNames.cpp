#include "python/native/BuilderNames.h"

using namespace sluice::builder;

namespace sluice::python {

// clang-format off
template <> std::span<const Spelling<DType>> spellings() {
  using enum DType;
  static constexpr Spelling<DType> all[] = {
      {"bool", Bool}, {"int8", Int8}, {"uint8", UInt8}, {"int32", Int32}, {"int64", Int64},
      {"float16", Float16}, {"bfloat16", BFloat16}, {"float32", Float32}, {"float64", Float64},
      {"complex64", Complex64}, {"complex128", Complex128}};
  return all;
}

template <> std::span<const Spelling<Storage>> spellings() {
  using enum Storage;
  static constexpr Spelling<Storage> all[] = {
      {"dense", Dense}, {"row_sparse", RowSparse}, {"csr", Csr}, {"state", State}};
  return all;
}

template <> std::span<const Spelling<Unary>> spellings() {
  using enum Unary;
  static constexpr Spelling<Unary> all[] = {
      {"negative", Negative}, {"absolute", Abs}, {"sign", Sign}, {"square", Square},
      {"reciprocal", Reciprocal}, {"sqrt", Sqrt}, {"rsqrt", Rsqrt}, {"cbrt", Cbrt}, {"exp", Exp},
      {"exp2", Exp2}, {"expm1", Expm1}, {"log", Log}, {"log2", Log2}, {"log10", Log10},
      {"log1p", Log1p}, {"erf", Erf}, {"expit", Sigmoid}, {"sin", Sin}, {"cos", Cos}, {"tan", Tan},
      {"arcsin", Asin}, {"arccos", Acos}, {"arctan", Atan}, {"sinh", Sinh}, {"cosh", Cosh},
      {"tanh", Tanh}, {"arcsinh", Asinh}, {"arccosh", Acosh}, {"arctanh", Atanh}, {"floor", Floor},
      {"ceil", Ceil}, {"trunc", Trunc}, {"rint", Round}, {"isnan", IsNan}, {"isinf", IsInf},
      {"isfinite", IsFinite}, {"signbit", SignBit}, {"logical_not", LogicalNot}, {"invert", Invert},
      {"real", Real}, {"imag", Imag}, {"conjugate", Conj}, {"angle", Angle}};
  return all;
}

template <> std::span<const Spelling<Binary>> spellings() {
  using enum Binary;
  static constexpr Spelling<Binary> all[] = {
      {"add", Add}, {"subtract", Subtract}, {"multiply", Multiply}, {"divide", Divide},
      {"floor_divide", FloorDivide}, {"remainder", Remainder}, {"fmod", Fmod}, {"power", Power},
      {"maximum", Maximum}, {"minimum", Minimum}, {"fmax", Fmax}, {"fmin", Fmin},
      {"arctan2", Atan2}, {"hypot", Hypot}, {"copysign", CopySign}, {"logaddexp", LogAddExp},
      {"complex", Complex}, {"equal", Equal}, {"not_equal", NotEqual}, {"less", Less},
      {"less_equal", LessEqual}, {"greater", Greater}, {"greater_equal", GreaterEqual},
      {"logical_and", LogicalAnd}, {"logical_or", LogicalOr}, {"logical_xor", LogicalXor},
      {"bitwise_and", BitwiseAnd}, {"bitwise_or", BitwiseOr}, {"bitwise_xor", BitwiseXor},
      {"left_shift", LeftShift}, {"right_shift", RightShift}};
  return all;
}

template <> std::span<const Spelling<Reduction>> spellings() {
  using enum Reduction;
  static constexpr Spelling<Reduction> all[] = {
      {"sum", Sum}, {"prod", Prod}, {"min", Min}, {"max", Max}, {"mean", Mean}, {"any", Any},
      {"all", All}, {"argmin", ArgMin}, {"argmax", ArgMax}};
  return all;
}

template <> std::span<const Spelling<IndexMode>> spellings() {
  using enum IndexMode;
  static constexpr Spelling<IndexMode> all[] = {
      {"raise", Raise}, {"clip", Clip}, {"wrap", Wrap}};
  return all;
}

template <> std::span<const Spelling<ScatterKind>> spellings() {
  using enum ScatterKind;
  static constexpr Spelling<ScatterKind> all[] = {
      {"set", Set}, {"add", Add}, {"min", Min}, {"max", Max}};
  return all;
}

template <> std::span<const Spelling<Pooling>> spellings() {
  using enum Pooling;
  static constexpr Spelling<Pooling> all[] = {
      {"sum", Sum}, {"mean", Mean}, {"max", Max}};
  return all;
}

template <> std::span<const Spelling<FftKind>> spellings() {
  using enum FftKind;
  static constexpr Spelling<FftKind> all[] = {
      {"fft", Fft}, {"ifft", Ifft}, {"rfft", Rfft}, {"irfft", Irfft}};
  return all;
}

template <> std::span<const Spelling<FftNorm>> spellings() {
  using enum FftNorm;
  static constexpr Spelling<FftNorm> all[] = {
      {"backward", Backward}, {"ortho", Ortho}, {"forward", Forward}};
  return all;
}
// clang-format on

} // namespace sluice::python
