#include "runtime/cpu/kernels/Checks.h"

#include "runtime/cpu/kernels/Select.h"
#include "runtime/library/ErrorRecord.h"
#include "runtime/library/SparseProduct.h"
#include "runtime/library/TypeDispatch.h"

#include <atomic>
#include <optional>

namespace sluice::runtime::cpu {
namespace {

void raiseTo(uint64_t &word, uint64_t value) {
  std::atomic_ref shared(word);
  uint64_t seen = shared.load();
  while (seen < value && !shared.compare_exchange_weak(seen, value)) {
  }
}

template <typename Index, typename IsBad>
std::optional<int64_t> largestOffender(Workers &workers, const Index *values, int64_t size,
                                       const IsBad &isBad) {
  Split::PerPart<std::optional<int64_t>> offenders;
  Split(workers, size).forEach([&](int64_t part, Interval items) {
    vectorized([=, &largest = offenders[part]] {
      forEachKept(items, isBad, [&](int64_t i) {
        largest = std::max(largest, std::optional<int64_t>(values[i]));
      });
    });
  });
  return std::ranges::max(offenders);
}

template <typename Index>
bool checkMatrix(const Operands &operands, Workers &workers) {
  SparseProduct<void, Index> matrix(operands);
  int64_t rows = matrix.shape.rows.live();
  int64_t columns = matrix.shape.columns.live();
  int64_t entries = matrix.shape.entries.live();

  auto offset = largestOffender(workers, matrix.offsets, rows + 1, [=](int64_t i) {
    return isBadOffset(matrix.offsets, i, rows, entries);
  });
  if (offset)
    report(operands, offsetsCheck, *offset, entries);

  auto column = largestOffender(workers, matrix.columns, entries,
                                [=](int64_t i) { return isBadColumn(matrix.columns[i], columns); });
  if (column)
    report(operands, columnsCheck, *column, columns);
  return !offset && !column;
}

} // namespace

void report(const Operands &operands, uint32_t ownCheck, int64_t value, int64_t limit) {
  using namespace error_record;
  if (!operands.errors)
    return;
  uint32_t check = operands.firstCheck + ownCheck;
  raiseTo(operands.errors[valueWord(check)], encodeNumber(value));
  raiseTo(operands.errors[limitWord(check)], encodeNumber(limit));
  raiseTo(operands.errors[0], encodeCheck(check));
}

bool hasFailed(const Operands &operands) {
  return operands.errors && std::atomic_ref(operands.errors[0]).load() != 0;
}

bool checkSparseMatrix(const Operands &operands, Workers &workers) {
  return withIdType(operands.reads[1].type,
                    [&]<typename Index>(Index) { return checkMatrix<Index>(operands, workers); });
}

} // namespace sluice::runtime::cpu
