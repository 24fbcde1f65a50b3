#pragma once

#include "runtime/cuda/kernels/BlockSum.cuh"
#include "runtime/cuda/kernels/Sort.cuh"
#include "runtime/cuda/kernels/SumShares.cuh"

/// Numbers the runs of equal keys that a `Sort` leaves, in the shares and tiles of the sums.
namespace sluice::runtime::cuda::segment_sums {

/// A thread's keys of a tile. All threads of the block call it together.
template <typename Key>
struct TileRuns {
  Key keys[entriesPerThread];
  bool isEnd[entriesPerThread];

  __device__ static int placeOf(int item) { return item * threads + threadIdx.x; }

  __device__ TileRuns(const Key *sorted, int64_t size, Interval tile) {
    int valid = tile.size(), last = min(size - 1 - tile.begin, int64_t{tileSize});
    sorted += tile.begin;
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i) {
      keys[i] = sorted[min(placeOf(i), last)];
      Key next = sorted[min(placeOf(i) + 1, last)];
      isEnd[i] = (placeOf(i) < valid) & ((placeOf(i) == last) | (keys[i] != next));
    }
  }

  /// Calls `use(item, run)` for each item. Runs count from `ended`, which moves on. A barrier must
  /// come between two calls.
  template <typename Use>
  __device__ void number(int &ended, Use use) const {
    __shared__ int endsOfWarps[entriesPerThread][warps];
    int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
    int aheadInWarp[entriesPerThread];
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i) {
      unsigned ofWarp = __ballot_sync(allLanes, isEnd[i]);
      aheadInWarp[i] = __popc(ofWarp & ((1U << lane) - 1));
      if (lane == 0)
        endsOfWarps[i][warp] = __popc(ofWarp);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < entriesPerThread; ++i) {
      int ofWarp = lane < warps ? endsOfWarps[i][lane] : 0;
      use(i, ended + __reduce_add_sync(allLanes, lane < warp ? ofWarp : 0) + aheadInWarp[i]);
      ended += __reduce_add_sync(allLanes, ofWarp);
    }
  }
};

/// Tells each block how many runs end ahead of its share.
class RunCounts {
public:
  Shares shares;

  RunCounts(ScratchCarver &carver, int64_t capacity, Shares shares)
      : shares(shares), isCounted(capacity > mostRecounted),
        counts(carver.take<int64_t>(shares.parts)) {}

  /// Must come between the sort and `endsAhead`.
  template <typename Key, typename Value>
  void record(Recorder &, const Sort<Key, Value> &) const;

  /// These two are for all threads of a block, once in a kernel.
  template <typename Key>
  __device__ void countShare(const Key *sorted, int64_t size) const {
    Interval share = shares.own(size);
    int64_t count = share.end < size ? blockSum<threads, int64_t>(threadCount(sorted, share)) : 0;
    if (threadIdx.x == 0)
      counts[blockIdx.x] = count;
  }

  template <typename Key>
  __device__ int64_t endsAhead(const Key *sorted, Interval share) const {
    if (!isCounted)
      return blockSum<threads, int64_t>(threadCount(sorted, {0, share.begin}));
    int64_t count = 0;
    forEachLoaded<4>(counts, threadIdx.x, blockIdx.x, threads,
                     [&](int64_t, int64_t ofPart) { count += ofPart; });
    return blockSum<threads>(count);
  }

private:
  /// For each block to count so many keys takes about as long as another kernel.
  static constexpr int mostRecounted = 14 * 1024;

  /// The keys are whole packs, and not the last.
  template <typename Key>
  __device__ static int threadCount(const Key *sorted, Interval keys) {
    constexpr int length = packLengthOf<Key>, step = threads * length, batch = 7;
    int count = 0;
#pragma unroll 1
    for (int64_t first = keys.begin + threadIdx.x * length; first < keys.end;
         first += batch * step) {
      int left = min(keys.end - first, int64_t{batch * step});
      Pack<Key, length> packs[batch] = {};
      Key next[batch] = {};
#pragma unroll
      for (int i = 0; i < batch; ++i)
        if (i * step < left) {
          packs[i] = Pack<Key, length>::load(sorted + first + i * step);
          next[i] = (sorted + first)[i * step + length];
        }
#pragma unroll
      for (int i = 0; i < batch; ++i)
#pragma unroll
        for (int j = 0; j < length; ++j)
          count += packs[i][j] != (j + 1 < length ? packs[i][j + 1] : next[i]);
    }
    return count;
  }

  bool isCounted;
  int64_t *counts;
};

template <typename Key, typename Value>
static __global__ void __launch_bounds__(threads) countRuns(RunCounts runs, Sort<Key, Value> sort) {
  awaitTurn();
  runs.countShare(sort.sortedKeys(), sort.job->size);
}

template <typename Key, typename Value>
void RunCounts::record(Recorder &recorder, const Sort<Key, Value> &sort) const {
  if (isCounted)
    recorder.launch(countRuns<Key, Value>, {shares.parts, threads}, *this, sort);
}

} // namespace sluice::runtime::cuda::segment_sums
