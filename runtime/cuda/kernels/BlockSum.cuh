#pragma once

#include "runtime/cuda/kernels/Grid.cuh"

namespace sluice::runtime::cuda {

/// Gives every lane the sum.
template <typename T>
__device__ T warpSum(T value) {
  for (int gap = 1; gap < warpLanes; gap *= 2)
    value += __shfl_xor_sync(allLanes, value, gap);
  return value;
}

/// Gives every thread of the block the sum, in a fixed order. Call it once in a kernel.
template <int threads, typename T>
__device__ T blockSum(T value) {
  __shared__ T ofWarps[threads / warpLanes];
  value = warpSum(value);
  if (threadIdx.x % warpLanes == 0)
    ofWarps[threadIdx.x / warpLanes] = value;
  __syncthreads();
  value = 0;
  for (T ofWarp : ofWarps)
    value += ofWarp;
  return value;
}

} // namespace sluice::runtime::cuda
