// The little of CUDA that arguments need. Callers hold the GIL. Only two functions wait.

#pragma once

#include "python/native/Repack.h"

#include <array>

namespace sluice::python::cuda {

/// A stream as DLPack numbers it, which is also a valid cudaStream_t.
using Handle = uintptr_t;
inline constexpr Handle noStream = 0;
inline constexpr Handle legacyStream = 1;
inline constexpr Handle perThreadStream = 2;

/// Room for any one element.
struct alignas(8) Element : std::array<std::byte, 16> {};

int currentDevice();

/// Those of `store` and `repack`, whose first use could otherwise wait for the device. It may wait.
void loadKernels(int device);

/// A GPU, pinned memory, or else the CPU.
DLDevice locate(const void *address);

struct Stream {
  int device = 0;
  Handle handle = noStream;

  bool isCapturing() const;
  /// Later work here follows the work that `earlier` has now.
  void follow(Handle earlier) const;
  void store(std::byte *target, Element value) const;
  void repack(const Repack &repack) const;
  /// The memory is freed in stream order too.
  std::shared_ptr<std::byte> allocate(size_t bytes) const;
  void synchronize() const;
};

} // namespace sluice::python::cuda
