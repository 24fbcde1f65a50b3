#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace sluice::python {

inline constexpr DLDevice cpu{kDLCPU, 0};
inline constexpr DLDataType int32Type{kDLInt, 32, 1};
inline constexpr DLDataType int64Type{kDLInt, 64, 1};

constexpr bool operator==(DLDevice left, DLDevice right) {
  return left.device_type == right.device_type &&
         (left.device_type != kDLCUDA || left.device_id == right.device_id);
}

constexpr bool operator==(DLDataType left, DLDataType right) {
  return left.code == right.code && left.bits == right.bits && left.lanes == right.lanes;
}

/// "cpu", "pinned" or "cuda:0".
std::string nameOf(DLDevice device);

/// The arrays that a value consists of.
enum class Part { Values, Indices, Offsets };

/// Memory in any layout. It owns nothing.
struct Tensor {
  static constexpr int maxRank = 16;

  static Tensor of(const DLTensor &tensor);

  /// Refuses a rank that does not fit.
  void setRank(int64_t axes);
  void packStrides();

  constexpr int width() const { return dtype.bits / 8; }
  /// A complex element has two parts.
  constexpr int partWidth() const { return dtype.code == kDLComplex ? width() / 2 : width(); }
  int64_t count() const;
  /// Whether a program can use it as it lies.
  bool isPacked() const;
  /// It may say so of elements that interleave in an unusual way.
  bool mayOverlapItself() const;
  /// Valid while this lives.
  DLTensor packedView();

  std::byte *data = nullptr;
  DLDevice device = cpu;
  DLDataType dtype{};
  int rank = 0;
  int64_t shape[maxRank]{};
  /// In bytes.
  int64_t strides[maxRank]{};
  bool isReadOnly = false;
  /// What lies in memory is the value with its bytes reversed, its conjugate, or its negative.
  bool isSwapped = false;
  bool isConjugated = false;
  bool isNegated = false;
};

/// Freeing it may wait for the device.
std::shared_ptr<std::byte> allocate(DLDevice device, size_t bytes);

} // namespace sluice::python
