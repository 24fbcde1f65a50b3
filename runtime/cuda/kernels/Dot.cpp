#include "runtime/cuda/kernels/BagSums.h"
#include "runtime/cuda/kernels/DotVector.h"
#include "runtime/cuda/kernels/Library.h"

namespace sluice::runtime::cuda {
namespace {

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  auto capacities = ProductShape<int64_t>::of(query.capacities);
  return capacities.width <= 1 ? dot_vector::scratchBytes(query.readTypes[0], capacities, chip)
                               : BagSums::scratchBytes(query.readTypes[0], capacities, chip);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  auto shape = ProductShape<Extent>::of(operands.extents);
  if (shape.width.capacity <= 1)
    return dot_vector::record(operands, chip, recorder);
  BagSums{.rows = operands.reads[3],
          .picks = operands.reads[1],
          .offsets = operands.reads[2],
          .weights = operands.reads[0].data,
          .padding = -1,
          .shape = shape,
          .result = operands.writes[0].data}
      .record(operands, chip, recorder);
}

const Registered<LibraryKernel> kernel({"dot", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
