#pragma once

#include "runtime/cuda/kernels/Sort.cuh"

#include <cub/block/block_merge_sort.cuh>

namespace sluice::runtime::cuda {

/// How a kernel hands a `Sort` its input, tile by tile. Ahead of a merge it also sorts each tile,
/// which spares a kernel. All threads of a block call it together.
template <int threads, typename Key, typename Value>
class SortInput {
public:
  static constexpr int tileSize = run_merge::tileSize;
  static constexpr int items = tileSize / threads;

  __device__ explicit SortInput(const Sort<Key, Value> &sort) : sort(sort) {}

  /// The grid calls `make(i, source[i], key, value)` for each i. Equal keys keep this order.
  template <typename T, typename Make>
  __device__ void fill(const T *source, int64_t size, Make make) const {
    for (int64_t tile = int64_t{blockIdx.x} * tileSize; tile < size; tile += gridDim.x * tileSize) {
      int valid = min(size - tile, int64_t{tileSize});
      T loaded[items];
#pragma unroll
      for (int i = 0; i < items; ++i)
        loaded[i] = placeOf(i) < valid ? (source + tile)[placeOf(i)] : T{};
      Key keys[items];
      Value values[items] = {};
#pragma unroll
      for (int i = 0; i < items; ++i) {
        keys[i] = absent;
        if (placeOf(i) < valid)
          make(tile + placeOf(i), loaded[i], keys[i], values[i]);
      }
      put(tile, valid, keys, values);
    }
  }

  /// Stands for each key past the end.
  static constexpr Key absent = ~Key{0};

  /// Item i of a thread is number `i * threads + threadIdx.x` of the tile. Equal keys get some
  /// fixed order, and no true key may be `absent`.
  __device__ void put(int64_t tile, int valid, Key (&keys)[items], Value (&values)[items]) const {
    if (sort.isMerged) {
      using TileSort = cub::BlockMergeSort<Key, threads, items, Value>;
      __shared__ typename TileSort::TempStorage storage;
      TileSort(storage).StableSort(keys, values, ::cuda::std::less<Key>());
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < items; ++i)
      if (placeOf(i) < valid) {
        sort.keys.input()[tile + placeOf(i)] = keys[i];
        if constexpr (Sort<Key, Value>::hasValues)
          sort.values.input()[tile + placeOf(i)] = values[i];
      }
  }

private:
  /// The tile's sort wants neighbours in one thread, and memory wants them in neighbouring threads.
  __device__ int placeOf(int item) const {
    return sort.isMerged ? threadIdx.x * items + item : item * threads + threadIdx.x;
  }

  const Sort<Key, Value> &sort;
};

template <int threads, typename Key, typename Value>
__device__ SortInput<threads, Key, Value> inputOf(const Sort<Key, Value> &sort) {
  return SortInput<threads, Key, Value>(sort);
}

} // namespace sluice::runtime::cuda
