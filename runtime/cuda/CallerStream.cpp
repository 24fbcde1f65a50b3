#include "runtime/cuda/CallerStream.h"

#include "runtime/support/Error.h"

namespace sluice::runtime::cuda {

CaptureState captureStateOf(cudaStream_t stream) {
  cudaStreamCaptureStatus status;
  cudaError_t error = cudaStreamIsCapturing(stream, &status);
  if (error == cudaErrorStreamCaptureImplicit)
    fail(SLUICE_INVALID_ARGUMENT, "the legacy default stream cannot be used while a blocking "
                                  "stream is being captured; give another stream");
  check(error, "cudaStreamIsCapturing");
  if (status == cudaStreamCaptureStatusNone)
    return {};
  if (status == cudaStreamCaptureStatusInvalidated)
    fail(SLUICE_INVALID_ARGUMENT, "the stream is in a capture that an earlier error has broken");

  CaptureState state;
  const cudaGraphNode_t *nodes = nullptr;
  const cudaGraphEdgeData *edges = nullptr;
  size_t count = 0;
  SLUICE_CUDA_CALL(cudaStreamGetCaptureInfo, stream, &status, &state.id, &state.graph, &nodes,
                   &edges, &count);
  state.frontier = {nodes, count};
  return state;
}

} // namespace sluice::runtime::cuda
