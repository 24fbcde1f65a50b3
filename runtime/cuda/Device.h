#pragma once

#include "runtime/cuda/Recorder.h"

#include <cuda.h>

namespace sluice::runtime::cuda {

/// Fails unless there is such a GPU. Creates no context.
Chip describeChip(int ordinal);

/// A GPU's primary context, which the whole process shares.
class Device {
public:
  /// Fails unless there is such a GPU.
  explicit Device(int ordinal);

  /// Makes the device current, and then puts the caller's context back. Doing that with
  /// `cudaSetDevice` would create a context on GPU 0 for a thread that had none.
  ///
  /// It also lets the thread allocate, plan and wait for its own streams while a graph is being
  /// captured, by this thread or another. By default, that would break the capture.
  class Scope {
  public:
    explicit Scope(const Device &device);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUcontext previous = nullptr;
    /// Null when there is nothing to put back.
    decltype(&cuCtxSetCurrent) restore = nullptr;
  };

private:
  int ordinal;
  CUcontext context = nullptr;
};

} // namespace sluice::runtime::cuda
