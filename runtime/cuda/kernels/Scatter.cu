#include "runtime/library/Scatter.h"

#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/cuda/kernels/Library.h"

namespace sluice::runtime::cuda {
namespace {

using scatter::Kind;
using scatter::Shape;

constexpr int threads = 256;

/// Calls `use(from, to)` with the offsets of each unit of an update and of its target, where a row
/// is `width` units. If rows are no wider than the grid, a thread stays in one column.
template <typename Use>
__device__ void forEachUnit(const Shape &shape, const int64_t *ids, int64_t width, Use use) {
  int64_t count = shape.count.live(), length = shape.length.live();
  int64_t rows = shape.outer.live() * count;
  if (gridThread() >= rows * width)
    return;
  int lanes = min(width, int64_t{gridThreads()});
  int rowStep = gridThreads() / lanes;
  int firstRow = gridThread() / lanes, firstColumn = gridThread() % lanes;
  if (firstRow >= rowStep)
    return;
  for (int64_t row = firstRow; row < rows; row += rowStep) {
    int64_t plane = row < count ? 0 : row / count;
    int64_t id = ids[row - plane * count];
    if (!scatter::isInRange(id, length))
      continue;
    for (int64_t column = firstColumn; column < width; column += lanes)
      use(row * width + column, (plane * length + id) * width + column);
  }
}

template <typename Unit>
__device__ void putInUnits(const void *updates, const int64_t *ids, void *target,
                           const Shape &shape, int64_t rowBytes) {
  forEachUnit(shape, ids, rowBytes / int64_t{sizeof(Unit)}, [=](int64_t from, int64_t to) {
    static_cast<Unit *>(target)[to] = static_cast<const Unit *>(updates)[from];
  });
}

/// The unit is chosen here, so that new addresses never call for another kernel in the graph.
__global__ void __launch_bounds__(threads)
    putRows(const void *updates, const int64_t *ids, void *target, Shape shape,
            int64_t elementBytes, Checks checks) {
  awaitTurn();
  if (checks.hasFailed())
    return;
  int64_t rowBytes = shape.inner.live() * elementBytes;
  uintptr_t rowStarts =
      reinterpret_cast<uintptr_t>(updates) | reinterpret_cast<uintptr_t>(target) | rowBytes;
  if (rowStarts % sizeof(uint4) == 0)
    putInUnits<uint4>(updates, ids, target, shape, rowBytes);
  else if (rowStarts % sizeof(uint64_t) == 0)
    putInUnits<uint64_t>(updates, ids, target, shape, rowBytes);
  else if (rowStarts % sizeof(uint32_t) == 0)
    putInUnits<uint32_t>(updates, ids, target, shape, rowBytes);
  else
    putInUnits<uint8_t>(updates, ids, target, shape, rowBytes);
}

template <typename T>
__device__ void meetAtomically(Kind kind, T *element, T update) {
  using Word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  using Signed = std::make_signed_t<Word>;
  if constexpr (std::is_integral_v<T>) {
    if (kind == Kind::Add)
      atomicAdd(reinterpret_cast<Word *>(element), static_cast<Word>(update));
    else if (kind == Kind::Min)
      atomicMin(reinterpret_cast<Signed *>(element), static_cast<Signed>(update));
    else
      atomicMax(reinterpret_cast<Signed *>(element), static_cast<Signed>(update));
  } else if (kind == Kind::Add) {
    atomicAdd(element, update);
  } else {
    // An update that changes nothing needs no atomic, and with a frequent id most are such.
    auto *word = reinterpret_cast<Word *>(element);
    for (Word held = *static_cast<volatile Word *>(word);;) {
      auto met = std::bit_cast<Word>(scatter::meet(kind, std::bit_cast<T>(held), update));
      Word found = met == held ? held : atomicCAS(word, held, met);
      if (found == held)
        return;
      held = found;
    }
  }
}

/// A thread gathers its consecutive updates of one element, so that a frequent id costs an atomic
/// for each thread and not for each update.
template <typename T>
__global__ void __launch_bounds__(threads) meetRows(const T *updates, const int64_t *ids, T *target,
                                                    Shape shape, Kind kind, Checks checks) {
  awaitTurn();
  if (checks.hasFailed())
    return;
  int64_t pendingAt = -1;
  T pending{};
  forEachUnit(shape, ids, shape.inner.live(), [&](int64_t from, int64_t to) {
    T update = updates[from];
    if (to == pendingAt)
      update = scatter::meet(kind, pending, update);
    else if (pendingAt >= 0)
      meetAtomically(kind, target + pendingAt, pending);
    pendingAt = to;
    pending = update;
  });
  if (pendingAt >= 0)
    meetAtomically(kind, target + pendingAt, pending);
}

Geometry geometryOf(const Shape &shape, const Chip &chip) {
  int64_t elements = shape.outer.capacity * shape.count.capacity * shape.inner.capacity;
  return {blocksFor(elements, threads, chip, 6), threads};
}

void recordPut(const Operands &operands, const Chip &chip, Recorder &recorder) {
  Shape shape(operands);
  recorder.launch(putRows, geometryOf(shape, chip), operands.reads[0].data,
                  operands.reads[1].as<int64_t>(), operands.writes[0].data, shape,
                  byteWidth(operands.reads[0].type), Checks(operands));
}

void recordScatter(const Operands &operands, const Chip &chip, Recorder &recorder) {
  Shape shape(operands);
  withNumberType(operands.reads[0].type, [&]<typename T>(T) {
    recorder.launch(meetRows<T>, geometryOf(shape, chip), operands.reads[0].as<T>(),
                    operands.reads[1].as<int64_t>(), operands.writes[0].as<T>(), shape,
                    static_cast<Kind>(operands.extents[4].capacity), Checks(operands));
  });
}

const Registered<LibraryKernel> putKernel({"put", noScratch, recordPut});
const Registered<LibraryKernel> scatterKernel({"scatter", noScratch, recordScatter});

} // namespace
} // namespace sluice::runtime::cuda
