// Products of f32 and f64 with a size on the device.

#include "runtime/cuda/kernels/GemmTiles.cuh"
#include "runtime/cuda/kernels/WidePatches.cuh"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

/// Copies a strip to shared memory in squares, so that the lines of a term become neighbours.
/// Single elements can be turned on their way, and need no alignment.
template <typename T, int lines>
class StripCopier {
public:
  static constexpr int pitch = pitchOf(lines);

  __device__ StripCopier(const Strip<T> &strip, const T *stage)
      : shared(strip), source(strip.first + row() * strip.stride + column()),
        target(sharedAddress(
            stage + (strip.isAlongDepth ? column() * pitch + row() : row() * pitch + column()))) {}

  __device__ void copyNext(uint32_t stageOffset, int terms) {
    Strip<T> strip = shared;
    if (strip.lines == lines && terms == stageTerms)
      copySquares(strip, stageOffset, [](int) { return stageTerms; });
    else
      copySquares(strip, stageOffset, [&](int firstLine) {
        int linesLeft = strip.lines - firstLine;
        bool hasRow = row() < (strip.isAlongDepth ? linesLeft : terms);
        return hasRow ? (strip.isAlongDepth ? terms : linesLeft) - column() : 0;
      });
    source += stageTerms * (strip.isAlongDepth ? 1 : strip.stride);
  }

private:
  static constexpr int rowLanes = gemmThreads / stageTerms;

  __device__ static int row() { return threadIdx.x / rowLanes; }
  __device__ static int column() { return threadIdx.x % rowLanes; }

  /// `reachOf` says how many elements are live from this thread's first in a square.
  template <typename Reach>
  __device__ void copySquares(const Strip<T> &strip, uint32_t stageOffset, Reach reachOf) const {
    int64_t toNextSquare = stageTerms * (strip.isAlongDepth ? strip.stride : 1);
    uint32_t toNextColumn = sizeof(T) * (strip.isAlongDepth ? pitch : 1);
    const T *square = source;
#pragma unroll
    for (int line = 0; line < lines; line += stageTerms, square += toNextSquare) {
      int reach = reachOf(line);
#pragma unroll
      for (int across = 0; across < stageTerms; across += rowLanes)
        copyAsync<sizeof(T)>(target + stageOffset + across * toNextColumn + line * sizeof(T),
                             square + across, across < reach);
    }
  }

  /// Read anew for each stage, since the sums leave few registers.
  const Strip<T> &shared;
  const T *source;
  uint32_t target;
};

constexpr bool isBuiltForSm90 = [](auto... targets) {
  return ((targets == 900) || ...);
}(__CUDA_ARCH_LIST__);

template <typename Patch>
struct WideTile {
  using Element = Patch::Element;
  static constexpr Tiling tiling{Patch::tileRows, Patch::tileColumns, stageTerms, 128};
  static constexpr int stageElements =
      stageTerms * (pitchOf(tiling.rows) + pitchOf(tiling.columns));

  static constexpr size_t stageBytes(const Chip &) { return 2 * sizeof(Element) * stageElements; }

  __device__ static void multiply(const GemmTask<Element> &task, std::byte *shared) {
    auto *leftStage = reinterpret_cast<Element *>(shared);
    Element *rightStage = leftStage + stageTerms * pitchOf(tiling.rows);
    StripCopier<Element, tiling.rows> left(task.left, leftStage);
    StripCopier<Element, tiling.columns> right(task.right, rightStage);
    bool isLive = Patch::warpRow() < task.left.lines && Patch::warpColumn() < task.right.lines;
    Patch patch;
    // Each round fills one stage, and sums the other.
    int filled = 0;
#pragma unroll 1
    for (int64_t uncopied = task.depth; uncopied > -stageTerms; uncopied -= stageTerms) {
      if (uncopied > 0) {
        int terms = static_cast<int>(min(uncopied, int64_t{stageTerms}));
        left.copyNext(filled * sizeof(Element), terms);
        right.copyNext(filled * sizeof(Element), terms);
      }
      commitCopies();
      filled = stageElements - filled;
      if (isLive && uncopied < task.depth)
        patch.addProducts(leftStage + filled, rightStage + filled);
      awaitCopies<0>();
      __syncthreads();
    }
    patch.store(leftStage, tiling.columns + sumPadding);
  }
};

} // namespace

void recordWideGemm(const GemmJob &job, ElementType type, const Chip &chip, Recorder &recorder) {
  withFloatType(type, [&]<typename T>(T) {
    // Most later GPUs have few f64 units.
    if (chip.architecture == 90 && isBuiltForSm90)
      recordTiles<WideTile<DoublePatch<T>>>(job, /*widens=*/false, chip, recorder);
    else
      recordTiles<WideTile<ScalarPatch<T, 32 / sizeof(T)>>>(job, /*widens=*/false, chip, recorder);
  });
}

} // namespace sluice::runtime::cuda
