#pragma once

#include "runtime/cuda/kernels/Grid.cuh"

/// Merges several sorted runs at once. Each key finds its place by a binary search of every other
/// run. A warp takes neighbouring keys, since they search alike, and a few warps share the runs.
namespace sluice::runtime::cuda::run_merge {

inline constexpr int threads = 256;
inline constexpr int warps = threads / warpLanes;
inline constexpr int searchesAtOnce = 3;

/// The first runs are tiles that a block has sorted.
inline constexpr int tileBits = 10;
inline constexpr int tileSize = 1 << tileBits;

/// The rounds that make one run of a row's tiles. The searches grow with the runs that are merged
/// at once, so only a few keys take a single round.
struct Rounds {
  int fanInBits;

  static constexpr Rounds single() { return {6}; }
  static constexpr Rounds narrow() { return {3}; }

  constexpr int runBitsIn(int round) const { return tileBits + round * fanInBits; }

  constexpr int countFor(int64_t length) const {
    int rounds = 0;
    while ((length - 1) >> runBitsIn(rounds) > 0)
      ++rounds;
    return rounds;
  }

  /// How many warps share the searches of one key.
  constexpr int sharers(int64_t length, int round) const {
    int64_t others = std::min<int64_t>((length - 1) >> runBitsIn(round), (1 << fanInBits) - 1);
    int count = 1;
    while (count < warps && count * searchesAtOnce < others)
      count *= 2;
    return count;
  }

  Geometry geometry(int64_t rows, int64_t length, int round, const Chip &chip) const {
    return {blocksFor(rows * ceilDiv(length, warpLanes), warps / sharers(length, round), chip, 6),
            threads};
  }
};

/// Orders numbers. Another order takes the same arguments.
struct Ascending {
  template <typename Key>
  __device__ bool operator()(Key rival, Key own, bool isTieAhead) const {
    return rival < own || (isTieAhead && rival == own);
  }
};

/// One key among the runs that become one.
template <typename Key, typename IsAhead>
struct Search {
  const Key *keys;
  int64_t size;
  int runBits;
  int ownRun;
  Key key;
  IsAhead isAhead;

  /// How many keys go ahead of this one in every `step`th of the other runs, from `first` on.
  __device__ int64_t countAhead(int first, int step) const {
    int others = (size - 1) >> runBits;
    int64_t ahead = 0;
    for (; first + (searchesAtOnce - 1) * step < others; first += searchesAtOnce * step)
      ahead += countIn<searchesAtOnce>(first, step);
    static_assert(searchesAtOnce == 3);
    if (first + step < others)
      return ahead + countIn<2>(first, step);
    return first < others ? ahead + countIn<1>(first, step) : ahead;
  }

private:
  template <int searches>
  __device__ int64_t countIn(int first, int step) const {
    const Key *runs[searches];
    unsigned lasts[searches], passed[searches] = {};
    bool isEarlier[searches];
#pragma unroll
    for (int i = 0; i < searches; ++i) {
      int other = first + i * step;
      isEarlier[i] = other < ownRun;
      int64_t start = int64_t{other + !isEarlier[i]} << runBits;
      runs[i] = keys + start;
      lasts[i] = min(size - start, int64_t{1} << runBits) - 1;
    }
    auto passIfAhead = [&](unsigned stretch) {
#pragma unroll
      for (int i = 0; i < searches; ++i)
        if (isAhead(runs[i][min(passed[i] + stretch - 1, lasts[i])], key, isEarlier[i]))
          passed[i] += stretch;
    };
    for (unsigned stretch = 1U << (runBits - 1); stretch > 0; stretch /= 2)
      passIfAhead(stretch);
    passIfAhead(1);

    int64_t ahead = 0;
#pragma unroll
    for (int i = 0; i < searches; ++i)
      ahead += min(passed[i], lasts[i] + 1);
    return ahead;
  }
};

/// Runs one round over packed rows. For each key it calls `pickUp(index)`, and then
/// `putDown(row, place, key, pickedUp)`. All threads of the grid call it.
template <typename Key, typename IsAhead, typename PickUp, typename PutDown>
__device__ void merge(const Key *keys, int64_t rows, int64_t length, Rounds rounds, int round,
                      IsAhead isAhead, PickUp pickUp, PutDown putDown) {
  __shared__ int64_t aheadByWarp[warps][warpLanes];
  int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
  int sharers = rounds.sharers(length, round), sharerBits = __ffs(sharers) - 1;
  int sharer = warp & (sharers - 1), groupsPerBlock = warps >> sharerBits;
  int runBits = rounds.runBitsIn(round);
  int64_t mergerSize = int64_t{1} << rounds.runBitsIn(round + 1);
  int64_t groupsPerRow = ceilDiv(length, warpLanes), groups = rows * groupsPerRow;

  for (int64_t first = int64_t{blockIdx.x} * groupsPerBlock; first < groups;
       first += gridDim.x * groupsPerBlock) {
    int64_t group = first + (warp >> sharerBits), row = rows > 1 ? group / groupsPerRow : 0;
    int64_t own = (group - row * groupsPerRow) * warpLanes + lane;
    bool isLive = group < groups && own < length, isMover = isLive && sharer == 0;
    int64_t start = own & -mergerSize;
    Key key{};
    decltype(pickUp(0)) pickedUp{};
    if (isMover)
      pickedUp = pickUp(row * length + own);
    if (isLive) {
      key = keys[row * length + own];
      aheadByWarp[warp][lane] = Search<Key, IsAhead>{keys + row * length + start,
                                                     min(length - start, mergerSize),
                                                     runBits,
                                                     int((own - start) >> runBits),
                                                     key,
                                                     isAhead}
                                    .countAhead(sharer, sharers);
    }
    __syncthreads();

    if (isMover) {
      int64_t place = start + (own & ((int64_t{1} << runBits) - 1));
      for (int other = 0; other < sharers; ++other)
        place += aheadByWarp[warp + other][lane];
      putDown(row, place, key, pickedUp);
    }
    __syncthreads();
  }
}

} // namespace sluice::runtime::cuda::run_merge
