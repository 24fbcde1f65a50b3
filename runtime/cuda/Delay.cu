#include "runtime/cuda/Delay.h"

#include "runtime/cuda/Status.h"

namespace sluice::runtime::cuda {
namespace {

__device__ int64_t now() {
  int64_t nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void spin(int64_t nanoseconds) {
  for (int64_t start = now(); now() - start < nanoseconds;)
    ;
}

} // namespace

void delay(cudaStream_t stream, int64_t nanoseconds) {
  void *argument = &nanoseconds;
  SLUICE_CUDA_CALL(cudaLaunchKernel, reinterpret_cast<void *>(spin), 1, 1, &argument, 0, stream);
}

} // namespace sluice::runtime::cuda
