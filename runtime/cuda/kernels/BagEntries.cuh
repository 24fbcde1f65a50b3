#pragma once

#include "runtime/cuda/kernels/BagSums.h"
#include "runtime/cuda/kernels/Checks.cuh"
#include "runtime/cuda/kernels/SegmentSums.cuh"

namespace sluice::runtime::cuda::segment_sums {

/// Takes a thread through its entries of a share, in three steps for each tile. The loads of a
/// step are all in flight together.
template <typename Terms>
class BagEntries {
  using T = typename Terms::Element;

public:
  __device__ BagEntries(const BagSums &job, ProductShape<int64_t> shape, const Checks &checks,
                        int64_t end)
      : job(job), checks(checks), columns(shape.columns), width(shape.width), end(end) {}

  __device__ void loadPicks(int64_t tile) {
    int64_t first = tile + threadIdx.x;
    if (!job.picks.data)
      for (int i = 0; i < entriesPerThread; ++i)
        picks[i] = first + i * threads;
    else if (job.picks.type == ElementType::I64)
      load(static_cast<const int64_t *>(job.picks.data) + first, leftIn(tile), picks);
    else
      load(static_cast<const uint32_t *>(job.picks.data) + first, leftIn(tile), picks);
  }

  __device__ void findTerms(int64_t tile) {
    int left = leftIn(tile);
    // Only now, since it would make `loadPicks` wait.
    if (job.picks.data && job.picks.type == ElementType::I32)
      for (int64_t &pick : picks)
        pick = int32_t(pick);
    bool hasBad = false;
    counted = 0;
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i) {
      bool isInRange = uint64_t(picks[i]) < uint64_t(columns), isEntry = i * threads < left;
      bool counts = isEntry & isInRange & (picks[i] != job.padding);
      hasBad |= isEntry & !isInRange;
      counted |= counts << i;
      found[i] = Terms::find({static_cast<const T *>(job.rows.data), width}, picks[i], counts);
    }
    for (T &weight : weights)
      weight = T(1.0F);
    if (job.weights)
      load(static_cast<const T *>(job.weights) + tile + threadIdx.x, left, weights);
    if (hasBad)
      reportPicks(left);
  }

  __device__ void stage(typename Terms::Term *staged) const {
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i)
      staged[i * threads + threadIdx.x] =
          Terms::make(found[i], counted >> i & 1 ? typename Terms::Sum(weights[i]) : 0);
  }

private:
  /// The thread has item i of the tile if `i * threads` is below this.
  __device__ int leftIn(int64_t tile) const {
    return int(min(end - tile, int64_t{tileSize})) - int(threadIdx.x);
  }

  __device__ void reportPicks(int left) const {
    int64_t worst = INT64_MIN;
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i)
      if (i * threads < left && isBadColumn(picks[i], columns))
        worst = max(worst, picks[i]);
    checks.report(columnsCheck, worst, columns);
  }

  template <typename Stored, typename Loaded>
  __device__ static void load(const Stored *source, int left, Loaded (&loaded)[entriesPerThread]) {
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i)
      loaded[i] = i * threads < left ? loadOnce(source + i * threads) : Stored{};
  }

  const BagSums &job;
  const Checks &checks;
  int64_t columns;
  int64_t width;
  int64_t end;
  int64_t picks[entriesPerThread];
  decltype(Terms::find({}, 0, true)) found[entriesPerThread];
  T weights[entriesPerThread];
  /// A bit for each entry that is not left out.
  unsigned counted;
};

} // namespace sluice::runtime::cuda::segment_sums
