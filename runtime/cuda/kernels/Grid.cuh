#pragma once

#include "runtime/cuda/Recorder.h"
#include "runtime/library/Arithmetic.h"

namespace sluice::runtime::cuda {

inline constexpr int warpLanes = 32;
inline constexpr unsigned allLanes = ~0U;

/// The widest load or store.
inline constexpr int vectorBytes = 16;

__device__ inline void awaitPredecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Opens a kernel: waits for the one ahead, then lets the one behind take its place in line.
__device__ inline void awaitTurn() {
  awaitPredecessor();
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// A block for each tile of the capacity, but no more than fill the chip.
inline unsigned blocksFor(int64_t capacity, int64_t tileSize, const Chip &chip,
                          int blocksPerMultiprocessor) {
  return std::clamp<int64_t>(ceilDiv(capacity, tileSize), 1,
                             chip.multiprocessors * blocksPerMultiprocessor);
}

__device__ inline int gridThread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int gridThreads() { return gridDim.x * blockDim.x; }

/// One of `parts` consecutive shares of [0, size), cut between tiles. Empty shares come last.
__device__ inline Interval tiledShare(int64_t size, int64_t tileSize, int parts, int part) {
  Interval tiles = evenShare(ceilDiv(size, tileSize), parts, part);
  return {min(tiles.begin * tileSize, size), min(tiles.end * tileSize, size)};
}

__device__ inline Interval blockShare(int64_t size, int64_t tileSize) {
  return tiledShare(size, tileSize, gridDim.x, blockIdx.x);
}

/// True in exactly one block: the last with any work, or else the first.
__device__ inline bool isLastShare(Interval share, int64_t size) {
  return share.end == size && (share.size() > 0 || blockIdx.x == 0);
}

/// Calls `use(i, source[i])` for each i from `first` to `end` in steps of `step`. Loads are issued
/// in batches, which the compiler cannot do where `use` writes memory.
template <int batch, typename T, typename Use>
__device__ void forEachLoaded(const T *source, int64_t first, int64_t end, int step, Use use) {
#pragma unroll 1
  for (; first < end; first += batch * step) {
    int left = min(end - first, int64_t{batch * step});
    T loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      loaded[i] = i * step < left ? (source + first)[i * step] : T{};
#pragma unroll
    for (int i = 0; i < batch; ++i)
      if (i * step < left)
        use(first + i * step, loaded[i]);
  }
}

/// As `std::bit_width`.
__device__ inline int bitWidth(uint64_t value) { return 64 - __clzll(value); }

} // namespace sluice::runtime::cuda
