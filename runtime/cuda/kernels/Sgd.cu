#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/RowPacks.cuh"
#include "runtime/library/Sgd.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = 256;

template <typename F>
__global__ void __launch_bounds__(threads) descend(Descent<F> descent, Checks checks) {
  awaitTurn();
  int64_t rows = descent.rows.live();
  int64_t width = descent.width.live();
  Widened<F> rate = *descent.rate;
  if (checks.hasFailed())
    return;
  constexpr int packLength = packLengthOf<F>;
  forEachPack<packLength>(areAlignedForPacks<packLength>(descent.gradient, descent.weights),
                          gridThread(), rows, width, [&](int64_t row, int64_t column, auto length) {
                            descent.update(rate, width, row, column, length);
                          });
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withAnyFloatType(operands.reads[0].type, [&]<typename F>(F) {
    Descent<F> descent(operands);
    // Scattered single elements move faster when fewer are in flight.
    int resident = descent.width.capacity == 1 ? 2 : 6;
    unsigned blocks =
        blocksFor(descent.rows.capacity * descent.width.capacity, threads, chip, resident);
    recorder.launch(descend<F>, {blocks, threads}, descent, Checks(operands));
  });
}

const Registered<LibraryKernel> kernel({"sgd", noScratch, record});
const Registered<LibraryKernel> ofNarrow({"sgd_narrow", noScratch, record});

} // namespace
} // namespace sluice::runtime::cuda
