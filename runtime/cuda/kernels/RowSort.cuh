#pragma once

#include "runtime/cuda/kernels/TileSort.cuh"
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
/// several short rows or a piece of a long one, and others merge them.
template <typename Key>
struct RowSort {
  /// The capacity of the rows that are sorted.
  int64_t longest;
  /// Whether one kernel merges all tiles. Else each merges pairs of runs.
  bool takesOneRound;
  /// Merges go back and forth between this and the results.
  KeyedRows<Key> spare;

  RowSort(ScratchCarver &carver, int64_t rows, int64_t longest)
      : longest(longest), takesOneRound(areFewToMerge(rows, ceilDiv(longest, tile_sort::tileSize))),
        spare(KeyedRows<Key>::carve(
            carver, longest > tile_sort::tileSize ? rows * tile_sort::inWholeTiles(longest) : 0)) {}

  static bool areFewToMerge(int64_t rows, int64_t tiles) {
    constexpr int most = row_sorting::mostKeysInOneRound / tile_sort::tileSize;
    return tiles <= most && rows * tiles * (tiles - 1) <= most * most;
  }

  /// If there is a `shortlist`, it replaces rows longer than a tile with the keys that they keep.
  /// With none, rows can be cut short only if they take one round.
  void record(Recorder &, const Chip &, const row_sorting::Job<Key> &,
              KeyedRows<Key> shortlist = {}) const;
};

} // namespace sluice::runtime::cuda
