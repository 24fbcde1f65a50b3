#pragma once

#include "runtime/device/Frame.h"
#include "runtime/format/KernelContract.h"

/// Which of a program's GPU code runs, and in what shape. Nothing here calls CUDA.
namespace sluice::runtime::cuda {

struct SelectedCode {
  /// A cubin, or PTX with a null at its end.
  const void *image;
  uint32_t architecture;
};

/// Fails for a GPU that is too old for Sluice, or a program that is for the CPU alone.
void requireGpuSupport(const Plan &plan, uint32_t architecture);

/// The latest cubin that the GPU runs, or else the latest PTX. Fails if there is neither.
SelectedCode selectCode(const Plan &plan, uint32_t architecture);

struct SelectedVariant {
  size_t index;
  unsigned blockX;
  unsigned blockY;
  /// With these, no thread has to loop. Fewer are correct too. A cluster counts as one.
  int64_t blocks;
  /// So many are sure to have enough work each to be worth starting.
  int64_t busyBlocks = 0;
  int64_t sharedBytes = 0;
};

/// The kernel's fastest variant in the code of `architecture` whose needs hold. `sharedBytes` is
/// the most that a launch may add.
SelectedVariant selectVariant(const format::KernelT &kernel, const format::LaunchT &launch,
                              const Frame &frame, uint32_t architecture, int64_t sharedBytes);

} // namespace sluice::runtime::cuda
