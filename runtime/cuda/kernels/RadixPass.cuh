#pragma once

#include "runtime/cuda/kernels/Sort.cuh"

#include <cub/block/block_scan.cuh>

#include <utility>

namespace sluice::runtime::cuda::radix_sort {

/// With up to this many parts, each adds up the others' counts itself, which saves a step.
inline constexpr int mostUnscannedParts = 32;
inline constexpr int digitsPerScanTask = 16;
inline constexpr int scanSlices = threads / digitsPerScanTask;
inline constexpr int warps = threads / warpLanes;
inline constexpr int batch = 8;

/// A thread's keys of a tile. A longer tile gives longer stretches of each digit to write.
template <typename Key, typename Value>
inline constexpr int mostItems = (40 << 10) / std::max(sizeof(Key), sizeof(Value)) / threads;
/// Shares that fit such a tile run less code, and have registers to load their values early.
inline constexpr int fewItems = 8;

enum class Step { Count, Scan, Scatter };

/// A step's tasks are independent of each other.
constexpr unsigned tasksOf(Step step, unsigned parts) {
  return step != Step::Scan ? parts : parts > mostUnscannedParts ? radix / digitsPerScanTask : 0;
}

/// How a job is cut up.
struct Schedule {
  int64_t size;
  unsigned parts;
  int passes;
  int keyBits;

  __device__ Schedule(const SortJob &job, unsigned mostParts)
      : size(job.size), parts(min(ceilDiv(size, leastShare), int64_t{mostParts})),
        passes(size > 0 ? passesFor(job.keyBits) : 0), keyBits(job.keyBits) {}

  /// The shorter digits come first, where equal keys are still far apart.
  __device__ int shiftOf(int pass) const { return keyBits * pass / passes; }
};

/// One pass, in three steps: each part of the keys counts its digits, the counts are scanned, and
/// each part moves its keys to their places.
template <typename Key, typename Value, int items = mostItems<Key, Value>>
class Pass {
  static constexpr int tileSize = items * threads;
  static constexpr bool loadsValuesEarly = items * (sizeof(Key) + sizeof(Value)) <= 96;
  using DigitScan = cub::BlockScan<int64_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  using RankScan = cub::BlockScan<int, threads, cub::BLOCK_SCAN_WARP_SCANS>;

public:
  struct Storage {
    union {
      unsigned histogram[radix];
      int64_t sliceCounts[scanSlices][digitsPerScanTask];
      /// How many keys of a digit each warp has, and then how many go ahead of those.
      alignas(vectorBytes) uint16_t warpCounts[warps][radix];
      Key keys[tileSize];
      Value values[tileSize];
    };
    /// From a key's rank in its tile to its place in the target, by digit.
    int64_t shifts[radix];
    typename DigitScan::TempStorage digitScan;
    typename RankScan::TempStorage rankScan;
  };

  __device__ Pass(const Sort<Key, Value> &sort, Storage &storage, Schedule schedule, int index)
      : sort(sort), storage(storage), size(schedule.size), parts(schedule.parts), index(index),
        shift(schedule.shiftOf(index)), mask((1 << (schedule.shiftOf(index + 1) - shift)) - 1) {}

  __device__ void run(Step step, int task) {
    if (step == Step::Count)
      count(task);
    else if (step == Step::Scan)
      scan(task);
    else
      scatter(task);
  }

private:
  /// Ranks last in its tile.
  static constexpr Key padding = ~Key{0};

  /// Two numbers of 16 bits to a register.
  struct Halves {
    uint32_t words[items / 2] = {};

    __device__ void add(int item, unsigned value) { words[item / 2] += value << item % 2 * 16; }
    __device__ unsigned operator[](int item) const {
      return words[item / 2] >> item % 2 * 16 & 0xffff;
    }
  };

  /// Each warp takes consecutive keys, in turns of one for each lane.
  struct Tile {
    int64_t begin;
    int size;
    int turns;

