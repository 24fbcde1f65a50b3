#pragma once

#include "runtime/cpu/kernels/Prefetch.h"
#include "runtime/cpu/kernels/Split.h"
#include "runtime/library/Pack.h"

namespace sluice::runtime::cpu {

/// Covers some columns of a row with calls of `body(column, PackLength)`, longest packs first.
template <int length = 16, typename Body>
void forEachPack(Interval columns, const Body &body) {
  for (; columns.size() >= length; columns.begin += length)
    body(columns.begin, PackLength<length>());
  if constexpr (length > 1)
    forEachPack<length / 4>(columns, body);
}

/// Covers a matrix with calls of `body(row, column, PackLength)`, and calls `prefetch(row)` for the
/// rows that come soon. Threads get equal shares of the elements, so that one long row is shared
/// too.
template <typename Prefetch, typename Body>
void forEachPack(Workers &workers, int64_t rows, int64_t width, const Prefetch &prefetch,
                 const Body &body) {
  Split(workers, rows * width, Split::scatteredCost).forEach([&](int64_t, Interval elements) {
    for (int64_t row = elements.begin / std::max<int64_t>(width, 1); row * width < elements.end;
         ++row) {
      if ((row + rowsAhead) * width < elements.end)
        prefetch(row + rowsAhead);
      forEachPack({std::max<int64_t>(elements.begin - row * width, 0),
                   std::min(elements.end - row * width, width)},
                  [&](int64_t column, auto length) { body(row, column, length); });
    }
  });
}

} // namespace sluice::runtime::cpu
