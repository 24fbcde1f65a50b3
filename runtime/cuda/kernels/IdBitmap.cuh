#pragma once

#include "runtime/cuda/kernels/Grid.cuh"

/// A bit for each key that occurs. Keys must leave `~0U` unused.
namespace sluice::runtime::cuda::id_bitmap {

/// A bitmap of up to this many words is faster than a sort.
constexpr int64_t mostWordsFor(int64_t ids) {
  return std::clamp<int64_t>(4 * ids, 1 << 20, (1 << 27) - 1);
}

/// For the whole grid. It may clear up to 3 more words.
__device__ inline void clear(uint32_t *bitmap, int64_t words) {
  for (int64_t i = gridThread(); i < ceilDiv(words, 4); i += gridThreads())
    reinterpret_cast<uint4 *>(bitmap)[i] = {};
}

/// Atomics on one address run one by one, so a hot key must stop here, in a block's cache of marked
/// keys. It touches no global memory until it marks.
class Marker {
public:
  __device__ Marker() {
    __shared__ uint32_t cache[1 << cacheBits];
    marked = cache;
    for (int i = threadIdx.x; i < 1 << cacheBits; i += blockDim.x)
      marked[i] = ~0U;
    __syncthreads();
  }

  __device__ void mark(uint32_t *bitmap, uint32_t key) const {
    constexpr uint32_t goldenRatio = 0x9e3779b9;
    if (atomicExch(&marked[key * goldenRatio >> (32 - cacheBits)], key) != key)
      atomicOr(&bitmap[key / 32], 1U << key % 32);
  }

private:
  static constexpr int cacheBits = 13;
  uint32_t *marked;
};

/// For a `Selection`.
struct Flags {
  static constexpr int perChunk = 32;

  const uint32_t *words;
  int64_t size;

  __device__ int64_t chunks() const { return size; }
  __device__ uint32_t operator()(int64_t chunk) const { return words[chunk]; }
};

} // namespace sluice::runtime::cuda::id_bitmap
