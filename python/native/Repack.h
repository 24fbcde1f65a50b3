#pragma once

#include "python/native/Tensor.h"

#include <cstring>

#ifdef __CUDACC__
#define SLUICE_ANYWHERE __host__ __device__
#else
#define SLUICE_ANYWHERE
#endif

namespace sluice::python {

/// A copy between a tensor in any layout and its packed form, on the CPU or on a GPU.
struct Repack {
  Tensor tensor;
  std::byte *packed = nullptr;
  /// The tensor is int32, and its packed form int64.
  bool widens = false;
  bool writesBack = false;

  /// Copies elements that lie in one run of the last axis. `first` counts in row-major order.
  SLUICE_ANYWHERE void copy(int64_t first, int64_t count) const {
    switch (tensor.partWidth()) {
    case 1:
      return copyParts<uint8_t>(first, count);
    case 2:
      return copyParts<uint16_t>(first, count);
    case 4:
      return widens ? copyParts<int32_t, int64_t>(first, count) : copyParts<uint32_t>(first, count);
    default:
      return copyParts<uint64_t>(first, count);
    }
  }

private:
  template <typename Word, typename PackedWord = Word>
  SLUICE_ANYWHERE void copyParts(int64_t first, int64_t count) const {
    std::byte *element = tensor.data;
    int64_t rest = first;
    for (int axis = tensor.rank; axis-- > 0; rest /= tensor.shape[axis])
      element += rest % tensor.shape[axis] * tensor.strides[axis];
    int64_t stride = tensor.rank > 0 ? tensor.strides[tensor.rank - 1] : 0;
    int parts = tensor.width() / sizeof(Word);
    PackedWord *word = reinterpret_cast<PackedWord *>(packed) + first * parts;
    for (; count > 0; --count, element += stride)
      for (int part = 0; part < parts; ++part, ++word) {
        Word stored = writesBack ? convert<Word>(*word, part) : 0;
        if (writesBack) {
          memcpy(element + part * sizeof stored, &stored, sizeof stored);
        } else {
          memcpy(&stored, element + part * sizeof stored, sizeof stored);
          *word = convert(stored, part);
        }
      }
  }

  /// Is its own inverse.
  template <typename Word>
  SLUICE_ANYWHERE Word convert(Word word, int part) const {
    uint64_t bits = word;
    if (tensor.isSwapped) {
      uint64_t reversed = 0;
      for (size_t byte = 0; byte < sizeof word; ++byte, bits >>= 8)
        reversed = reversed << 8 | (bits & 0xff);
      bits = reversed;
    }
    if (tensor.isNegated != (tensor.isConjugated && part == 1))
      bits = tensor.dtype.code <= kDLUInt ? -bits : bits ^ uint64_t{1} << (8 * sizeof word - 1);
    return static_cast<Word>(bits);
  }
};

} // namespace sluice::python
