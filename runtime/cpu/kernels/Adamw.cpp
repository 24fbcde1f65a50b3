#include "runtime/library/Adamw.h"

#include "runtime/cpu/kernels/Checks.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RowPacks.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cpu {
namespace {

using namespace adamw;

template <typename T>
void updateGroups(const Operands &operands, Workers &workers) {
  for (size_t index = 0; index < Group<T>::countIn(operands); ++index) {
    Step<Widened<T>> step(operands.reads[0].as<double>(), index);
    if (step.isSkipped())
      return;
    Group<T> group = Group<T>::of(operands, index);
    int64_t width = group.width.live();
    auto prefetch = [&](int64_t row) {
      for (const Widened<T> *state : {group.master, group.means, group.variances})
        prefetchRow(state, group.ids[row], width);
    };
    forEachPack(workers, group.rows.live(), width, prefetch,
                [=](int64_t row, int64_t column, auto length) {
                  group.update(step, width, row, column, length);
                });
  }
}

void run(const Operands &operands, Workers &workers) {
  if (!hasFailed(operands))
    withAnyFloatType(operands.reads[1].type,
                     [&]<typename T>(T) { updateGroups<T>(operands, workers); });
}

LibraryKernel kernelOf(Form form) { return {form.kernel(), noScratch, run}; }

const RegisteredForms<LibraryKernel> kernels(kernelOf);

} // namespace
} // namespace sluice::runtime::cpu
