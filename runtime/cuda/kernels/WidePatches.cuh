#pragma once

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/library/Pack.h"

/// The sums of f32 or f64 that one thread holds. A block's 8 warps cover a tile. The factors are in
/// shared memory, term by term, and `pitchOf` says how far apart.
namespace sluice::runtime::cuda {

inline constexpr int stageTerms = 32;
/// Threads load and store this many neighbouring lines at a time.
inline constexpr int runLength = 4;

constexpr int pitchOf(int lines) { return lines + runLength; }

/// By fused multiply-adds. A warp has 4 by 8 patches, each of which is spread out in runs.
template <typename T, int edge>
class ScalarPatch {
public:
  using Element = T;
  static constexpr int tileRows = 16 * edge, tileColumns = 16 * edge;

  // The warps of one row, or of one column, have different schedulers.
  __device__ static int warpRow() { return threadIdx.x / 64 * 4 * edge; }
  __device__ static int warpColumn() {
    return (threadIdx.x / 32 ^ threadIdx.x / 128) % 2 * 8 * edge;
  }

  __device__ void addProducts(const T *left, const T *right) {
#pragma unroll 8
    for (int term = 0; term < stageTerms; ++term) {
      Run down[runs], across[runs];
#pragma unroll
      for (int run = 0; run < runs; ++run) {
        down[run] = Run::load(left + term * pitchOf(tileRows) + row(run));
        across[run] = Run::load(right + term * pitchOf(tileColumns) + column(run));
      }
#pragma unroll
      for (int i = 0; i < edge; ++i)
#pragma unroll
        for (int j = 0; j < edge; ++j)
          sums[i][j / runLength][j % runLength] +=
              down[i / runLength][i % runLength] * across[j / runLength][j % runLength];
    }
  }

  __device__ void store(T *tile, int pitch) const {
#pragma unroll
    for (int i = 0; i < edge; ++i)
#pragma unroll
      for (int run = 0; run < runs; ++run)
        sums[i][run].store(tile + (row(i / runLength) + i % runLength) * pitch + column(run));
  }

private:
  using Run = Pack<T, runLength>;
  static constexpr int runs = edge / runLength;

  // Neighbouring lanes load the same runs, which lets shared memory serve them together.
  __device__ static int row(int run) {
    return warpRow() + (run * 4 + threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2) * runLength;
  }
  __device__ static int column(int run) {
    return warpColumn() + (run * 8 + threadIdx.x / 2 % 8) * runLength;
  }

  Run sums[edge][runs] = {};
};

/// By the f64 tensor cores of sm_90. They have the peak rate of its f32 units, and get nearer to
/// it. An f32 widens exactly, so no bit is lost. A warp has 32 by 32 sums.
template <typename T>
class DoublePatch {
public:
  using Element = T;
  static constexpr int tileRows = 64, tileColumns = 128;

  // The warps of one row, or of one column, have different schedulers.
  __device__ static int warpRow() { return threadIdx.x / 128 * 32; }
  __device__ static int warpColumn() { return (threadIdx.x / 32 + threadIdx.x / 128 * 2) % 4 * 32; }

  // The instruction does not care which lines and terms stand for its own, so these suit the banks.
  __device__ void addProducts(const T *left, const T *right) {
#pragma unroll
    for (int first = 0; first < stageTerms; first += 8) {
      Doubles down[2], across[2];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        int term = first + 2 * inQuad() + half;
        down[half] = loadRun(left + term * pitchOf(tileRows) + warpRow());
        across[half] = loadRun(right + term * pitchOf(tileColumns) + warpColumn());
      }
#pragma unroll
      for (int i = 0; i < runLength; i += 2)
#pragma unroll
        for (int j = 0; j < runLength; ++j)
          for (int half = 0; half < 2; ++half)
            addFourTerms(i, j, down[half], across[half]);
    }
  }

  __device__ void store(T *tile, int pitch) const {
    T *corner = tile + (warpRow() + quad() * runLength) * pitch + warpColumn();
#pragma unroll
    for (int i = 0; i < runLength; ++i)
#pragma unroll
      for (int half = 0; half < 2; ++half)
        sums[i][half].template as<T>().store(corner + i * pitch +
                                             (2 * inQuad() + half) * runLength);
  }

private:
  using Doubles = Pack<double, runLength>;

  __device__ static int quad() { return threadIdx.x % warpLanes / 4; }
  __device__ static int inQuad() { return threadIdx.x % 4; }
  __device__ static Doubles loadRun(const T *lines) {
    return Pack<T, runLength>::load(lines + quad() * runLength).template as<double>();
  }

  __device__ void addFourTerms([[maybe_unused]] int i, [[maybe_unused]] int j,
                               [[maybe_unused]] Doubles down, [[maybe_unused]] Doubles across) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(sums[i][0][j]), "+d"(sums[i][1][j]), "+d"(sums[i + 1][0][j]), "+d"(sums[i + 1][1][j])
        : "d"(down[i]), "d"(down[i + 1]), "d"(across[j]));
#endif
  }

  Doubles sums[runLength][2] = {};
};

} // namespace sluice::runtime::cuda
