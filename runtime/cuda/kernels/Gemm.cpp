#include "runtime/cuda/Transfers.h"
#include "runtime/cuda/kernels/GemmJob.h"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/vendor/Cublas.h"

namespace sluice::runtime::cuda {
namespace {

int64_t scratchBytes(const ScratchQuery &query, const Chip &) {
  return gemmWorkBytes(query.capacities);
}

void recordCounted(const Operands &operands, const Chip &chip, Recorder &recorder) {
  Array left = operands.reads[0], product = operands.writes[0];
  GemmJob job{left.data, operands.reads[1].data, product.data, operands.scratch};
  std::ranges::copy(operands.extents, job.extents.begin());
  job.partialBytes = gemmWorkBytes(
      std::array{job.extents[0].capacity, job.extents[1].capacity, job.extents[2].capacity});
  if (byteWidth(left.type) == 2)
    recordNarrowGemm(job, left.type, product.type, chip, recorder);
  else
    recordWideGemm(job, left.type, chip, recorder);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  if (std::ranges::any_of(operands.extents, &Extent::count))
    return recordCounted(operands, chip, recorder);
  GemmShape shape = GemmShape::of(operands.extents);
  Array product = operands.writes[0];
  int64_t bytes = shape.batch * shape.rows * shape.columns * byteWidth(product.type);
  if (bytes == 0 || shape.depth == 0)
    recordClear(product.data, bytes, chip, recorder);
  else
    recorder.delegate(describeGemm(operands));
}

const Registered<LibraryKernel> kernel({"gemm", scratchBytes, record});
const Registered<LibraryKernel> widening({"gemm_widening", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
