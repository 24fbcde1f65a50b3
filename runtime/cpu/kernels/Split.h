#pragma once

#include "runtime/cpu/Workers.h"
#include "runtime/library/Arithmetic.h"

#include <array>

namespace sluice::runtime::cpu {

/// Cuts [0, size) into consecutive parts, as many as are worth a thread each.
class Split {
public:
  static constexpr int64_t maxParts = 32;
  /// What an element costs if its place comes from the data.
  static constexpr int64_t scatteredCost = 2;

  template <typename T>
  using PerPart = std::array<T, maxParts>;

  /// `itemCost` is in elements touched.
  Split(Workers &workers, int64_t size, int64_t itemCost = 1)
      : workers(workers), size(size),
        partCount(std::clamp<int64_t>(size * itemCost / leastPartCost, 1,
                                      std::min(workers.concurrency(), maxParts))) {}

  int64_t parts() const { return partCount; }

  /// Calls `body(part, items)` for each part.
  template <typename Body>
  void forEach(const Body &body) const {
    if (partCount == 1)
      return body(0, Interval{0, size});
    workers.forEach(partCount, [&](int64_t part) { body(part, evenShare(size, partCount, part)); });
  }

private:
  /// Less than this is done before another thread would wake.
  static constexpr int64_t leastPartCost = 1 << 15;

  Workers &workers;
  int64_t size;
  int64_t partCount;
};

} // namespace sluice::runtime::cpu
