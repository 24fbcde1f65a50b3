#include "runtime/cuda/Device.h"

#include "runtime/cuda/Platform.h"
#include "runtime/cuda/Status.h"
#include "runtime/support/Error.h"

#include <atomic>
#include <cstdlib>

#include <dlfcn.h>

namespace sluice::runtime::cuda {
namespace {

template <typename Function>
Function *findInDriver(const char *symbol) {
  void *function = nullptr;
  SLUICE_CUDA_CALL(cudaGetDriverEntryPointByVersion, symbol, &function,
                   CUDART_VERSION / 1000 * 1000, cudaEnableDefault);
  if (!function)
    fail(SLUICE_UNAVAILABLE, "the CUDA driver lacks {}", symbol);
  return reinterpret_cast<Function *>(function);
}

/// Looked up, not linked, so that the library loads where there is no driver. They allocate
/// nothing, and fail only once the driver is gone, which the next call reports.
struct Driver {
  decltype(&cuCtxGetCurrent) getContext =
      findInDriver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) setContext =
      findInDriver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  decltype(&cuThreadExchangeStreamCaptureMode) exchangeCaptureMode =
      findInDriver<decltype(cuThreadExchangeStreamCaptureMode)>(
          "cuThreadExchangeStreamCaptureMode");
};

const Driver &driver() {
  static const Driver functions;
  return functions;
}

/// Does not start it.
bool hasDriverStarted() {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return false;
  auto *ask = reinterpret_cast<decltype(&cuDeviceGetCount)>(dlsym(library, "cuDeviceGetCount"));
  int count = 0;
  bool answers = ask && ask(&count) == CUDA_SUCCESS;
  dlclose(library);
  return answers;
}

/// The driver reads the variable only when it starts.
bool areAllGpusHidden() {
  const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible && (*visible == '\0' || *visible == '-') && !hasDriverStarted();
}

cudaError_t countDevices(int &count) {
  static std::atomic<bool> hasFoundOne = false;
  // A driver that found no GPU crashes when a forked child starts it again.
  if (!hasFoundOne && areAllGpusHidden())
    return cudaErrorNoDevice;
  cudaError_t error = cudaGetDeviceCount(&count);
  hasFoundOne = error == cudaSuccess;
  return error;
}

void requireDevice(int ordinal) {
  int count = 0;
  cudaError_t error = countDevices(count);
  if (error == cudaErrorInitializationError)
    failWith(error, "cudaGetDeviceCount");
  if (error != cudaSuccess)
    fail(
        SLUICE_UNAVAILABLE,
        "there is no cuda:{}: found no GPU with a driver for CUDA {} ({}); install NVIDIA's driver "
        "580 or later, check CUDA_VISIBLE_DEVICES, or run on the CPU",
        ordinal, CUDART_VERSION / 1000, cudaGetErrorName(error));
  if (ordinal < 0 || ordinal >= count)
    fail(SLUICE_UNAVAILABLE, "there is no cuda:{}: the GPU number must be in [0, {})", ordinal,
         count);
}

} // namespace

int deviceCount() noexcept {
  int count = 0;
  return countDevices(count) == cudaSuccess ? count : 0;
}

Chip describeChip(int ordinal) {
  requireDevice(ordinal);
  auto attribute = [&](cudaDeviceAttr name) {
    int value;
    SLUICE_CUDA_CALL(cudaDeviceGetAttribute, &value, name, ordinal);
    return value;
  };
  return {.architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                          attribute(cudaDevAttrComputeCapabilityMinor),
          .multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .maxSharedBytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

Device::Device(int ordinal) : ordinal(ordinal) {
  requireDevice(ordinal);
  CUcontext previous = nullptr;
  driver().getContext(&previous);
  SLUICE_CUDA_CALL(cudaSetDevice, ordinal);
  driver().getContext(&context);
  driver().setContext(previous);
}

Device::Scope::Scope(const Device &device) {
  driver().getContext(&previous);
  if (previous != device.context)
    driver().setContext(device.context);
  driver().exchangeCaptureMode(&captureMode);
  // A thread with no context is on GPU 0 already. Staying there spares later calls the switch.
  if (previous != device.context && (previous || device.ordinal != 0))
    restore = driver().setContext;
}

Device::Scope::~Scope() { // NOLINT(bugprone-exception-escape): the driver has been found.
  driver().exchangeCaptureMode(&captureMode);
  if (restore)
    restore(previous);
}

} // namespace sluice::runtime::cuda
