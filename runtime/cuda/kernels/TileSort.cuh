#pragma once

#include "runtime/cuda/kernels/Grid.cuh"

/// Merge sorts in which each key finds its own place, by a binary search of the other runs.
namespace sluice::runtime::cuda::tile_sort {

inline constexpr int tileBits = 10;
/// Also the threads of a block that sorts a tile.
inline constexpr int tileSize = 1 << tileBits;

constexpr int64_t inWholeTiles(int64_t keys) { return ceilDiv(keys, tileSize) * tileSize; }

/// An order gives a test of whether a rival goes ahead of a key. This one is for unsigned numbers.
struct Ascending {
  template <typename Key>
  struct Test {
    Key highest;
    bool passesAny;

    __device__ bool operator()(Key rival) const { return (rival <= highest) & passesAny; }
  };

  template <typename Key>
  __device__ Test<Key> aheadOf(Key key, bool areTiesAhead) const {
    return {areTiesAhead ? key : key - 1, areTiesAhead || key != 0};
  }
};

/// Moves each cursor past those keys of its run that pass its test. A run has 2^`bits` keys.
/// Cursors count bytes from `keys`, which leaves a load, a test and an addition for each step.
template <int bits, int count, typename Key, typename Test>
__device__ void passKeysAhead(const Key *keys, unsigned (&cursors)[count],
                              const Test (&tests)[count]) {
#pragma unroll
  for (int step = 0; step <= bits; ++step) {
    int stretch = step < bits ? (1 << bits) >> (step + 1) : 1;
    Key rivals[count];
#pragma unroll
    for (int i = 0; i < count; ++i)
      rivals[i] = reinterpret_cast<const Key *>(reinterpret_cast<const char *>(keys) +
                                                cursors[i])[stretch - 1];
#pragma unroll
    for (int i = 0; i < count; ++i)
      if (tests[i](rivals[i]))
        cursors[i] += stretch * sizeof(Key);
  }
}

template <typename Key>
struct Runs {
  Key keys[tileSize];
  int origins[tileSize];
};

/// Merges pairs of runs, from those of 2^`level` keys on. Merges go back and forth between the two.
template <int level, typename Key, typename Order>
__device__ void mergeFrom(Runs<Key> (&runs)[2], Key &key, int &origin, int spanBits,
                          const Order &order) {
  if constexpr (level < tileBits) {
    if (level == spanBits)
      return;
    constexpr unsigned runSize = 1 << level;
    Runs<Key> &target = runs[1 - level % 2];
    unsigned own = threadIdx.x, other = (own & -runSize) ^ runSize;
    unsigned cursor[] = {other * unsigned{sizeof(Key)}};
    passKeysAhead<level>(runs[level % 2].keys, cursor, {order.aheadOf(key, (own & runSize) != 0)});
    unsigned place = (own & ~runSize) + cursor[0] / unsigned{sizeof(Key)} - other;
    target.keys[place] = key;
    target.origins[place] = origin;
    if (4 * runSize <= warpLanes)
      __syncwarp();
    else
      __syncthreads();
    key = target.keys[own];
    origin = target.origins[own];
    mergeFrom<level + 1>(runs, key, origin, spanBits, order);
  }
}

/// A stable sort of each 2^`spanBits` neighbouring threads' keys. Returns the thread that this
/// one's new key came from. With a key for each thread, it is faster than `cub::BlockMergeSort`.
template <typename Key, typename Order = Ascending>
__device__ int sortTile(Key &key, int spanBits = tileBits, const Order &order = {}) {
  __shared__ Runs<Key> runs[2];
  int origin = threadIdx.x;
  __syncthreads();
  runs[0].keys[threadIdx.x] = key;
  __syncwarp();
  mergeFrom<0>(runs, key, origin, spanBits, order);
  return origin;
}

/// Gives each thread the value that `origin` has, after a `sortTile`.
template <typename Value>
__device__ Value valueFrom(int origin, Value own) {
  __shared__ Value values[tileSize];
  values[threadIdx.x] = own;
  __syncthreads();
  return values[origin];
}

/// Merges all sorted tiles of each row at once. The searches grow with the square of the tiles, but
/// take one kernel. A warp takes neighbouring keys, since they search alike, and a few warps share
/// the tiles. Each row must be filled up to whole tiles with keys of all ones.
class TileMerge {
public:
  static constexpr int threads = 256;
  static constexpr int blocksPerMultiprocessor = 6;