    template <typename Use>
    __device__ void forEachTurn(Use use) const {
#pragma unroll
      for (int i = 0; i < items; i += 2)
        if (i < turns) {
          use(i);
          use(i + 1);
        }
    }

    template <typename T>
    __device__ void load(const T *source, T (&loaded)[items], T absent) const {
      int first = threadIdx.x / warpLanes * turns * warpLanes + threadIdx.x % warpLanes;
      int left = min(size - first, turns * warpLanes);
      source += begin + first;
#pragma unroll
      for (int i = 0; i < items; ++i)
        loaded[i] = i * warpLanes < left ? source[i * warpLanes] : absent;
    }
  };

  __device__ unsigned digitOf(Key key) const { return unsigned(key >> shift) & mask; }
  __device__ Interval shareOf(int part) const { return tiledShare(size, warpLanes, parts, part); }

  __device__ void count(int part) {
    storage.histogram[threadIdx.x] = 0;
    __syncthreads();
    Interval share = shareOf(part);
    forEachLoaded<items>(sort.keys.after(index), share.begin + threadIdx.x, share.end, threads,
                         [&](int64_t, Key key) { atomicAdd(&storage.histogram[digitOf(key)], 1); });
    __syncthreads();
    countOf(part, threadIdx.x) = storage.histogram[threadIdx.x];
  }

  /// For some digits, replaces each part's count with the sum of those ahead, and adds the total.
  __device__ void scan(int task) {
    int lane = threadIdx.x % digitsPerScanTask;
    int slice = threadIdx.x / digitsPerScanTask;
    int digit = task * digitsPerScanTask + lane;
    Interval own = evenShare(parts, scanSlices, slice);
    auto forEachCount = [&](auto use) {
      forEachLoaded<batch>(&countOf(0, digit), own.begin * radix, own.end * radix, radix, use);
    };

    int64_t sliceCount = 0;
    forEachCount([&](int64_t, int64_t count) { sliceCount += count; });
    storage.sliceCounts[slice][lane] = sliceCount;
    __syncthreads();

    int64_t ahead = 0;
    for (int earlier = 0; earlier < slice; ++earlier)
      ahead += storage.sliceCounts[earlier][lane];
    forEachCount([&](int64_t at, int64_t count) {
      sort.digitCounts[at + digit] = ahead;
      ahead += count;
    });
    if (slice == scanSlices - 1)
      countOf(parts, digit) = ahead;
  }

  __device__ void scatter(int part) {
    Interval rest = shareOf(part);
    int64_t cursor = 0;
    for (bool isFirst = true; rest.size() > 0; isFirst = false) {
      int size = min(rest.size(), int64_t{tileSize});
      Tile tile{rest.begin, size, 2 * ((size + 2 * threads - 1) / (2 * threads))};
      Key keys[items];
      Value values[items];
      tile.load(sort.keys.after(index), keys, padding);
      if (loadsValuesEarly)
        loadValues(tile, values);
      if (isFirst)
        cursor = firstPlace(part);
      scatterTile(tile, keys, values, cursor);
      rest.begin += size;
    }
  }

  __device__ void loadValues(Tile tile, Value (&values)[items]) const {
    if constexpr (Sort<Key, Value>::hasValues)
      tile.load(sort.values.after(index), values, Value{});
  }

  __device__ int64_t &countOf(int part, int digit) const {
    return sort.digitCounts[part * radix + digit];
  }

  /// Where the part's first key with this thread's digit goes.
  __device__ int64_t firstPlace(int part) {
    int64_t ahead = 0;
    int64_t total = 0;
    if (parts > mostUnscannedParts) {
      ahead = countOf(part, threadIdx.x);
      total = countOf(parts, threadIdx.x);
    } else {
      forEachLoaded<batch>(sort.digitCounts, threadIdx.x, parts * radix, radix,
                           [&](int64_t at, int64_t count) {
                             ahead += at < part * radix ? count : 0;
                             total += count;
                           });
    }
    int64_t lowerDigits;
    DigitScan(storage.digitScan).ExclusiveSum(total, lowerDigits);
    return lowerDigits + ahead;
  }

