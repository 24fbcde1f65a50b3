#pragma once

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/library/NarrowFloat.h"

namespace sluice::runtime::cuda {

/// Tensor cores read factors of 16 bits from square panels in shared memory. A panel has the
/// orientation of its source. Its rows are swizzled in vectors, so a column spans all banks.
struct Panel {
  static constexpr int edge = 64;
  static constexpr int rowBytes = 2 * edge;
  static constexpr int bytes = edge * rowBytes;

  __device__ static uint32_t offsetOf(int row, int vector) {
    return row * rowBytes + (vector ^ row % 8) * vectorBytes;
  }
};

/// A warp's sums of 16 rows and 128 columns. Of each 8 columns, lane i holds those from
/// 2 * (i % 4), two in row i / 4 and then two in the row 8 below.
using WarpSums = float[16][4];

/// The terms that one instruction takes.
inline constexpr int instructionDepth = 16;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

inline constexpr bool areProductsAsync = true;

template <bool isAlongDepth>
__device__ uint64_t describePanels(uint32_t address, int term) {
  constexpr uint64_t swizzles128Bytes = uint64_t{1} << 62;
  constexpr uint64_t toNextPanel = Panel::bytes / vectorBytes;
  constexpr uint64_t toNextEightRows = 8 * Panel::rowBytes / vectorBytes;
  uint32_t start = address + term * (isAlongDepth ? 2 : Panel::rowBytes);
  return swizzles128Bytes | toNextEightRows << 32 | toNextPanel << 16 |
         start / vectorBytes % 0x4000;
}

#define SLUICE_SUMS_4(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define SLUICE_SUMS_16(i)                                                                          \
  SLUICE_SUMS_4(i), SLUICE_SUMS_4(i + 1), SLUICE_SUMS_4(i + 2), SLUICE_SUMS_4(i + 3)
#define SLUICE_SUMS SLUICE_SUMS_16(0), SLUICE_SUMS_16(4), SLUICE_SUMS_16(8), SLUICE_SUMS_16(12)
#define SLUICE_WGMMA(type)                                                                         \
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32." type "." type " "                    \
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "      \
               "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "       \
               "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, "       \
               "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, "       \
               "%62, %63},"                                                                        \
               " %64, %65, 1, 1, 1, %66, %67;"                                                     \
               : SLUICE_SUMS                                                                       \
               : "l"(describePanels<leftAlongDepth>(left, term)),                                  \
                 "l"(describePanels<rightAlongDepth>(right, term)), "n"(leftAlongDepth ? 0 : 1),   \
                 "n"(rightAlongDepth ? 0 : 1))

/// Each thread calls this between its writes to a panel and the barrier.
__device__ inline void publishPanels() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Four warps together start to add the product of one left panel and two right ones.
template <typename T, bool leftAlongDepth, bool rightAlongDepth>
__device__ void startProducts(uint32_t left, uint32_t right, WarpSums &sums) {
  asm volatile("wgmma.fence.sync.aligned;" : SLUICE_SUMS::"memory");
#pragma unroll
  for (int term = 0; term < Panel::edge; term += instructionDepth)
    if constexpr (std::is_same_v<T, Half>)
      SLUICE_WGMMA("f16");
    else
      SLUICE_WGMMA("bf16");
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int pending>
__device__ void awaitProducts(WarpSums &sums) {
  asm volatile("wgmma.wait_group.sync.aligned %64;" : SLUICE_SUMS : "n"(pending) : "memory");
}

#undef SLUICE_WGMMA
#undef SLUICE_SUMS
#undef SLUICE_SUMS_16
#undef SLUICE_SUMS_4

#else

/// Loads 16 lines and 16 terms as four squares: lines 0 and 8 of term 0, and then of term 8.
template <bool isAlongDepth>
__device__ void loadSquares(uint32_t panels, int line, int term, uint32_t (&squares)[4]) {
  int lane = threadIdx.x % warpLanes;
  uint32_t panel = panels + line / Panel::edge * Panel::bytes;
  line = line % Panel::edge + lane / 8 % 2 * 8;
  term += lane / 16 * 8;
  if constexpr (isAlongDepth)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(squares[0]), "=r"(squares[1]), "=r"(squares[2]), "=r"(squares[3])
                 : "r"(panel + Panel::offsetOf(line + lane % 8, term / 8)));
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(squares[0]), "=r"(squares[1]), "=r"(squares[2]), "=r"(squares[3])
                 : "r"(panel + Panel::offsetOf(term + lane % 8, line / 8)));
}

#define SLUICE_MMA(type)                                                                           \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                               \
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                            \
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])                                     \
      : "r"(down[0]), "r"(down[1]), "r"(down[2]), "r"(down[3]), "r"(across[eighth % 2]),           \
        "r"(across[eighth % 2 + 2]))

// On other GPUs, each warp does its part at once.
inline constexpr bool areProductsAsync = false;

__device__ inline void publishPanels() {}

template <typename T, bool leftAlongDepth, bool rightAlongDepth>
__device__ void startProducts(uint32_t left, uint32_t right, WarpSums &sums) {
#pragma unroll 1
  for (int term = 0; term < Panel::edge; term += instructionDepth) {
    uint32_t down[4], across[4];
    loadSquares<leftAlongDepth>(left, threadIdx.x / warpLanes % 4 * 16, term, down);
#pragma unroll
    for (int eighth = 0; eighth < 16; ++eighth) {
      if (eighth % 2 == 0)
        loadSquares<rightAlongDepth>(right, 8 * eighth, term, across);
      float (&sum)[4] = sums[eighth];
      if constexpr (std::is_same_v<T, Half>) // NOLINT(bugprone-branch-clone): they are assembly.
        SLUICE_MMA("f16");
      else
        SLUICE_MMA("bf16");
    }
  }
}

template <int pending>
__device__ void awaitProducts(WarpSums &) {}

#undef SLUICE_MMA

#endif

} // namespace sluice::runtime::cuda
