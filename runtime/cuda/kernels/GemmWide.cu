// Products of f32 and f64 with a size on the device, by fused multiply-adds.

#include "runtime/cuda/kernels/GemmTiles.cuh"

namespace sluice::runtime::cuda {
namespace {

constexpr int stageTerms = 32;

/// Copies a strip to shared memory in squares, so that the lines of a term become neighbours.
/// Single elements can be turned on their way, and need no alignment.
template <typename T, int lines>
class StripCopier {
public:
  static constexpr int pitch = lines + 4;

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

/// Each thread sums a patch in registers. A warp has 4 by 8 of them, and a block 4 by 2 warps.
template <typename T, int patchRows, int patchColumns, int unrolled, int residents>
struct WideTile {
  using Element = T;
  static constexpr Tiling tiling{16 * patchRows, 16 * patchColumns, stageTerms, 128, residents};
  using LeftCopier = StripCopier<T, tiling.rows>;
  using RightCopier = StripCopier<T, tiling.columns>;
  static constexpr int stageElements = stageTerms * (LeftCopier::pitch + RightCopier::pitch);
  static constexpr size_t stageBytes = 2 * sizeof(T) * stageElements;
  /// A patch is made of runs, so that a warp's loads and stores touch neighbouring banks.
  static constexpr int runLength = 4;
  using Run = Pack<T, runLength>;

  __device__ static void multiply(const GemmTask<T> &task, std::byte *shared) {
    T *leftStage = reinterpret_cast<T *>(shared);
    T *rightStage = leftStage + stageTerms * LeftCopier::pitch;
    LeftCopier left(task.left, leftStage);
    RightCopier right(task.right, rightStage);

    // The warps of one row, or of one column, have different schedulers. Neighbouring lanes load
    // the same runs, which lets shared memory serve them together.
    int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
    int warpRow = warp / 2 * 4 * patchRows, warpColumn = (warp ^ warp / 4) % 2 * 8 * patchColumns;
    int row = warpRow + (lane / 16 * 2 + lane % 2) * runLength;
    int column = warpColumn + lane / 2 % 8 * runLength;
    bool isLive = warpRow < task.left.lines && warpColumn < task.right.lines;

    Run sums[patchRows][patchColumns / runLength] = {};
    // Each round fills one stage, and sums the other.
    int filled = 0;
#pragma unroll 1
    for (int64_t uncopied = task.depth; uncopied > -stageTerms; uncopied -= stageTerms) {
      if (uncopied > 0) {
        int terms = static_cast<int>(min(uncopied, int64_t{stageTerms}));
        left.copyNext(filled * sizeof(T), terms);
        right.copyNext(filled * sizeof(T), terms);
      }
      commitCopies();
      filled = stageElements - filled;
      if (isLive && uncopied < task.depth)
        addProducts(leftStage + filled + row, rightStage + filled + column, sums);
      awaitCopies<0>();
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < patchRows; ++i)
#pragma unroll
      for (int run = 0; run < patchColumns / runLength; ++run)
        sums[i][run].store(leftStage + column + run * 8 * runLength +
                           (row + i / runLength * 4 * runLength + i % runLength) *
                               (tiling.columns + sumPadding));
  }

  __device__ static void addProducts(const T *left, const T *right,
                                     Run (&sums)[patchRows][patchColumns / runLength]) {
#pragma unroll unrolled
    for (int term = 0; term < stageTerms; ++term) {
      Run down[patchRows / runLength], across[patchColumns / runLength];
#pragma unroll
      for (int run = 0; run < patchRows / runLength; ++run)
        down[run] = Run::load(left + term * LeftCopier::pitch + run * 4 * runLength);
#pragma unroll
      for (int run = 0; run < patchColumns / runLength; ++run)
        across[run] = Run::load(right + term * RightCopier::pitch + run * 8 * runLength);
#pragma unroll
      for (int i = 0; i < patchRows; ++i)
#pragma unroll
        for (int step = 0; step < patchColumns; ++step) {
          // Turning at the ends of rows lets each instruction reuse an operand of the last.
          int j = i % 2 == 0 ? step : patchColumns - 1 - step;
          sums[i][j / runLength][j % runLength] +=
              down[i / runLength][i % runLength] * across[j / runLength][j % runLength];
        }
    }
  }
};

} // namespace

void recordWideGemm(const GemmJob &job, ElementType type, const Chip &chip, Recorder &recorder) {
  if (type == ElementType::F32)
    recordTiles<WideTile<float, 8, 8, 32, 2>>(job, /*widens=*/false, chip, recorder);
  else
    recordTiles<WideTile<double, 4, 4, 8, 2>>(job, /*widens=*/false, chip, recorder);
}

} // namespace sluice::runtime::cuda
