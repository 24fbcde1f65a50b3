#pragma once

#include "runtime/cuda/kernels/RunMerge.cuh"
#include "runtime/library/RowSorting.h"
#include "runtime/library/ScratchCarver.h"

namespace sluice::runtime::cuda {

/// Rows of keys, each with the position that it came from.
template <typename Key>
struct KeyedRows {
  Key *keys = nullptr;
  int64_t *positions = nullptr;

  static KeyedRows carve(ScratchCarver &carver, int64_t size) {
    return {carver.take<Key>(size), carver.take<int64_t>(size)};
  }
};

/// A stable sort of any number of rows, and its scratch. One kernel sorts tiles, each of which is
/// several short rows or a piece of a long one, and each further kernel merges runs.
template <typename Key>
struct RowSort {
  /// The capacity of the rows that are sorted.
  int64_t longest;
  run_merge::Rounds rounds;
  /// Merges go back and forth between this and the results.
  KeyedRows<Key> spare;

  RowSort(ScratchCarver &carver, int64_t rows, int64_t longest)
      : longest(longest),
        rounds(rows * longest <= row_sorting::mostKeysInOneRound ? run_merge::Rounds::single()
                                                                 : run_merge::Rounds::narrow()),
        spare(KeyedRows<Key>::carve(carver, longest > row_sorting::tileSize ? rows * longest : 0)) {
  }

  /// If there is a `shortlist`, it replaces rows longer than a tile with the keys that they keep.
  /// With none, rows can be cut short only if they take one round.
  void record(Recorder &, const Chip &, const row_sorting::Job<Key> &,
              KeyedRows<Key> shortlist = {}) const;
};

} // namespace sluice::runtime::cuda
