#include "runtime/library/Scatter.h"

#include "runtime/cpu/kernels/Checks.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/Split.h"

#include <cstring>

namespace sluice::runtime::cpu {
namespace {

using scatter::Shape;

/// Calls `use(from, to)` with the rows of each update and of its target. Each thread owns some of
/// the target, and so takes all updates of a row, in order.
template <typename Use>
void forEachRow(const Operands &operands, Workers &workers, const Use &use) {
  Shape shape(operands);
  const auto *ids = operands.reads[1].as<int64_t>();
  int64_t outer = shape.outer.live(), count = shape.count.live(), length = shape.length.live();
  if (hasFailed(operands) || shape.inner.live() == 0)
    return;
  Split split(workers, outer * count, shape.inner.live());
  split.forEach([&](int64_t part, Interval) {
    Interval owned = evenShare(length, split.parts(), part);
    for (int64_t plane = 0; plane < outer; ++plane)
      for (int64_t i = 0; i < count; ++i)
        if (ids[i] >= owned.begin && ids[i] < owned.end)
          use(plane * count + i, plane * length + ids[i]);
  });
}

void put(const Operands &operands, Workers &workers) {
  const auto *updates = operands.reads[0].as<std::byte>();
  auto *target = operands.writes[0].as<std::byte>();
  int64_t bytes = Shape(operands).inner.live() * byteWidth(operands.reads[0].type);
  forEachRow(operands, workers, [=](int64_t from, int64_t to) {
    std::memcpy(target + to * bytes, updates + from * bytes, bytes);
  });
}

void meet(const Operands &operands, Workers &workers) {
  auto kind = static_cast<scatter::Kind>(operands.extents[4].capacity);
  int64_t inner = Shape(operands).inner.live();
  withNumberType(operands.reads[0].type, [&]<typename T>(T) {
    const T *updates = operands.reads[0].as<T>();
    T *target = operands.writes[0].as<T>();
    forEachRow(operands, workers, [=](int64_t from, int64_t to) {
      T *row = target + to * inner;
      for (int64_t column = 0; column < inner; ++column)
        row[column] = scatter::meet(kind, row[column], updates[from * inner + column]);
    });
  });
}

const Registered<LibraryKernel> putKernel({"put", noScratch, put});
const Registered<LibraryKernel> scatterKernel({"scatter", noScratch, meet});

} // namespace
} // namespace sluice::runtime::cpu
