#include "runtime/cuda/kernels/BagSums.h"
#include "runtime/cuda/kernels/Library.h"

namespace sluice::runtime::cuda {
namespace {

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  return BagSums::scratchBytes(query.readTypes[0], ProductShape<int64_t>::of(query.capacities),
                               chip);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  BagSums{.rows = operands.reads[3],
          .picks = operands.reads[1],
          .offsets = operands.reads[2],
          .weights = operands.reads[0].data,
          .padding = -1,
          .shape = ProductShape<Extent>::of(operands.extents),
          .result = operands.writes[0].data}
      .record(operands, chip, recorder);
}

const Registered<LibraryKernel> kernel({"dot", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
