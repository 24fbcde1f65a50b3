#include "runtime/cpu/kernels/Checks.h"
#include "runtime/cpu/kernels/IdBitmap.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RadixSort.h"
#include "runtime/cpu/kernels/SegmentSums.h"
#include "runtime/cpu/kernels/Select.h"
#include "runtime/library/TypeDispatch.h"

#include <functional>

namespace sluice::runtime::cpu {
namespace {

template <typename F>
struct Entry {
  int64_t column;
  ScaledRow<F> term;
};

template <typename F>
struct Scratch {
  RadixSort<Entry<F>> sort;
  /// Where each distinct column starts among the sorted entries, then where the last one ends.
  int64_t *starts;

  Scratch(ScratchCarver &carver, ProductShape<int64_t> capacities)
      : sort(carver, capacities.entries),
        starts(carver.take<int64_t>(std::min(capacities.columns, capacities.entries) + 1)) {}
};

template <typename F>
const Entry<F> *sortByColumn(Workers &workers, const SparseProduct<F> &product,
                             const RadixSort<Entry<F>> &sort) {
  Entry<F> *entries = sort.input();
  int64_t size = product.shape.entries.live();
  Split(workers, size).forEach([&](int64_t, Interval part) {
    const int64_t *rowEnds = product.offsets + 1;
    int64_t row =
        std::upper_bound(rowEnds, rowEnds + product.shape.rows.live(), part.begin) - rowEnds;
    for (int64_t i = part.begin; i < part.end; ++i) {
      while (rowEnds[row] <= i)
        ++row;
      entries[i] = {product.columns[i], {row, product.values[i]}};
    }
  });
  return sort.run(workers, entries, size, std::max<int64_t>(product.shape.columns.live() - 1, 0),
                  [](const Entry<F> &entry) { return entry.column; });
}

/// A product with a vector needs no sort, if a bitmap can tell each entry's place among the sums.
struct RankedSums {
  IdBitmap columns;
  double *totals;

  RankedSums(ScratchCarver &carver, ProductShape<int64_t> shape)
      : columns(carver, shape.columns), totals(carver.take<double>(shape.entries)) {}

  /// It runs on one thread. The choice changes no bit, since the terms keep their order.
  static bool suits(ProductShape<int64_t> shape, int64_t scratchBytes, Workers &workers) {
    return shape.width == 1 && Split(workers, shape.entries).parts() <= 4 &&
           IdBitmap::pays(shape.entries, shape.columns) &&
           scratchBytesOf<RankedSums>(shape) <= scratchBytes;
  }

  template <typename F>
  int64_t multiply(const SparseProduct<F> &product, F *sums, int64_t *distinct) const {
    int64_t count = columns.list(
        product.shape.entries.live(), [ids = product.columns](int64_t i) { return ids[i]; },
        [=](int64_t rank, int64_t column) { distinct[rank] = column; });
    std::fill_n(totals, count, 0);
    vectorized([=, *this, rows = product.shape.rows.live()] {
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t i = product.offsets[row]; i < product.offsets[row + 1]; ++i)
          totals[columns.rankOf(product.columns[i])] +=
              double{product.values[i]} * product.dense[row];
    });
    std::copy_n(totals, count, sums);
    return count;
  }
};

template <typename F>
int64_t multiply(const Operands &operands, Workers &workers) {
  SparseProduct<F> product(operands);
  ScratchCarver carver(operands.scratch);
  if (RankedSums::suits(product.liveShape(), scratchBytesOf<Scratch<F>>(product.capacities()),
                        workers))
    return RankedSums(carver, product.liveShape())
        .multiply(product, operands.writes[0].as<F>(), operands.writes[1].as<int64_t>());

  Scratch<F> scratch(carver, product.capacities());
  const Entry<F> *sorted = sortByColumn(workers, product, scratch.sort);

  int64_t size = product.shape.entries.live();
  int64_t count = select(
      workers, size, scratch.starts,
      [sorted](int64_t i) { return i == 0 || sorted[i].column != sorted[i - 1].column; },
      std::identity());
  scratch.starts[count] = size;

  std::transform(scratch.starts, scratch.starts + count, operands.writes[1].as<int64_t>(),
                 [sorted](int64_t start) { return sorted[start].column; });
  sumSegments(
      workers, scratch.starts, count, [sorted](int64_t i) { return sorted[i].term; }, product.dense,
      product.shape.width.live(), operands.writes[0].as<F>());
  return count;
}

int64_t scratchBytes(const ScratchQuery &query) {
  return withFloatType(query.readTypes[0], [&]<typename F>(F) {
    return scratchBytesOf<Scratch<F>>(ProductShape<int64_t>::of(query.capacities));
  });
}

void run(const Operands &operands, Workers &workers) {
  int64_t &count = *operands.writes[2].as<int64_t>();
  count = 0;
  if (checkSparseMatrix(operands, workers))
    count = withFloatType(operands.reads[0].type,
                          [&]<typename F>(F) { return multiply<F>(operands, workers); });
}

const Registered<LibraryKernel> kernel({"dot_transposed", scratchBytes, run});

} // namespace
} // namespace sluice::runtime::cpu