  static Geometry geometry(int64_t rows, int64_t length, const Chip &chip) {
    return {blocksFor(rows * ceilDiv(length, warpLanes), warps >> sharerBitsFor(length), chip,
                      blocksPerMultiprocessor),
            threads};
  }

  /// The grid calls `putDown(row, place, key, pickUp(index))` for each key.
  template <typename Key, typename PickUp, typename PutDown>
  __device__ static void run(const Key *keys, int64_t rows, int length, PickUp pickUp,
                             PutDown putDown) {
    __shared__ int aheadByWarp[warps][warpLanes];
    int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
    int sharerBits = sharerBitsFor(length), sharers = 1 << sharerBits;
    int sharer = warp & (sharers - 1), rowRoom = inWholeTiles(length);
    unsigned groupsPerBlock = warps >> sharerBits, groupsPerRow = ceilDiv(length, warpLanes);
    unsigned groups = rows * groupsPerRow;

    for (unsigned first = blockIdx.x * groupsPerBlock; first < groups;
         first += gridDim.x * groupsPerBlock) {
      unsigned group = min(first + (warp >> sharerBits), groups - 1);
      int64_t row = rows > 1 ? group / groupsPerRow : 0;
      int own = (group - row * groupsPerRow) * warpLanes + lane;
      Key key = keys[row * rowRoom + own];
      bool isMover = sharer == 0 && own < length && first + (warp >> sharerBits) < groups;
      auto pickedUp = isMover ? pickUp(row * rowRoom + own) : decltype(pickUp(0)){};
      aheadByWarp[warp][lane] = Search<Key>{keys + row * rowRoom, own / tileSize, key}.countAhead(
          sharer, sharers, rowRoom / tileSize - 1);
      __syncthreads();

      if (isMover) {
        int place = own % tileSize;
        for (int other = 0; other < sharers; ++other)
          place += aheadByWarp[warp + other][lane];
        putDown(row, place, key, pickedUp);
      }
      __syncthreads();
    }
  }

private:
  static constexpr int warps = threads / warpLanes;
  static constexpr int searchesAtOnce = 3;

  static constexpr int sharerBitsFor(int64_t length) {
    int bits = 0;
    while (1 << bits < warps && (length - 1) >> tileBits > searchesAtOnce << bits)
      ++bits;
    return bits;
  }

  template <typename Key>
  struct Search {
    const Key *row;
    int ownTile;
    Key key;

    /// In every `step`th of the `others`, from `first` on.
    __device__ int countAhead(int first, int step, int others) const {
      int ahead = 0;
#pragma unroll 1
      for (; first + (searchesAtOnce - 1) * step < others; first += searchesAtOnce * step)
        ahead += countIn<searchesAtOnce>(first, step);
      static_assert(searchesAtOnce == 3);
      if (first + step < others)
        return ahead + countIn<2>(first, step);
      return first < others ? ahead + countIn<1>(first, step) : ahead;
    }

    template <int searches>
    __device__ int countIn(int first, int step) const {
      unsigned cursors[searches];
      Ascending::Test<Key> tests[searches];
      int ahead = 0;
#pragma unroll
      for (int i = 0; i < searches; ++i) {
        int other = first + i * step, start = (other + (other >= ownTile)) * tileSize;
        cursors[i] = start * sizeof(Key);
        tests[i] = Ascending().aheadOf(key, other < ownTile);
        ahead -= start;
      }
      passKeysAhead<tileBits>(row, cursors, tests);
      for (unsigned cursor : cursors)
        ahead += cursor / unsigned{sizeof(Key)};
      return ahead;
    }
  };
};

} // namespace sluice::runtime::cuda::tile_sort