  /// The lanes whose keys have this digit. Votes are faster than `__match_any_sync`.
  __device__ unsigned lanesWith(unsigned digit) const {
    unsigned peers = allLanes;
#pragma unroll
    for (int bit = 0; bit < maxDigitBits; ++bit) {
      // From C++, the compiler makes twice as many instructions of this.
      unsigned alike;
      asm volatile("{ .reg .pred isSet; setp.ne.u32 isSet, %1, 0;"
                   "vote.sync.ballot.b32 %0, isSet, -1; @!isSet not.b32 %0, %0; }"
                   : "=r"(alike)
                   : "r"(digit & 1 << bit));
      peers &= alike;
    }
    return peers;
  }

  /// Gives each key its place in the ordered tile, and sets the shifts.
  __device__ Halves rank(Tile tile, const Key (&keys)[items], int64_t &cursor) {
    int lane = threadIdx.x % warpLanes;
    uint16_t *counts = storage.warpCounts[threadIdx.x / warpLanes];
    for (int i = lane; i < radix * sizeof(uint16_t) / vectorBytes; i += warpLanes)
      reinterpret_cast<uint4 *>(counts)[i] = {};
    Halves ranks;
    tile.forEachTurn([&](int i) {
      unsigned digit = digitOf(keys[i]), peers = lanesWith(digit);
      __syncwarp();
      unsigned ahead = counts[digit] + __popc(peers & ((1U << lane) - 1));
      __syncwarp();
      if (peers >> lane == 1)
        counts[digit] = ahead + 1;
      ranks.add(i, ahead);
    });
    __syncthreads();

    int digitCount = 0, ahead;
    for (const auto &ofWarp : storage.warpCounts)
      digitCount += ofWarp[threadIdx.x];
    RankScan(storage.rankScan).ExclusiveSum(digitCount, ahead);
    storage.shifts[threadIdx.x] = cursor - ahead;
    cursor += digitCount;
    for (auto &ofWarp : storage.warpCounts)
      ahead += std::exchange(ofWarp[threadIdx.x], ahead);
    __syncthreads();

    tile.forEachTurn([&](int i) { ranks.add(i, counts[digitOf(keys[i])]); });
    return ranks;
  }

  /// Orders the tile in shared memory first, so that neighbouring threads write neighbours.
  __device__ void scatterTile(Tile tile, const Key (&keys)[items], Value (&values)[items],
                              int64_t &cursor) {
    __syncthreads();
    Halves ranks = rank(tile, keys, cursor), digits;
    stage(tile, keys, ranks, storage.keys);
    if (!loadsValuesEarly)
      loadValues(tile, values);
    tile.forEachTurn([&](int i) {
      Key key = storage.keys[i * threads + threadIdx.x];
      digits.add(i, digitOf(key));
      store(tile, i, digitOf(key), key, sort.keys.after(index + 1));
    });

    if constexpr (Sort<Key, Value>::hasValues) {
      stage(tile, values, ranks, storage.values);
      tile.forEachTurn([&](int i) {
        store(tile, i, digits[i], storage.values[i * threads + threadIdx.x],
              sort.values.after(index + 1));
      });
    }
  }

  template <typename T>
  __device__ static void stage(Tile tile, const T (&own)[items], const Halves &ranks, T *staged) {
    __syncthreads();
    tile.forEachTurn([&](int i) { staged[ranks[i]] = own[i]; });
    __syncthreads();
  }

  template <typename T>
  __device__ void store(Tile tile, int turn, unsigned digit, T item, T *target) const {
    T *place = target + (storage.shifts[digit] + threadIdx.x);
    if (turn * threads < tile.size - int(threadIdx.x))
      place[turn * threads] = item;
  }

  const Sort<Key, Value> &sort;
  Storage &storage;
  int64_t size;
  int parts;
  int index;
  int shift;
  unsigned mask;
};

} // namespace sluice::runtime::cuda::radix_sort
