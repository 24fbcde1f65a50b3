#pragma once

#include "runtime/cuda/Status.h"

#include <span>

namespace sluice::runtime::cuda {

/// Handle 0 means one stream or another, depending on how its user was compiled.
inline cudaStream_t callerStreamOf(void *stream) {
  return stream ? static_cast<cudaStream_t>(stream) : cudaStreamLegacy;
}

/// A handle may be reused once its stream is destroyed, and the per-thread one names many streams.
/// An id names one stream for the life of the process.
struct NamedStream {
  cudaStream_t handle;
  unsigned long long id = 0;

  explicit NamedStream(cudaStream_t stream) : handle(stream) {
    SLUICE_CUDA_CALL(cudaStreamGetId, handle, &id);
  }
};

struct CaptureState {
  /// Null unless the stream is capturing.
  cudaGraph_t graph = nullptr;
  unsigned long long id = 0;
  /// The nodes that the stream's next work follows. Valid until the stream is used again.
  std::span<const cudaGraphNode_t> frontier;
};

/// Refuses a stream that can take no work. The device must be current.
CaptureState captureStateOf(cudaStream_t stream);

} // namespace sluice::runtime::cuda
