#pragma once

#include "runtime/cuda/kernels/TaskQueue.cuh"
#include "runtime/cuda/kernels/TileSort.cuh"
#include "runtime/library/ScratchCarver.h"

#include <cub/util_type.cuh>

#include <optional>

namespace sluice::runtime::cuda {

/// Least significant digit first.
namespace radix_sort {
inline constexpr int maxDigitBits = 9;
inline constexpr int radix = 1 << maxDigitBits;
/// Thread d keeps the books for digit d.
inline constexpr int threads = radix;
/// The fewest keys that are worth a block.
inline constexpr int leastShare = 4 * threads;
inline constexpr int blocksPerMultiprocessor = 2;

constexpr int passesFor(int keyBits) { return (keyBits + maxDigitBits - 1) / maxDigitBits; }
} // namespace radix_sort

/// Merging more keys takes longer than three passes of the radix sort.
inline constexpr int mostMergedKeys = 64 * tile_sort::tileSize;

/// What to sort. An earlier kernel must write it anew before each sort.
struct SortJob {
  int64_t size;
  /// All keys agree in any higher bits.
  int keyBits;
  TaskQueue tasks = {};
};

/// A stable sort by unsigned keys, of a size that is read on the device, and its scratch.
/// Keys, and values if any, are `uint32_t` or `uint64_t`. They come in through SortInput.cuh.
template <typename Key, typename Value = cub::NullType>
struct Sort {
  static constexpr bool hasValues = !std::is_same_v<Value, cub::NullType>;

  /// Passes go back and forth between two arrays.
  template <typename T>
  struct Buffers {
    T *even;
    T *odd;

    Buffers(ScratchCarver &carver, int64_t capacity)
        : even(carver.take<T>(tile_sort::inWholeTiles(capacity))), odd(carver.take<T>(capacity)) {}

    __device__ T *input() const { return even; }
    __device__ T *after(int passes) const { return passes % 2 == 0 ? even : odd; }
  };

  SortJob *job;
  int64_t capacity;
  /// A few keys are sorted in tiles, which one kernel merges, however long the keys are.
  bool isMerged;
  /// Of the radix sort.
  unsigned blocks;
  Buffers<Key> keys;
  Buffers<Value> values;
  /// A row of counts for each block's share of the keys, and a row of totals.
  int64_t *digitCounts;

  /// `idle` is memory that nothing else uses during the sort. It spares scratch if it is enough.
  Sort(ScratchCarver &carver, SortJob *job, int64_t capacity, const Chip &chip,
       int64_t *idle = nullptr, int64_t idleSize = 0)
      : job(job), capacity(capacity), isMerged(capacity <= mostMergedKeys),
        blocks(
            blocksFor(capacity, radix_sort::leastShare, chip, radix_sort::blocksPerMultiprocessor)),
        keys(carver, capacity), values(carver, hasValues ? capacity : 0) {
    int64_t counts = isMerged ? 0 : (blocks + 1) * radix_sort::radix;
    digitCounts = counts <= idleSize ? idle : carver.take<int64_t>(counts);
  }

  /// `mostKeyBits` bounds the job's, where the host knows a bound that is close.
  void record(Recorder &recorder, const Chip &chip, std::optional<int> mostKeyBits) const {
    if (isMerged)
      recordMerge(recorder, chip);
    else
      recordRadixSort(recorder, mostKeyBits);
  }

  __device__ const Key *sortedKeys() const { return keys.after(passes()); }
  __device__ const Value *sortedValues() const { return values.after(passes()); }

private:
  __device__ int passes() const { return isMerged ? 1 : radix_sort::passesFor(job->keyBits); }

  void recordMerge(Recorder &, const Chip &) const;
  void recordRadixSort(Recorder &, std::optional<int> mostKeyBits) const;
};

} // namespace sluice::runtime::cuda
