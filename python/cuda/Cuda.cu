#include "python/cuda/Cuda.h"
#include "python/native/Failure.h"

#include <algorithm>
#include <map>

namespace sluice::python::cuda {
namespace {

void require(cudaError_t error, const char *action) {
  if (error == cudaSuccess)
    return;
  cudaGetLastError();
  sluice_status status = SLUICE_DEVICE_FAILURE;
  if (error == cudaErrorMemoryAllocation)
    status = SLUICE_OUT_OF_MEMORY;
  else if (error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver)
    status = SLUICE_UNAVAILABLE;
  throw Failure(status, std::string("cannot ") + action + ": " + cudaGetErrorString(error));
}

cudaStream_t native(Handle handle) { return reinterpret_cast<cudaStream_t>(handle); }

/// Also lets this thread allocate and wait without harm to anyone's graph capture.
class OnDevice {
public:
  explicit OnDevice(int device) : device(device) {
    if (cudaGetDevice(&previous) == cudaSuccess && previous != device)
      cudaSetDevice(device);
    cudaThreadExchangeStreamCaptureMode(&mode);
  }
  OnDevice(const OnDevice &) = delete;
  OnDevice &operator=(const OnDevice &) = delete;
  ~OnDevice() {
    cudaThreadExchangeStreamCaptureMode(&mode);
    if (previous != device)
      cudaSetDevice(previous);
  }

private:
  int device;
  int previous = device;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
};

/// The default pool gives its memory back at every wait, and is not ours to tune.
cudaMemPool_t createPool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  require(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  uint64_t keptBytes = 256 << 20;
  require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keptBytes),
          "create a memory pool");
  return pool;
}

__global__ void storeElement(Element *target, Element value) { *target = value; }

__global__ void repackElements(const __grid_constant__ Repack repack, int64_t count) {
  int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t at = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; at < count; at += stride)
    repack.copy(at, 1);
}

} // namespace

int currentDevice() {
  int device = 0;
  require(cudaGetDevice(&device), "find a GPU");
  return device;
}

DLDevice locate(const void *address) {
  cudaPointerAttributes attributes{};
  require(cudaPointerGetAttributes(&attributes, address), "find a GPU");
  if (attributes.type == cudaMemoryTypeUnregistered)
    return cpu;
  return attributes.type == cudaMemoryTypeHost ? DLDevice{kDLCUDAHost, 0}
                                               : DLDevice{kDLCUDA, attributes.device};
}

bool Stream::isCapturing() const {
  if (handle == legacyStream)
    return false;
  OnDevice current(device);
  cudaStreamCaptureStatus status{};
  require(cudaStreamIsCapturing(native(handle), &status), "use the stream");
  return status != cudaStreamCaptureStatusNone;
}

void Stream::follow(Handle earlier) const {
  static std::map<int, cudaEvent_t> events;
  OnDevice current(device);
  cudaEvent_t &event = events[device];
  if (!event)
    require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  require(cudaEventRecord(event, native(earlier)), "order two streams");
  require(cudaStreamWaitEvent(native(handle), event), "order two streams");
}

void Stream::store(std::byte *target, Element value) const {
  OnDevice current(device);
  storeElement<<<1, 1, 0, native(handle)>>>(reinterpret_cast<Element *>(target), value);
  require(cudaGetLastError(), "pass a scalar");
}

void Stream::repack(const Repack &repack) const {
  constexpr int64_t threads = 256, mostBlocks = 2048;
  OnDevice current(device);
  int64_t count = repack.tensor.count();
  auto blocks = static_cast<unsigned>(std::min((count + threads - 1) / threads, mostBlocks));
  repackElements<<<blocks, threads, 0, native(handle)>>>(repack, count);
  require(cudaGetLastError(), "copy a strided array");
}

std::shared_ptr<std::byte> Stream::allocate(size_t bytes) const {
  static std::map<int, cudaMemPool_t> pools;
  OnDevice current(device);
  cudaMemPool_t &pool = pools[device];
  if (!pool)
    pool = createPool(device);
  void *memory = nullptr;
  require(cudaMallocFromPoolAsync(&memory, bytes, pool, native(handle)), "allocate a packed copy");
  return {static_cast<std::byte *>(memory), [stream = *this](std::byte *memory) {
            OnDevice current(stream.device);
            cudaFreeAsync(memory, native(stream.handle));
          }};
}

void Stream::synchronize() const {
  OnDevice current(device);
  require(cudaStreamSynchronize(native(handle)), "wait for the stream");
}

} // namespace sluice::python::cuda
