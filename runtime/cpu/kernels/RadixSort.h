#pragma once

#include "runtime/cpu/kernels/Split.h"
#include "runtime/library/ScratchCarver.h"

#include <bit>
#include <utility>

namespace sluice::runtime::cpu {

/// A stable sort by unsigned keys, least significant digit first, and its scratch.
template <typename Item>
class RadixSort {
public:
  RadixSort(ScratchCarver &carver, int64_t capacity)
      : buffers{carver.take<Item>(capacity), carver.take<Item>(capacity)},
        cursors(carver.take<DigitCursors>(Split::maxParts)) {}

  /// A place to build the input in.
  Item *input() const { return buffers[0]; }

  /// One of up to `Split::maxParts` sorts of `size` items each, for a thread that works alone.
  RadixSort share(int64_t part, int64_t size) const {
    RadixSort own = *this;
    own.buffers = {buffers[0] + part * size, buffers[1] + part * size};
    own.cursors += part;
    return own;
  }

  /// Returns the sorted items, which may be `items` itself. No `keyOf(item)` is above `largestKey`.
  template <typename KeyOf>
  const Item *run(Workers &workers, const Item *items, int64_t size, uint64_t largestKey,
                  const KeyOf &keyOf) const {
    int64_t bits = std::bit_width(largestKey);
    int64_t passes = ceilDiv(bits, maxDigitBits);
    Split split(workers, size);
    for (int64_t pass = 0; pass < passes; ++pass) {
      Interval digit = evenShare(bits, passes, pass);
      int64_t radix = int64_t{1} << digit.size();
      Item *target = buffers[(pass + 1) % 2];
      distribute(split, items, target, radix,
                 [=](const Item &item) { return (keyOf(item) >> digit.begin) & (radix - 1); });
      items = target;
    }
    return items;
  }

private:
  /// The cursors, and the lines that they point at, stay in the nearer caches.
  static constexpr int64_t maxDigitBits = 10;
  using DigitCursors = std::array<int64_t, 1 << maxDigitBits>;

  template <typename DigitOf>
  void distribute(const Split &split, const Item *source, Item *target, int64_t radix,
                  const DigitOf &digitOf) const {
    split.forEach([=, this](int64_t part, Interval items) {
      DigitCursors &counts = cursors[part];
      std::fill_n(counts.begin(), radix, 0);
      for (int64_t i = items.begin; i < items.end; ++i)
        ++counts[digitOf(source[i])];
    });

    int64_t start = 0;
    for (int64_t digit = 0; digit < radix; ++digit)
      for (int64_t part = 0; part < split.parts(); ++part)
        start += std::exchange(cursors[part][digit], start);

    split.forEach([=, this](int64_t part, Interval items) {
      DigitCursors &next = cursors[part];
      for (int64_t i = items.begin; i < items.end; ++i)
        target[next[digitOf(source[i])]++] = source[i];
    });
  }

  std::array<Item *, 2> buffers;
  DigitCursors *cursors;
};

} // namespace sluice::runtime::cpu
