#pragma once

#include "runtime/library/Arithmetic.h"
#include "runtime/library/ErrorRecord.h"
#include "runtime/library/SparseProduct.h"

namespace sluice::runtime::cuda {

/// A kernel's view of the error record, which may be absent.
class Checks {
public:
  explicit Checks(const Operands &operands)
      : record(operands.errors), firstCheck(operands.firstCheck) {}

  __device__ bool hasFailed() const { return record && record[0] != 0; }

  __device__ void checkColumn(int64_t column, int64_t columns) const {
    if (isBadColumn(column, columns))
      report(columnsCheck, column, columns);
  }

  template <typename Offset>
  __device__ void checkOffset(const Offset *offsets, int64_t index, int64_t rows,
                              int64_t entries) const {
    if (isBadOffset(offsets, index, rows, entries))
      report(offsetsCheck, offsets[index], entries);
  }

  /// Checks the offset that ends a row. Its `entries` spare most rows the loads.
  template <typename Offset>
  __device__ void checkRow(const Offset *offsets, int64_t row, Interval entries,
                           ProductShape<int64_t> shape) const {
    if (entries.begin < 0 || entries.end < entries.begin || entries.end > shape.entries ||
        row + 1 == shape.rows)
      checkOffset(offsets, row + 1, shape.rows, shape.entries);
  }

  /// `ownCheck` counts the checks of this kernel.
  __device__ void report(uint32_t ownCheck, int64_t value, int64_t limit) const {
    using namespace error_record;
    if (!record)
      return;
    uint32_t check = firstCheck + ownCheck;
    raiseTo(valueWord(check), encodeNumber(value));
    raiseTo(limitWord(check), encodeNumber(limit));
    raiseTo(0, encodeCheck(check));
  }

private:
  __device__ void raiseTo(int64_t word, uint64_t value) const {
    atomicMax(reinterpret_cast<unsigned long long *>(record + word), value);
  }

  uint64_t *record;
  uint32_t firstCheck;
};

} // namespace sluice::runtime::cuda
