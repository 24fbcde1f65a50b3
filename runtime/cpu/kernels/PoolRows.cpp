#include "runtime/cpu/kernels/Checks.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RowPacks.h"
#include "runtime/cpu/kernels/Split.h"
#include "runtime/library/RowPool.h"
#include "runtime/library/TypeDispatch.h"

#include <optional>

namespace sluice::runtime::cpu {
namespace {

/// Asks for the rows of a thread's segments, a few entries before they are added.
template <typename T>
class Lookahead {
public:
  Lookahead(const Operands &operands, const pool_rows::Shape<int64_t> &sizes, int64_t firstSegment)
      : operands(operands), sizes(sizes), given(operands.extents[pool_rows::givenExtent].capacity),
        next(startOf(firstSegment)) {}

  void prepare(int64_t segment) {
    if ((given & pool_rows::hasPicks) == 0)
      return;
    int64_t end = std::min(startOf(segment + 1) + rowsAhead, sizes.entries);
    // The tree has summed most of a long segment already.
    next = std::max(next, end - pool_tree::longestFlat);
    withIdType(operands.reads[1].type, [&]<typename Id>(Id) {
      for (; next < end; ++next)
        prefetchRow(operands.reads[0].as<T>(), operands.reads[1].as<Id>()[next], sizes.width);
    });
  }

private:
  int64_t startOf(int64_t segment) const {
    bool hasOffsets = (given & pool_rows::hasOffsets) != 0;
    return std::clamp<int64_t>(hasOffsets ? operands.reads[2].as<int64_t>()[segment]
                                          : segment * sizes.longest,
                               0, sizes.entries);
  }

  const Operands &operands;
  pool_rows::Shape<int64_t> sizes;
  int64_t given;
  int64_t next;
};

template <typename T>
void poolRows(const Operands &operands, Workers &workers) {
  RowPool<T> pool(operands, ScratchCarver(operands.scratch));
  auto sizes = pool.liveSizes();
  if (operands.errors)
    Split(workers, pool.checkedPositions(sizes)).forEach([&](int64_t, Interval positions) {
      for (int64_t position = positions.begin; position < positions.end; ++position)
        pool.check(sizes, position, [&](uint32_t check, int64_t value, int64_t limit) {
          report(operands, check, value, limit);
        });
    });

  for (int stage = 1; stage <= pool.lastStage(); ++stage) {
    int64_t count = pool.itemsIn(stage, sizes);
    int64_t entriesEach = stage < pool.lastStage()
                              ? pool_tree::fanOut
                              : 1 + sizes.entries / std::max<int64_t>(count, 1);
    Split(workers, count, entriesEach * sizes.width).forEach([&](int64_t, Interval items) {
      std::optional<Lookahead<T>> lookahead;
      if (stage == pool.lastStage() && items.size() > 0)
        lookahead.emplace(operands, sizes, items.begin);
      for (int64_t item = items.begin; item < items.end; ++item) {
        if (lookahead)
          lookahead->prepare(item);
        forEachPack({0, sizes.width}, [&](int64_t column, auto length) {
          pool.pool(sizes, stage, item, column, length);
        });
      }
    });
  }
}

void run(const Operands &operands, Workers &workers) {
  withAnyFloatType(operands.reads[0].type, [&]<typename T>(T) { poolRows<T>(operands, workers); });
}

const Registered<LibraryKernel> kernel({"pool_rows", rowPoolScratchBytes, run});

} // namespace
} // namespace sluice::runtime::cpu
