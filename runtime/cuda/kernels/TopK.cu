// Short rows, or a few keys in all, are sorted whole. Else counts of a row's digits, highest first,
// find the last key to keep. The keys up to that one form a shortlist, and only that is sorted.
// A block does all this alone for its rows, unless they are few and long: then blocks share each
// row, with a kernel for each step. The device chooses, and kernels not needed return at once.

#include "runtime/cuda/kernels/BlockSum.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/RowSort.cuh"

#include <cub/block/block_scan.cuh>

namespace sluice::runtime::cuda {
namespace {

using namespace row_sorting;
constexpr int threads = 512;
constexpr int digitsPerThread = radix / threads;
constexpr int blocksPerMultiprocessor = 2;
constexpr int warps = threads / warpLanes;
constexpr int keysPerThread = 16;
constexpr int keysPerTurn = threads * keysPerThread;

template <typename Key>
constexpr int digits = digitsOf(sizeof(Key));

/// A row keeps all keys below `key`, and the first `ties` that equal it. While digits are being
/// found, this holds for the digits so far, and the others are zero.
struct Cutoff {
  uint64_t key;
  int64_t ties;
};

/// Some keys, against a cutoff.
struct Tally {
  int64_t below;
  int64_t equal;
};

using DigitCount = unsigned long long;

bool selects(int64_t rows, int64_t length) {
  return length > tileSize && rows * tile_sort::inWholeTiles(length) > mostKeysInOneRound;
}

/// What finds the shortlist. The sort takes over its memory, but for the shortlist itself.
template <typename Key>
struct Scratch {
  unsigned blocks;
  KeyedRows<Key> shortlist;
  /// By shared row, digit and its value.
  DigitCount *digitCounts = nullptr;
  /// By shared row and digit: the cutoff ahead of that digit.
  Cutoff *cutoffs = nullptr;
  /// By block and value of the last digit: how many of the block's keys are below such a cutoff.
  unsigned *lowerKeys = nullptr;

  Scratch(ScratchCarver &carver, int64_t rows, int64_t length, int64_t wanted, const Chip &chip)
      : blocks(blocksFor(rows * length, std::min<int64_t>(length + 1, leastShare), chip,
                         blocksPerMultiprocessor)) {
    if (!selects(rows, length))
      return;
    shortlist = KeyedRows<Key>::carve(carver, rows * std::min(length, wanted));
    if (length < leastSharedLength)
      return;
    ScratchCarver ahead = carver;
    int64_t sharedDigits = std::min<int64_t>(rows, mostSharedRows) * digits<Key>;
    digitCounts = ahead.take<DigitCount>(sharedDigits * radix);
    cutoffs = ahead.take<Cutoff>(sharedDigits);
    lowerKeys = ahead.take<unsigned>(blocks * (radix + 1));
    carver.overlay<std::byte>(ahead.bytes() - carver.bytes());
  }

  __device__ DigitCount *countsOf(int64_t row, int digit) const {
    return digitCounts + (row * digits<Key> + digit) * radix;
  }
};

template <typename Key>
struct Layout {
  Scratch<Key> scratch;
  RowSort<Key> sort;

  Layout(ScratchCarver &carver, int64_t rows, int64_t length, int64_t wanted, const Chip &chip)
      : scratch(carver, rows, length, wanted, chip),
        sort(carver, rows, selects(rows, length) ? std::min(length, wanted) : length) {}
};

/// The sum of `value` over the threads ahead, and over all.
template <typename T>
__device__ T sumAhead(T value, T &total) {
  using Scan = cub::BlockScan<T, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  T ahead;
  Scan(storage).ExclusiveSum(value, ahead, total);
  __syncthreads();
  return ahead;
}

/// The part of a row that one block works on. All its threads call each function together.
template <typename Key>
struct Piece {
  int64_t row;
  const Key *keys;
  Interval positions;

  static constexpr int shiftOf(int digit) { return (digits<Key> - 1 - digit) * digitBits; }

  /// Counts the values of a digit, over the keys that agree with the cutoff in the higher ones.
  /// The counts last until the next call. Adds the thread's keys that are lower to `below`.
  __device__ const unsigned *count(Cutoff cutoff, int digit, unsigned &below) const {
    // The last is for all other keys, which spares a branch.
    __shared__ unsigned counts[radix + 1];
    for (int value = threadIdx.x; value < radix; value += threads)
      counts[value] = 0;
    __syncthreads();
    auto lowest = static_cast<Key>(cutoff.key);
    forEachLoaded<keysPerThread>(keys, positions.begin + threadIdx.x, positions.end, threads,
                                 [&](int64_t, Key key) {
                                   below += key < lowest;
                                   Key value = (key ^ lowest) >> shiftOf(digit);
                                   atomicAdd(&counts[min(value, Key{radix})], 1U);
                                 });
    __syncthreads();
    return counts;
  }

