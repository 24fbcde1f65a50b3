#pragma once

#include "runtime/cuda/Handles.h"
#include "runtime/cuda/Recorder.h"
#include "runtime/device/Frame.h"

#include <vector>

namespace sluice::runtime::cuda {

/// A program's own kernels, loaded on the current device.
class GeneratedKernels {
public:
  /// Fails when the program has no code that the chip runs.
  GeneratedKernels(const Plan &plan, const Chip &chip);

  /// Whether they all start by waiting for their predecessor.
  bool waitForPredecessor() const { return !library || architecture >= 90; }

  /// Records the fastest variant that suits the frame.
  void record(const format::LaunchT &launch, const Frame &frame, Recorder &recorder);

private:
  struct Variant {
    cudaKernel_t function;
    /// How many threads a multiprocessor holds at once.
    unsigned residentThreads;
  };

  Variant load(const format::GpuVariantT &variant, const Chip &chip);

  const Plan &plan;
  int multiprocessors;
  /// What a launch may add to any variant's own shared memory.
  int64_t spareSharedBytes;
  Owned<cudaLibrary_t, cudaLibraryUnload> library;
  /// Of the code in the library.
  uint32_t architecture = 0;
  /// By kernel, then by variant. Those of other architectures are empty.
  std::vector<std::vector<Variant>> variants;
  /// Kept so that recording allocates nothing.
  std::vector<Recorder::Argument> arguments;
};

} // namespace sluice::runtime::cuda
