#pragma once

#include "sluice/builder/values.h"

// A field with no comment is the operand or the attribute of that name in docs/ops.md.

namespace sluice::builder {

// clang-format off
/// NumPy's functions of the same names. `Invert` is `~`, and `Round` rounds halves to even.
enum class Unary {
  Negative, Abs, Sign, Square, Reciprocal, Sqrt, Rsqrt, Cbrt,
  Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Erf, Sigmoid,
  Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
  Floor, Ceil, Trunc, Round, IsNan, IsInf, IsFinite, SignBit,
  LogicalNot, Invert, Real, Imag, Conj, Angle,
};

/// NumPy's functions of the same names. `Complex` makes a number of its two parts.
enum class Binary {
  Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Fmod, Power,
  Maximum, Minimum, Fmax, Fmin, Atan2, Hypot, CopySign, LogAddExp, Complex,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  LogicalAnd, LogicalOr, LogicalXor, BitwiseAnd, BitwiseOr, BitwiseXor, LeftShift, RightShift,
};
// clang-format on

/// `ArgMin` and `ArgMax` take one axis, or all.
enum class Reduction { Sum, Prod, Min, Max, Mean, Any, All, ArgMin, ArgMax };
enum class IndexMode { Raise, Clip, Wrap };
enum class ScatterKind { Set, Add, Min, Max };
enum class Pooling { Sum, Mean, Max };
enum class FftKind { Fft, Ifft, Rfft, Irfft };
enum class FftNorm { Backward, Ortho, Forward };

/// A negative axis counts from the end.
using Axes = std::vector<int64_t>;

/// `start:stop:step`, as in Python.
struct Slice {
  std::optional<Value> start = {}, stop = {};
  int64_t step = 1;
};

/// A negative amount cuts elements off.
struct Padding {
  Value before = 0, after = 0;
};

struct ReduceOptions {
  /// All of them, unless given.
  std::optional<Axes> axes = {};
  bool keepDims = false;
};

struct LayerNormOptions {
  std::optional<Value> weight = {}, bias = {};
  int64_t axis = -1;
  double epsilon = 1e-5;
};

struct TakeOptions {
  int64_t axis = 0;
  IndexMode mode = IndexMode::Raise;
};

struct ScatterOptions {
  ScatterKind kind = ScatterKind::Set;
  int64_t axis = 0;
  IndexMode mode = IndexMode::Raise;
  bool atomic = false;
};

struct SortOptions {
  int64_t axis = -1;
  bool descending = false;
};

struct TopKOptions {
  int64_t axis = -1;
  bool smallest = false;
};

struct UniqueOptions {
  std::optional<int64_t> axis = {};
  /// Each adds a result, in this order.
  bool index = false, inverse = false, counts = false;
};

struct FftOptions {
  Axes axes = {-1};
  FftNorm norm = FftNorm::Backward;
  /// For `Irfft` alone.
  std::optional<Value> n = {};
};

struct EmbeddingGradOptions {
  /// An id that gets no gradient.
  std::optional<int64_t> padding = {};
  bool atomic = false;
};

struct EmbeddingBagOptions {
  std::optional<Value> offsets = {}, weights = {};
  Pooling mode = Pooling::Sum;
  std::optional<int64_t> padding = {};
  /// For the gradient alone.
  bool atomic = false;
};

/// Either `offsets`, or `ids` and `count`.
struct Segments {
  std::optional<Value> offsets = {}, ids = {}, count = {};
};

struct NmsOptions {
  std::optional<Value> scores = {}, valid = {}, classes = {}, limit = {};
};

struct ProposalOptions {
  Value threshold = 0.7;
  int32_t preN = 6000, postN = 300, minSize = 16, stride = 16;
  std::vector<double> scales = {4, 8, 16, 32}, ratios = {0.5, 1, 2};
  bool iouLoss = false;
  /// False gives `graph.proposal`, which takes one image.
  bool batched = true;
};

/// One tensor that AdamW updates. `weights`, `m`, `v` and `master` are states.
struct AdamwGroup {
  Value weights, gradient, m, v;
  std::optional<Value> master = {};
  Value lr = 1.0, eta = 1.0, decay = 0.0;
};

struct AdamwOptions {
  Value scale = 1.0, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;
  std::optional<Value> clip = {};
};

struct BernoulliOptions {
  /// That of the parameter, unless given.
  std::optional<Values> shape = {};
  DType dtype = DType::Bool;
  /// Whether the parameter is a logit, and not a probability.
  bool logit = false;
};

struct NormalOptions {
  std::optional<Value> loc = {}, scale = {};
  /// That of the parameters, unless given.
  std::optional<Values> shape = {};
  DType dtype = DType::Float32;
};

/// A result of a host callback.
struct CallbackResult {
  DType dtype = DType::Float32;
  Values shape = {};
};

} // namespace sluice::builder