  /// Adds a digit to the cutoff, given the counts of the whole row.
  template <typename Count>
  __device__ static Cutoff refine(Cutoff cutoff, int digit, const Count *counts) {
    __shared__ Cutoff refined;
    int firstValue = threadIdx.x * digitsPerThread;
    int64_t ownCounts[digitsPerThread], own = 0, all;
    for (int i = 0; i < digitsPerThread; ++i)
      own += ownCounts[i] = counts[firstValue + i];
    int64_t ties = cutoff.ties - sumAhead(own, all);
    for (int i = 0; i < digitsPerThread; ++i) {
      if (ties > 0 && ties <= ownCounts[i])
        refined = {cutoff.key | static_cast<uint64_t>(firstValue + i) << shiftOf(digit), ties};
      ties -= ownCounts[i];
    }
    __syncthreads();
    return refined;
  }

  /// Writes the kept keys in their own order. `ahead` covers the row up to this piece.
  __device__ void list(Cutoff cutoff, Tally ahead, KeyedRows<Key> shortlist, int64_t kept) const {
    // One sum counts both kinds, in the halves of a word.
    constexpr int oneEqual = 1 << 16;
    __shared__ int countsOfWarps[warps];
    int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
    auto last = static_cast<Key>(cutoff.key);
    for (int64_t turn = positions.begin; turn < positions.end; turn += keysPerTurn) {
      int64_t first = turn + warp * warpLanes * keysPerThread + lane;
      int left = min(positions.end - first, int64_t{keysPerTurn});
      Key own[keysPerThread];
#pragma unroll
      for (int i = 0; i < keysPerThread; ++i)
        own[i] = i * warpLanes < left ? (keys + first)[i * warpLanes] : ~Key{0};
      // Keys past the end may count as equal. They come last, so they take no other's place.
      int counts = 0;
      for (Key key : own)
        counts += key < last ? 1 : key == last ? oneEqual : 0;
      counts = __reduce_add_sync(allLanes, counts);
      if (lane == 0)
        countsOfWarps[warp] = counts;
      __syncthreads();
      int ofWarp = lane < warps ? countsOfWarps[lane] : 0;
      int seen = __reduce_add_sync(allLanes, lane < warp ? ofWarp : 0);
      int ofTurn = __reduce_add_sync(allLanes, ofWarp);
      __syncthreads();

      int tiesLeft = std::clamp<int64_t>(cutoff.ties - ahead.equal, 0, oneEqual);
      int64_t slot = row * kept + ahead.below + min(ahead.equal, cutoff.ties) + seen % oneEqual +
                     min(seen / oneEqual, tiesLeft);
      tiesLeft -= seen / oneEqual;
      unsigned lanesAhead = (1U << lane) - 1;
#pragma unroll
      for (int i = 0; i < keysPerThread; ++i) {
        bool isKept = own[i] < last;
        if (counts >= oneEqual) {
          bool isTie = own[i] == last && i * warpLanes < left;
          unsigned ties = __ballot_sync(allLanes, isTie);
          isKept |= isTie && __popc(ties & lanesAhead) < tiesLeft;
          tiesLeft -= __popc(ties);
        }
        unsigned keepers = __ballot_sync(allLanes, isKept);
        if (int64_t at = slot + __popc(keepers & lanesAhead); isKept) {
          shortlist.keys[at] = own[i];
          shortlist.positions[at] = first + i * warpLanes;
        }
        slot += __popc(keepers);
      }
      ahead = {ahead.below + ofTurn % oneEqual, ahead.equal + ofTurn / oneEqual};
    }
  }
};

/// How the blocks divide the rows. Every kernel has the same grid, and so comes to the same answer.
template <typename Key>
struct Division {
  const Key *keys;
  int64_t rows;
  int64_t length;
  int64_t kept;
  int blocksPerRow = 1;

  __device__ explicit Division(const Job<Key> &job)
      : keys(job.keys), rows(job.rows.live()), length(job.length.live()), kept(job.kept()) {
    if (kept == 0 || length <= tileSize)
      rows = 0;
    if (rows > 0 && rows <= mostSharedRows && length >= leastSharedLength)
      blocksPerRow = max(min(gridDim.x / rows, length / leastShare), int64_t{1});
  }

  __device__ bool hasShare() const { return blocksPerRow > 1 && blockIdx.x < rows * blocksPerRow; }
  __device__ int part() const { return blockIdx.x % blocksPerRow; }

  __device__ Piece<Key> share() const {
    int64_t row = blockIdx.x / blocksPerRow;
    return {row, keys + row * length, tiledShare(length, warpLanes, blocksPerRow, part())};
  }

