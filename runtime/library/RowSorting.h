#pragma once

#include "runtime/library/Operands.h"

#include <bit>

/// What the back ends of `sort`, `top_k` and `order_rows` share.
namespace sluice::runtime::row_sorting {

/// As the largest key of a `sort`, this stands for keys of all 64 bits.
inline constexpr int64_t anyKey = INT64_MAX;

/// One block of a GPU sorts rows up to this long.
inline constexpr int tileSize = 1024;

/// How many rounds of merging pairs make one run of a row's tiles.
constexpr int mergesFor(int64_t length) {
  int merges = 0;
  while ((length - 1) >> merges >= tileSize)
    ++merges;
  return merges;
}

/// Up to this many keys in all, a GPU merges each row's tiles in one round, and `top_k` sorts whole
/// rows rather than select.
inline constexpr int mostKeysInOneRound = 48 * tileSize;

/// How many of a key's bits count.
constexpr int keyBitsFor(int64_t largestKey, ElementType keyType) {
  int width = 8 * static_cast<int>(byteWidth(keyType));
  int needed = largestKey == anyKey ? width : std::bit_width(static_cast<uint64_t>(largestKey));
  return needed < width ? needed : width;
}

constexpr uint64_t lowBits(int count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

/// Calls `body` with a zero of the unsigned type that holds the keys.
template <typename Body>
auto withKeyType(ElementType type, const Body &body) {
  return type == ElementType::I32 ? body(uint32_t{}) : body(uint64_t{});
}

/// The operands of both kernels. A `sort` keeps whole rows.
template <typename Key>
struct Job {
  const Key *keys;
  Key *sorted;
  int64_t *order;
  Extent rows;
  Extent length;
  Extent wanted;
  int keyBits;

  static Job ofSort(const Operands &operands) {
    return of(operands, operands.extents[1], operands.extents[2].capacity);
  }

  static Job ofTopK(const Operands &operands) { return of(operands, operands.extents[2], anyKey); }

  constexpr Key mask() const { return static_cast<Key>(lowBits(keyBits)); }

  /// Call this where the kernel runs.
  constexpr int64_t kept() const {
    return wanted.live() < length.live() ? wanted.live() : length.live();
  }

private:
  static Job of(const Operands &operands, Extent wanted, int64_t largestKey) {
    return {operands.reads[0].as<Key>(),
            operands.writes[0].as<Key>(),
            operands.writes[1].as<int64_t>(),
            operands.extents[0],
            operands.extents[1],
            wanted,
            keyBitsFor(largestKey, operands.reads[0].type)};
  }
};

/// `top_k` finds the last key that it keeps by one digit of this many bits at a time.
inline constexpr int digitBits = 11;
inline constexpr int radix = 1 << digitBits;

constexpr int digitsOf(int64_t keyBytes) {
  return static_cast<int>(8 * keyBytes + digitBits - 1) / digitBits;
}

/// Blocks of a GPU share the rows of `top_k` only if they are this few and this long.
inline constexpr int mostSharedRows = 64;
inline constexpr int leastSharedLength = 16384;
/// Of each of those blocks.
inline constexpr int leastShare = 4096;

} // namespace sluice::runtime::row_sorting
