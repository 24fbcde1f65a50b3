// Sums of segments at offsets are `BagSums`. For all else, a thread totals one pack of one node
// or segment, so threads share nothing and never wait.

#include "runtime/cuda/kernels/BagSums.h"
#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/RowPacks.cuh"
#include "runtime/library/RowPool.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

/// Small blocks spread a small batch over more multiprocessors.
constexpr int threads = 128;
constexpr int blocksPerMultiprocessor = 6;

template <typename T>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    poolStage(const __grid_constant__ RowPool<T> pool, int stage, Checks checks, bool isChecking) {
  awaitTurn();
  auto sizes = pool.liveSizes();
  if (isChecking)
    for (int64_t at = gridThread(); at < pool.checkedPositions(sizes); at += gridThreads())
      pool.check(sizes, at, [&](uint32_t check, int64_t value, int64_t limit) {
        checks.report(check, value, limit);
      });

  constexpr int packLength = packLengthOf<Widened<T>>;
  forEachPack<packLength>(areAlignedForPacks<packLength>(pool.source(), pool.target()),
                          gridThread(), pool.itemsIn(stage, sizes), sizes.width,
                          [&](int64_t item, int64_t column, auto length) {
                            pool.pool(sizes, stage, item, column, length);
                          });
}

template <typename T>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  RowPool<T> pool(operands, ScratchCarver(operands.scratch));
  auto capacities = pool.capacities();
  int64_t width = capacities.width;
  int64_t packsPerRow =
      width % packLengthOf<Widened<T>> == 0 ? width / packLengthOf<Widened<T>> : width;
  for (int stage = 1; stage <= pool.lastStage(); ++stage) {
    bool isChecking = stage == pool.lastStage() && operands.errors;
    int64_t work = std::max(pool.itemsIn(stage, capacities) * packsPerRow,
                            isChecking ? pool.checkedPositions(capacities) : 0);
    recorder.launch(poolStage<T>,
                    {blocksFor(work, threads, chip, blocksPerMultiprocessor), threads}, pool, stage,
                    Checks(operands), isChecking);
  }
}

template <typename Size>
ProductShape<Size> productOf(std::span<const Size> sizes) {
  auto shape = pool_rows::Shape<Size>::of(sizes);
  return {shape.segments, shape.rows, shape.entries, shape.width};
}

bool takesBagSums(const Operands &operands) {
  using namespace pool_rows;
  return (operands.extents[givenExtent].capacity & hasOffsets) != 0 &&
         operands.extents[poolingExtent].capacity == int64_t(Pooling::Sum);
}

BagSums bagSumsOf(const Operands &operands) {
  using namespace pool_rows;
  int64_t given = operands.extents[givenExtent].capacity;
  return {.rows = operands.reads[0],
          .picks = (given & hasPicks) != 0 ? operands.reads[1] : Array{},
          .offsets = operands.reads[2],
          .weights = (given & hasWeights) != 0 ? operands.reads[3].data : nullptr,
          .padding = operands.extents[paddingExtent].capacity - 1,
          .shape = productOf(operands.extents),
          .result = operands.writes[0].data};
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  return std::max(BagSums::scratchBytes(query.readTypes[0], productOf(query.capacities), chip),
                  rowPoolScratchBytes(query));
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  if (takesBagSums(operands))
    return bagSumsOf(operands).record(operands, chip, recorder);
  withAnyFloatType(operands.reads[0].type,
                   [&]<typename T>(T) { recordFor<T>(operands, chip, recorder); });
}

const Registered<LibraryKernel> kernel({"pool_rows", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