  /// Of the row that this block shares, once so many digits have been counted.
  __device__ Cutoff cutoff(const Scratch<Key> &scratch, int counted) const {
    if (counted == 0)
      return {0, kept};
    int64_t row = blockIdx.x / blocksPerRow;
    return Piece<Key>::refine(scratch.cutoffs[row * digits<Key> + counted - 1], counted - 1,
                              scratch.countsOf(row, counted - 1));
  }
};

/// Or, if the rows are shared, clears their counts.
template <typename Key>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    listWholeRows(Job<Key> job, Scratch<Key> scratch) {
  awaitTurn();
  Division<Key> division(job);
  if (division.blocksPerRow > 1) {
    for (int i = gridThread(); i < division.rows * digits<Key> * radix; i += gridThreads())
      scratch.digitCounts[i] = 0;
    return;
  }
  for (int64_t row = blockIdx.x; row < division.rows; row += gridDim.x) {
    Piece<Key> piece{row, job.keys + row * division.length, {0, division.length}};
    Cutoff cutoff{0, division.kept};
    unsigned below = 0;
    for (int digit = 0; digit < digits<Key>; ++digit)
      cutoff = Piece<Key>::refine(cutoff, digit, piece.count(cutoff, digit, below));
    piece.list(cutoff, {}, scratch.shortlist, division.kept);
  }
}

template <typename Key>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    countShares(Job<Key> job, Scratch<Key> scratch, int digit) {
  awaitTurn();
  Division<Key> division(job);
  if (!division.hasShare())
    return;
  Piece<Key> piece = division.share();
  Cutoff cutoff = division.cutoff(scratch, digit);
  if (division.part() == 0 && threadIdx.x == 0)
    scratch.cutoffs[piece.row * digits<Key> + digit] = cutoff;
  unsigned below = 0;
  const unsigned *counts = piece.count(cutoff, digit, below);
  for (int value = threadIdx.x; value < radix; value += threads)
    if (counts[value] > 0)
      atomicAdd(scratch.countsOf(piece.row, digit) + value, DigitCount{counts[value]});
  if (digit + 1 < digits<Key>)
    return;

  // One scan sums both kinds, in the halves of a word.
  const unsigned *own = counts + threadIdx.x * digitsPerThread;
  uint64_t both = uint64_t{below} << 32, all;
  for (int i = 0; i < digitsPerThread; ++i)
    both += own[i];
  unsigned lower = sumAhead(both, all);
  lower += all >> 32;
  unsigned *lowerKeys = scratch.lowerKeys + blockIdx.x * (radix + 1);
  if (threadIdx.x == 0)
    lowerKeys[0] = lower;
  for (int i = 0; i < digitsPerThread; ++i)
    lowerKeys[threadIdx.x * digitsPerThread + i + 1] = lower += own[i];
}

template <typename Key>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    listShares(Job<Key> job, Scratch<Key> scratch) {
  awaitTurn();
  Division<Key> division(job);
  if (!division.hasShare())
    return;
  Cutoff cutoff = division.cutoff(scratch, digits<Key>);
  // Each warp adds up the blocks ahead for itself.
  Tally ahead{};
  for (int back = threadIdx.x % warpLanes + 1; back <= division.part(); back += warpLanes) {
    const unsigned *lower =
        scratch.lowerKeys + (blockIdx.x - back) * (radix + 1) + cutoff.key % radix;
    ahead = {ahead.below + lower[0], ahead.equal + (lower[1] - lower[0])};
  }
  ahead = {warpSum(ahead.below), warpSum(ahead.equal)};
  division.share().list(cutoff, ahead, scratch.shortlist, division.kept);
}

template <typename Key>
void recordFor(const Operands &operands, const Chip &chip, Recorder &recorder) {
  auto job = Job<Key>::ofTopK(operands);
  ScratchCarver carver(operands.scratch);
  auto [scratch, sort] =
      Layout<Key>(carver, job.rows.capacity, job.length.capacity, job.wanted.capacity, chip);
  Geometry geometry{scratch.blocks, threads};
  bool isSelected = selects(job.rows.capacity, job.length.capacity);
  if (isSelected)
    recorder.launch(listWholeRows<Key>, geometry, job, scratch);
  bool mayBeFew = job.rows.count || job.rows.capacity <= mostSharedRows;
  if (isSelected && mayBeFew && job.length.capacity >= leastSharedLength) {
    for (int digit = 0; digit < digits<Key>; ++digit)
      recorder.launch(countShares<Key>, geometry, job, scratch, digit);
    recorder.launch(listShares<Key>, geometry, job, scratch);
  }
  sort.record(recorder, chip, job, scratch.shortlist);
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  int64_t rows = query.capacities[0], length = query.capacities[1];
  return withKeyType(query.readTypes[0], [&]<typename Key>(Key) {
    // Selection takes no less than the largest whole sort, so that scratch never falls with size.
    int64_t least = selects(rows, length) ? scratchBytesOf<RowSort<Key>>(1, mostKeysInOneRound) : 0;
    return std::max(least, scratchBytesOf<Layout<Key>>(rows, length, query.capacities[2], chip));
  });
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withKeyType(operands.reads[0].type,
              [&]<typename Key>(Key) { recordFor<Key>(operands, chip, recorder); });
}

const Registered<LibraryKernel> kernel({"top_k", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
