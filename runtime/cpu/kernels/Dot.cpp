#include "runtime/cpu/kernels/Checks.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/SegmentSums.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cpu {
namespace {

template <typename F, typename Index>
void multiply(const Operands &operands, Workers &workers) {
  SparseProduct<F, Index> product(operands);
  auto termOf = [&](int64_t entry) {
    return ScaledRow<F>{product.columns[entry], product.values[entry]};
  };
  sumSegments(workers, product.offsets, product.shape.rows.live(), termOf, product.dense,
              product.shape.width.live(), operands.writes[0].as<F>());
}

void run(const Operands &operands, Workers &workers) {
  if (!checkSparseMatrix(operands, workers))
    return;
  withAnyFloatType(operands.reads[0].type, [&]<typename F>(F) {
    withIdType(operands.reads[1].type,
               [&]<typename Index>(Index) { multiply<F, Index>(operands, workers); });
  });
}

const Registered<LibraryKernel> kernel({"dot", noScratch, run});

} // namespace
} // namespace sluice::runtime::cpu
