#include "runtime/library/Nonzero.h"

#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/Select.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cpu {
namespace {

template <typename IsKept>
void listKept(const Operands &operands, Workers &workers, const IsKept &isKept) {
  PointList list(operands);
  *list.count = rankKept(workers, operands.extents[0].live(), isKept, list.writer());
}

void runForMask(const Operands &operands, Workers &workers) {
  const auto *mask = operands.reads[0].as<uint8_t>();
  listKept(operands, workers, [mask](int64_t i) { return mask[i] != 0; });
}

void runForNumbers(const Operands &operands, Workers &workers) {
  withNumberType(operands.reads[0].type, [&]<typename T>(T) {
    const T *numbers = operands.reads[0].as<T>();
    T bound = *operands.reads[1].as<T>();
    Relation relation = Relation::of(operands);
    listKept(operands, workers, [=](int64_t i) { return relation.holds(numbers[i], bound); });
  });
}

const Registered<LibraryKernel> forMask({"nonzero", noScratch, runForMask});
const Registered<LibraryKernel> forNumbers({"nonzero_compare", noScratch, runForNumbers});

} // namespace
} // namespace sluice::runtime::cpu
