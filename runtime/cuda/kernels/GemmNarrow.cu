// Products of f16 and bf16 with a size on the device, on tensor cores.

#include "runtime/cuda/kernels/GemmTiles.cuh"
#include "runtime/cuda/kernels/TensorCores.cuh"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

constexpr int vectorLength = vectorBytes / sizeof(uint16_t);
constexpr int rowVectors = Panel::edge / vectorLength;
constexpr int rowsAtOnce = gemmThreads / rowVectors;

/// For a source that is not aligned. Zeros follow its first `count` elements.
__device__ __noinline__ void copySlowly(uint32_t target, const uint16_t *source, int count) {
  Pack<uint16_t, vectorLength> pack;
#pragma unroll
  for (int i = 0; i < vectorLength; ++i)
    pack[i] = i < count ? source[i] : 0;
  *static_cast<uint4 *>(__cvta_shared_to_generic(target)) = __builtin_bit_cast(uint4, pack);
}

/// Copies a strip into panels, with zeros beyond its lines and terms.
template <int panels, bool isAlongDepth>
class PanelCopier {
public:
  template <typename T>
  __device__ PanelCopier(const Strip<T> &strip, uint32_t stage)
      : stride(strip.stride), lines(strip.lines),
        source(reinterpret_cast<const uint16_t *>(strip.first) + row() * stride + column()),
        target(stage + Panel::offsetOf(row(), column() / vectorLength)),
        isAligned(stride % vectorLength == 0 &&
                  reinterpret_cast<uintptr_t>(strip.first) % vectorBytes == 0) {}

  __device__ void copyNext(uint32_t stageOffset, int terms) {
    if (isAligned)
      forEachVector(stageOffset, terms, [](uint32_t to, const uint16_t *from, int count) {
        copyAsync<vectorBytes>(to, from, count > 0);
      });
    else
      forEachVector(stageOffset, terms, copySlowly);
    source += Panel::edge * (isAlongDepth ? 1 : stride);
  }

private:
  __device__ static int row() { return threadIdx.x / rowVectors; }
  __device__ static int column() { return threadIdx.x % rowVectors * vectorLength; }

  template <typename Copy>
  __device__ void forEachVector(uint32_t stageOffset, int terms, Copy copy) const {
    int rowsLeft = (isAlongDepth ? lines : terms) - row();
    int columnsLeft = (isAlongDepth ? terms : lines) - column();
#pragma unroll
    for (int panel = 0; panel < panels; ++panel)
#pragma unroll
      for (int inPanel = 0; inPanel < Panel::edge; inPanel += rowsAtOnce) {
        int down = inPanel + (isAlongDepth ? panel * Panel::edge : 0);
        int across = isAlongDepth ? 0 : panel * Panel::edge;
        copy(target + stageOffset + panel * Panel::bytes + inPanel * Panel::rowBytes,
             source + down * stride + across, down < rowsLeft ? columnsLeft - across : 0);
      }
  }

  int64_t stride;
  int lines;
  const uint16_t *source;
  uint32_t target;
  bool isAligned;
};

/// Each group of four warps sums 64 rows.
template <typename T, bool leftAlongDepth, bool rightAlongDepth>
struct NarrowTile {
  using Element = T;
  static constexpr Tiling tiling{128, 128, Panel::edge, 512};
  static constexpr int leftPanels = tiling.rows / Panel::edge;
  static constexpr int rightPanels = tiling.columns / Panel::edge;
  static constexpr int stageSize = (leftPanels + rightPanels) * Panel::bytes;
  /// On sm_90 one block with a long pipeline beats two, and leaves registers to other kernels.
  static constexpr int fewStages = 3, manyStages = 6;

  static constexpr size_t stageBytes(const Chip &chip) {
    return size_t{stageSize} * (chip.architecture == 90 ? manyStages : fewStages);
  }

  __device__ static void multiply(const GemmTask<T> &task, std::byte *shared) {
    constexpr int stages = areProductsAsync ? manyStages : fewStages;
    // These many stages are still being read while the next are summed and filled.
    constexpr int pending = areProductsAsync ? 1 : 0;
    constexpr int ahead = stages - 1 - pending;
    uint32_t leftStage = sharedAddress(shared), rightStage = leftStage + leftPanels * Panel::bytes;
    PanelCopier<leftPanels, leftAlongDepth> left(task.left, leftStage);
    PanelCopier<rightPanels, rightAlongDepth> right(task.right, rightStage);
    int64_t uncopied = task.depth;
    auto copyStage = [&](int stage) {
      if (uncopied > 0) {
        int terms = static_cast<int>(min(uncopied, int64_t{Panel::edge}));
        left.copyNext(stage * stageSize, terms);
        right.copyNext(stage * stageSize, terms);
      }
      commitCopies();
      uncopied -= Panel::edge;
    };

    int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
    WarpSums sums = {};
#pragma unroll 1
    for (int stage = 0; stage < ahead; ++stage)
      copyStage(stage);
#pragma unroll 1
    for (int stage = 0; uncopied > -ahead * Panel::edge; stage = (stage + 1) % stages) {
      awaitCopies<ahead - 1>();
      publishPanels();
      __syncthreads();
      startProducts<T, leftAlongDepth, rightAlongDepth>(leftStage + stage * stageSize +
                                                            warp / 4 * Panel::bytes,
                                                        rightStage + stage * stageSize, sums);
      copyStage((stage + ahead) % stages);
      awaitProducts<pending>(sums);
    }
    awaitProducts<0>(sums);
    __syncthreads();
    constexpr int pitch = tiling.columns + sumPadding;
    float *first =
        reinterpret_cast<float *>(shared) + (warp * 16 + lane / 4) * pitch + lane % 4 * 2;
#pragma unroll
    for (int eighth = 0; eighth < 16; ++eighth) {
      const float *sum = sums[eighth];
      Pack<float, 2>{sum[0], sum[1]}.store(first + 8 * eighth);
      Pack<float, 2>{sum[2], sum[3]}.store(first + 8 * eighth + 8 * pitch);
    }
  }
};

} // namespace

void recordNarrowGemm(const GemmJob &job, ElementType factorType, ElementType productType,
                      const Chip &chip, Recorder &recorder) {
  withNarrowFloatType(factorType, [&]<typename T>(T) {
    static constexpr std::array byLayout{
        recordTiles<NarrowTile<T, true, false>>, recordTiles<NarrowTile<T, true, true>>,
        recordTiles<NarrowTile<T, false, false>>, recordTiles<NarrowTile<T, false, true>>};
    GemmShape most = job.atCapacity();
    byLayout[2 * most.left.isTransposed() + most.right.isTransposed()](
        job, productType != factorType, chip, recorder);
  });
}

} // namespace sluice::runtime::cuda
