#pragma once

#include "runtime/library/Operands.h"

#include <algorithm>

namespace sluice::runtime {

/// For which outcomes of its comparison with a bound a number is kept.
struct Relation {
  bool less, equal, greater, unordered;

  constexpr int64_t encode() const { return less + 2 * equal + 4 * greater + 8 * unordered; }
  static Relation of(const Operands &operands) {
    int64_t bits = operands.extents.back().capacity;
    return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
  }

  /// With no branch, so that it runs in vectors.
  template <typename T>
  constexpr bool holds(T number, T bound) const {
    bool isLess = number < bound;
    bool isEqual = number == bound;
    bool isGreater = number > bound;
    return (less & isLess) | (equal & isEqual) | (greater & isGreater) |
           (unordered & !(isLess | isEqual | isGreater));
  }
};

/// The list that a selection writes: a row of coordinates for each kept element.
struct PointList {
  static constexpr int mostAxes = 4;

  /// Where the kernel runs, once the sizes of the axes can be read.
  class Writer {
  public:
    constexpr explicit Writer(const PointList &list) : points(list.points), axes(list.axes) {
      for (int i = 0; i < mostAxes - 1; ++i)
        sizes[i] = i < axes - 1 ? std::max<int64_t>(list.lastSizes[i].live(), 1) : 1;
    }

    constexpr void operator()(int64_t row, uint64_t position) const {
      int64_t *point = points + row * axes;
      for (int i = 0; i < mostAxes - 1 && i < axes - 1; ++i) {
        uint64_t outer = position / sizes[i];
        point[axes - 1 - i] = position - outer * sizes[i];
        position = outer;
      }
      point[0] = position;
    }

  private:
    int64_t *points;
    int axes;
    uint64_t sizes[mostAxes - 1]{};
  };

  explicit PointList(const Operands &operands)
      : points(operands.writes[0].as<int64_t>()), count(operands.writes[1].as<int64_t>()),
        axes(std::clamp<int64_t>(operands.extents[1].capacity, 1, mostAxes)),
        lastSizes{operands.extents[2], operands.extents[3], operands.extents[4]} {}

  constexpr Writer writer() const { return Writer(*this); }

  int64_t *points;
  int64_t *count;
  int axes;
  /// From the last axis backwards.
  Extent lastSizes[mostAxes - 1];
};

} // namespace sluice::runtime
