#pragma once

#include "runtime/cpu/kernels/Split.h"
#include "runtime/cpu/kernels/Vectors.h"

#include <bit>
#include <numeric>

#include <emmintrin.h>

namespace sluice::runtime::cpu {

/// Calls `body(i)`, in order, for each of the items with `isKept(i)`. It tests 64 at a time in
/// vectors, so that no branch depends on a single item.
template <typename IsKept, typename Body>
[[gnu::always_inline]] inline void forEachKept(Interval items, const IsKept &isKept,
                                               const Body &body) {
  constexpr int64_t block = 64;
  int64_t first = items.begin;
  for (; first + block <= items.end; first += block) {
    alignas(16) int8_t flags[block];
    for (int64_t i = 0; i < block; ++i)
      flags[i] = isKept(first + i) ? -1 : 0;
    uint64_t bits = 0;
    for (int64_t i = 0; i < block; i += 16)
      bits |= uint64_t(_mm_movemask_epi8(_mm_load_si128(reinterpret_cast<__m128i *>(flags + i))))
              << i;
    for (; bits != 0; bits &= bits - 1)
      body(first + std::countr_zero(bits));
  }
  for (; first < items.end; ++first)
    if (isKept(first))
      body(first);
}

/// Calls `emit(rank, i)` for each i in [0, size) with `isKept(i)`. Returns how many there are.
template <typename IsKept, typename Emit>
int64_t rankKept(Workers &workers, int64_t size, const IsKept &isKept, const Emit &emit) {
  auto list = [&](Interval items, int64_t start) {
    return vectorized([=] {
      int64_t slot = start;
      forEachKept(items, isKept, [&](int64_t i) { emit(slot++, i); });
      return slot;
    });
  };
  Split split(workers, size);
  if (split.parts() == 1)
    return list({0, size}, 0);

  Split::PerPart<int64_t> ends{};
  split.forEach([&](int64_t part, Interval items) {
    ends[part] = vectorized([=] {
      int64_t kept = 0;
      for (int64_t i = items.begin; i < items.end; ++i)
        kept += isKept(i) ? 1 : 0;
      return kept;
    });
  });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  split.forEach([&](int64_t part, Interval items) { list(items, part == 0 ? 0 : ends[part - 1]); });
  return ends.back();
}

/// Packs `valueOf(i)` into `selected`, in order, for each of those.
template <typename T, typename IsKept, typename ValueOf>
int64_t select(Workers &workers, int64_t size, T *selected, const IsKept &isKept,
               const ValueOf &valueOf) {
  return rankKept(workers, size, isKept,
                  [=](int64_t rank, int64_t i) { selected[rank] = valueOf(i); });
}

} // namespace sluice::runtime::cpu
