#pragma once

#include <algorithm>
#include <cstdint>

namespace sluice::runtime {

/// The items that the CPU's `sort` and `top_k` have room for: a row for each thread, or for fewer
/// if that would be a lot.
constexpr int64_t cpuSortRoom(int64_t rows, int64_t length) {
  constexpr int64_t mostThreads = 32, plenty = 1 << 18;
  if (length >= plenty)
    return length;
  return std::min(std::clamp<int64_t>(rows, 1, mostThreads) * length, plenty);
}

} // namespace sluice::runtime
