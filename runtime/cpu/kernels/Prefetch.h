#pragma once

#include <algorithm>
#include <cstdint>

namespace sluice::runtime::cpu {

/// Far enough to hide a trip to memory, if each row is a few cache lines.
inline constexpr int64_t rowsAhead = 8;

/// Asks for the start of a row, after which the processor sees the pattern itself. Any `row` is
/// safe.
template <typename T>
void prefetchRow(const T *table, int64_t row, int64_t width) {
  constexpr uintptr_t lineBytes = 64, mostBytes = 512;
  uintptr_t bytes = width * sizeof(T), start = reinterpret_cast<uintptr_t>(table) + row * bytes;
  for (uintptr_t at = 0; at < start % lineBytes + std::min(bytes, mostBytes); at += lineBytes)
    __builtin_prefetch(reinterpret_cast<const void *>(start / lineBytes * lineBytes + at));
}

} // namespace sluice::runtime::cpu
