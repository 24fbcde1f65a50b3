#include "python/cuda/Cuda.h"
#include "python/native/Failure.h"

#include <algorithm>
#include <map>

#include <cuda.h>

namespace sluice::python::cuda {
namespace {

void require(cudaError_t error, const char *action) {
  if (error == cudaSuccess)
    return;
  sluice_status status = SLUICE_DEVICE_FAILURE;
  if (error == cudaErrorMemoryAllocation)
    status = SLUICE_OUT_OF_MEMORY;
  else if (error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver)
    status = SLUICE_UNAVAILABLE;
  throw Failure(status, std::string("cannot ") + action + ": " + cudaGetErrorString(error));
}

cudaStream_t native(Handle handle) { return reinterpret_cast<cudaStream_t>(handle); }

template <typename Function>
Function *findInDriver(const char *symbol) {
  void *function = nullptr;
  require(cudaGetDriverEntryPointByVersion(symbol, &function, CUDART_VERSION / 1000 * 1000,
                                           cudaEnableDefault),
          "find a GPU");
  return reinterpret_cast<Function *>(function);
}

/// Null if the thread has none.
CUcontext currentContext() {
  static auto *get = findInDriver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  get(&context);
  return context;
}

/// Puts the thread's context back afterwards. Doing that with `cudaSetDevice` would create one on
/// GPU 0 for a thread that had none. It also lets the thread allocate and wait without harm to
/// anyone's graph capture.
class OnDevice {
public:
  explicit OnDevice(int device) {
    static auto *set = findInDriver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    int current = 0;
    if (!previous || (cudaGetDevice(&current) == cudaSuccess && current != device))
      cudaSetDevice(device);
    if (current != device)
      restore = set;
    cudaThreadExchangeStreamCaptureMode(&mode);
  }
  OnDevice(const OnDevice &) = delete;
  OnDevice &operator=(const OnDevice &) = delete;
  ~OnDevice() {
    cudaThreadExchangeStreamCaptureMode(&mode);
    if (restore)
      restore(previous);
  }

private:
  CUcontext previous = currentContext();
  decltype(&cuCtxSetCurrent) restore = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
};

/// The default pool gives its memory back at every wait, may make one stream wait for another to
/// reuse a block, and is not ours to tune.
cudaMemPool_t createPool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  require(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  uint64_t keptBytes = 256 << 20;
  require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keptBytes),
          "create a memory pool");
  int mayAddWaits = 0;
  require(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &mayAddWaits),
          "create a memory pool");
  return pool;
}

__global__ void storeElement(Element *target, Element value) { *target = value; }

__global__ void repackElements(const __grid_constant__ Repack repack, int64_t count) {
  int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t at = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; at < count; at += stride)
    repack.copy(at, 1);
}

/// Unlike `cudaGetLastError` after a launch, this never gives the error of an earlier call.
template <typename... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, Handle stream,
                   std::type_identity_t<Parameters>... values) {
  void *arguments[] = {static_cast<void *>(&values)...};
  return cudaLaunchKernel(kernel, blocks, threads, arguments, 0, native(stream));
}

} // namespace

int currentDevice() {
  int device = 0;
  require(cudaGetDevice(&device), "find a GPU");
  // With no context, that was only where this copy of CUDA's runtime had last been.
  return currentContext() ? device : 0;
}

void loadKernels(int device) {
  OnDevice current(device);
  cudaFuncAttributes attributes;
  require(cudaFuncGetAttributes(&attributes, storeElement), "load a kernel");
  require(cudaFuncGetAttributes(&attributes, repackElements), "load a kernel");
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
  require(launch(storeElement, 1, 1, handle, reinterpret_cast<Element *>(target), value),
          "pass a scalar");
}

void Stream::repack(const Repack &repack) const {
  constexpr int64_t threads = 256, mostBlocks = 2048;
  OnDevice current(device);
  int64_t count = repack.tensor.count();
  auto blocks = static_cast<unsigned>(std::min((count + threads - 1) / threads, mostBlocks));
  require(launch(repackElements, blocks, threads, handle, repack, count), "copy a strided array");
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
