#pragma once

#include "runtime/library/Operands.h"
#include "runtime/library/TypeDispatch.h"

#include <bit>
#include <limits>
#include <type_traits>

/// What the `put`, `scatter` and `last_equal` kernels of both back ends share.
namespace sluice::runtime::scatter {

enum class Kind : int64_t { Add, Min, Max };

/// Updates are [outer, count, inner], and the target is [outer, length, inner].
struct Shape {
  Extent outer, count, inner, length;

  explicit Shape(const Operands &operands)
      : outer(operands.extents[0]), count(operands.extents[1]), inner(operands.extents[2]),
        length(operands.extents[3]) {}
};

constexpr bool isInRange(int64_t id, int64_t length) { return id >= 0 && id < length; }

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

/// For a minimum or a maximum, the order in which updates come leaves no trace in the bits.
template <typename T>
constexpr T meet(Kind kind, T held, T update) {
  if constexpr (std::is_integral_v<T>) {
    using Unsigned = std::make_unsigned_t<T>;
    if (kind == Kind::Add)
      return static_cast<T>(static_cast<Unsigned>(held) + static_cast<Unsigned>(update));
    return (kind == Kind::Min) == (update < held) ? update : held;
  } else {
    if (kind == Kind::Add)
      return held + update;
    // Only a NaN is unordered.
    if (!(held <= update) && !(held > update))
      return std::numeric_limits<T>::quiet_NaN();
    bool isLower = held == update ? std::bit_cast<BitsOf<T>>(update) < 0 : update < held;
    return (kind == Kind::Min) == isLower ? update : held;
  }
}

/// A hash table of the positions of ids, with linear probing. It is at most half full, so a probe
/// ends. A slot holds 0 or one more than a position, and its key is the id at that position.
struct PositionTable {
  static constexpr int64_t slotsPerId = 2;

  int64_t slots;

  constexpr explicit PositionTable(int64_t count) : slots(slotsPerId * count) {}

  constexpr int64_t firstSlot(int64_t id) const {
    // The fold between the products keeps ids with a common stride from clustering.
    constexpr uint64_t golden = 0x9E3779B97F4A7C15;
    uint64_t hash = static_cast<uint64_t>(id) * golden;
    hash = (hash ^ hash >> 32) * golden;
    return static_cast<int64_t>(
        static_cast<unsigned __int128>(hash) * static_cast<uint64_t>(slots) >> 64);
  }

  constexpr int64_t nextSlot(int64_t slot) const { return slot + 1 == slots ? 0 : slot + 1; }

  /// The slot of `id`, or the empty one that it would take.
  constexpr int64_t find(const int64_t *table, const int64_t *ids, int64_t id) const {
    int64_t slot = firstSlot(id);
    while (table[slot] != 0 && ids[table[slot] - 1] != id)
      slot = nextSlot(slot);
    return slot;
  }
};

} // namespace sluice::runtime::scatter
