#include "runtime/library/ScratchBound.h"

namespace sluice::runtime {
namespace {

using namespace scratch_bound;

Bytes bound(const ScratchQuery &query) {
  Bytes rows = capacity(query, 0), columns = capacity(query, 1);
  Bytes entries = capacity(query, 2), width = capacity(query, 3);
  int64_t elementBytes = byteWidth(query.readTypes[0]);
  Bytes onCpu = 2 * entries * 24 + cpuDigitCounts + (std::min(columns, entries) + 1) * 8;
  bool narrow = elementBytes == 4 && std::max({rows, columns, entries}) <= UINT32_MAX;
  int64_t itemBytes = narrow ? 8 : 16;
  Bytes onGpu =
      entries * itemBytes + gpuSort(entries, itemBytes) + gpuCarries(entries, width, elementBytes);
  return std::max(onCpu, onGpu);
}

// (values[nnz], columns[nnz], offsets[m + 1], b[m, c]) -> (rows[k, c], ids[k], count), with
// k = min(n, nnz); extents and checks as for `dot`. The ids are the distinct columns,
// ascending; past the count they hold garbage. Sums give the same bits on every run.
const Registered<Signature> signature({"dot_transposed", "FllF", "Fll", 4, 2, bound});

} // namespace
} // namespace sluice::runtime
