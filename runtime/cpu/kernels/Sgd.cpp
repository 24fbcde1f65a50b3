#include "runtime/library/Sgd.h"

#include "runtime/cpu/kernels/Checks.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RowPacks.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cpu {
namespace {

template <typename F>
void descend(const Descent<F> &descent, Workers &workers) {
  Widened<F> rate = *descent.rate;
  int64_t width = descent.width.live();
  auto prefetch = [&](int64_t row) { prefetchRow(descent.weights, descent.ids[row], width); };
  forEachPack(workers, descent.rows.live(), width, prefetch,
              [=](int64_t row, int64_t column, auto length) {
                descent.update(rate, width, row, column, length);
              });
}

void run(const Operands &operands, Workers &workers) {
  if (!hasFailed(operands))
    withAnyFloatType(operands.reads[0].type,
                     [&]<typename F>(F) { descend(Descent<F>(operands), workers); });
}

const Registered<LibraryKernel> kernel({"sgd", noScratch, run});
const Registered<LibraryKernel> ofNarrow({"sgd_narrow", noScratch, run});

} // namespace
} // namespace sluice::runtime::cpu
