#pragma once

#include "runtime/cpu/kernels/Select.h"
#include "runtime/library/ScratchCarver.h"

namespace sluice::runtime::cpu {

/// Orders and ranks the distinct ones among keys of a small range, with no sort.
class IdBitmap {
public:
  /// For keys up to `largestKey`.
  IdBitmap(ScratchCarver &carver, uint64_t largestKey)
      : wordCount(wordsFor(largestKey)), words(carver.take<uint64_t>(wordCount)),
        wordRanks(carver.take<uint32_t>(wordCount)) {}

  /// Whether it beats a sort. A word takes about a cycle to clear and to scan.
  static bool pays(int64_t keys, uint64_t largestKey) {
    return wordsFor(largestKey) <= 16 * keys && keys <= UINT32_MAX;
  }

  /// Takes `keyAt(i)` for each i in [0, size), and calls `emit(rank, key)` for the distinct ones in
  /// ascending order. Returns how many there are.
  template <typename KeyAt, typename Emit>
  int64_t list(int64_t size, KeyAt keyAt, Emit emit) const {
    std::fill_n(words, wordCount, 0);
    return vectorized([=, *this] {
      for (int64_t i = 0; i < size; ++i) {
        uint64_t key = keyAt(i);
        words[key / 64] |= uint64_t{1} << key % 64;
      }
      int64_t rank = 0;
      forEachKept(
          {0, wordCount}, [&](int64_t word) { return words[word] != 0; },
          [&](int64_t word) {
            wordRanks[word] = rank;
            for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1)
              emit(rank++, 64 * static_cast<uint64_t>(word) + std::countr_zero(bits));
          });
      return rank;
    });
  }

  /// Of a key that was listed.
  int64_t rankOf(uint64_t key) const {
    return wordRanks[key / 64] + std::popcount(words[key / 64] & ~(~uint64_t{0} << key % 64));
  }

private:
  static int64_t wordsFor(uint64_t largestKey) { return static_cast<int64_t>(largestKey / 64 + 1); }

  int64_t wordCount;
  uint64_t *words;
  uint32_t *wordRanks;
};

} // namespace sluice::runtime::cpu
