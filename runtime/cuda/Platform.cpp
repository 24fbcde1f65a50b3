#include "runtime/cuda/Platform.h"

#include "runtime/cuda/Device.h"
#include "runtime/cuda/Handles.h"

#include <nvtx3/nvToolsExt.h>

namespace sluice::runtime::cuda {
namespace {

/// Runs `enqueue` on a stream of its own, and waits for that alone.
template <typename Enqueue>
void runAlone(int device, const Enqueue &enqueue) {
  Device::Scope scope{Device(device)};
  Stream stream = createStream();
  enqueue(stream.get());
  SLUICE_CUDA_CALL(cudaStreamSynchronize, stream.get());
}

} // namespace

int architecture(int device) { return describeChip(device).architecture; }

void *allocate(DLDevice device, size_t bytes) {
  Device::Scope scope{Device(device.device_id)};
  bool pinned = device.device_type == kDLCUDAHost;
  void *memory = nullptr;
  cudaError_t error =
      pinned ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
             : cudaMalloc(&memory, bytes);
  if (error == cudaErrorMemoryAllocation)
    return nullptr;
  check(error, pinned ? "cudaHostAlloc" : "cudaMalloc");
  return memory;
}

void release(DLDevice device, void *memory) noexcept {
  std::optional<Device::Scope> scope;
  try {
    scope.emplace(Device(device.device_id));
  } catch (...) { // NOLINT(bugprone-empty-catch): an address names its own device.
  }
  if (device.device_type == kDLCUDAHost)
    cudaFreeHost(memory);
  else
    cudaFree(memory);
}

void copy(int device, void *target, const void *source, size_t bytes) {
  runAlone(device, [&](cudaStream_t stream) {
    SLUICE_CUDA_CALL(cudaMemcpyAsync, target, source, bytes, cudaMemcpyDefault, stream);
  });
}

void clear(int device, void *target, size_t bytes) {
  runAlone(device, [&](cudaStream_t stream) {
    SLUICE_CUDA_CALL(cudaMemsetAsync, target, 0, bytes, stream);
  });
}

ProfilerRange::ProfilerRange(const std::string &name) { nvtxRangePushA(name.c_str()); }

ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

} // namespace sluice::runtime::cuda
