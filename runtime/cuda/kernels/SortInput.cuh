#pragma once

#include "runtime/cuda/kernels/Sort.cuh"

/// How a kernel hands a `Sort` its input. Ahead of a merge it also sorts each tile, which spares a
/// kernel; its blocks then have a thread for each key of a tile.
namespace sluice::runtime::cuda {

/// Stands for each key past the end.
template <typename Key>
inline constexpr Key absentKey = ~Key{0};

template <typename Key, typename Value>
__device__ void putKey(const Sort<Key, Value> &sort, int64_t index, Key key, Value value) {
  sort.keys.input()[index] = key;
  if constexpr (Sort<Key, Value>::hasValues)
    sort.values.input()[index] = value;
}

/// All threads of a block call it together, each with its own index in one tile.
template <typename Key, typename Value>
__device__ void putTile(const Sort<Key, Value> &sort, int64_t index, Key key, Value value) {
  [[maybe_unused]] int origin = tile_sort::sortTile(key);
  if constexpr (Sort<Key, Value>::hasValues)
    value = tile_sort::valueFrom(origin, value);
  putKey(sort, index, key, value);
}

/// The grid calls `make(i, source[i], key, value)` for each i.
template <typename Key, typename Value, typename T, typename Make>
__device__ void putKeysOf(const Sort<Key, Value> &sort, const T *source, int64_t size, Make make) {
  Key key;
  Value value{};
  if (!sort.isMerged)
    return forEachLoaded<8>(source, gridThread(), size, gridThreads(), [&](int64_t i, T loaded) {
      make(i, loaded, key, value);
      putKey(sort, i, key, value);
    });
  for (int i = gridThread(); i < tile_sort::inWholeTiles(size); i += gridThreads()) {
    key = absentKey<Key>;
    if (i < size)
      make(i, source[i], key, value);
    putTile(sort, i, key, value);
  }
}

} // namespace sluice::runtime::cuda
