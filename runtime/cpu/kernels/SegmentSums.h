#pragma once

#include "runtime/cpu/kernels/Prefetch.h"
#include "runtime/cpu/kernels/Split.h"
#include "runtime/cpu/kernels/Vectors.h"
#include "runtime/library/SparseProduct.h"

#include <ranges>

namespace sluice::runtime::cpu {

/// Sums the rows of `dense` that `termOf(entry)` names and weighs, in order and in double.
template <typename F, typename TermOf>
void sumSegment(Interval entries, int64_t allEntries, const TermOf &termOf, const F *dense,
                int64_t width, F *sum) {
  if (width == 1) {
    double total = 0;
    for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
      ScaledRow<F> term = termOf(entry);
      total += double{term.weight} * dense[term.row];
    }
    *sum = static_cast<F>(total);
    return;
  }

  constexpr int64_t slabWidth = 256;
  std::array<double, slabWidth> totals;
  for (int64_t first = 0; first < width; first += slabWidth) {
    int64_t columns = std::min(slabWidth, width - first);
    std::fill_n(totals.begin(), columns, 0);
    vectorized([=, totals = totals.data()] {
      for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
        if (entry + rowsAhead < allEntries)
          prefetchRow(dense + first, termOf(entry + rowsAhead).row, width);
        ScaledRow<F> term = termOf(entry);
        const F *row = dense + term.row * width + first;
        for (int64_t column = 0; column < columns; ++column)
          totals[column] += double{term.weight} * row[column];
      }
    });
    std::transform(totals.begin(), totals.begin() + columns, sum + first,
                   [](double total) { return static_cast<F>(total); });
  }
}

/// Row s of `sums` gets the sum of the entries from `offsets[s]` to `offsets[s + 1]`.
/// The offsets must be well formed.
template <typename F, typename Offset, typename TermOf>
void sumSegments(Workers &workers, const Offset *offsets, int64_t segments, const TermOf &termOf,
                 const F *dense, int64_t width, F *sums) {
  // Segments and entries both count as work, so that neither empty nor long ones skew the parts.
  auto firstSegmentFrom = [&](int64_t work) {
    auto all = std::views::iota(int64_t{0}, segments);
    return std::ranges::partition_point(all, [&](int64_t s) { return s + offsets[s] < work; }) -
           all.begin();
  };
  Split(workers, segments + offsets[segments], std::max(width, Split::scatteredCost))
      .forEach([&](int64_t, Interval work) {
        for (int64_t s = firstSegmentFrom(work.begin), end = firstSegmentFrom(work.end); s < end;
             ++s)
          sumSegment({offsets[s], offsets[s + 1]}, offsets[segments], termOf, dense, width,
                     sums + s * width);
      });
}

} // namespace sluice::runtime::cpu
