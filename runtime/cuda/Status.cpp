#include "runtime/cuda/Status.h"

#include "runtime/support/Error.h"

namespace sluice::runtime::cuda {
namespace {

sluice_status statusOf(cudaError_t error) {
  switch (error) {
  case cudaErrorMemoryAllocation:
    return SLUICE_OUT_OF_MEMORY;
  case cudaErrorCompatNotSupportedOnDevice:
  case cudaErrorDevicesUnavailable:
  case cudaErrorInitializationError:
  case cudaErrorInsufficientDriver:
  case cudaErrorInvalidDevice:
  case cudaErrorJitCompilationDisabled:
  case cudaErrorJitCompilerNotFound:
  case cudaErrorNoDevice:
  case cudaErrorNoKernelImageForDevice:
  case cudaErrorStubLibrary:
  case cudaErrorSystemDriverMismatch:
  case cudaErrorUnsupportedPtxVersion:
    return SLUICE_UNAVAILABLE;
  case cudaErrorInvalidKernelImage:
  case cudaErrorInvalidPtx:
  case cudaErrorSymbolNotFound:
    return SLUICE_INVALID_PROGRAM;
  default:
    return SLUICE_DEVICE_FAILURE;
  }
}

const char *adviceOn(cudaError_t error) {
  switch (error) {
  case cudaErrorMemoryAllocation:
    return "; free some memory, or release earlier results";
  case cudaErrorNoKernelImageForDevice:
    return "; build Sluice with this GPU in CMAKE_CUDA_ARCHITECTURES";
  case cudaErrorJitCompilationDisabled:
    return "; unset CUDA_DISABLE_PTX_JIT";
  case cudaErrorInitializationError:
    return "; if this process was forked after CUDA had started, spawn it instead";
  case cudaErrorCompatNotSupportedOnDevice:
  case cudaErrorInsufficientDriver:
  case cudaErrorJitCompilerNotFound:
  case cudaErrorSystemDriverMismatch:
  case cudaErrorUnsupportedPtxVersion:
    return "; install a later NVIDIA driver";
  default:
    return "";
  }
}

} // namespace

void failWith(cudaError_t error, const char *call) {
  fail(statusOf(error), "{} failed: {} ({}){}", call, cudaGetErrorString(error),
       cudaGetErrorName(error), adviceOn(error));
}

} // namespace sluice::runtime::cuda
