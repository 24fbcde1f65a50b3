#include "runtime/cuda/kernels/RowSort.cuh"

#include <cub/block/block_exchange.cuh>
#include <cub/block/block_merge_sort.cuh>

namespace sluice::runtime::cuda {
namespace {

using row_sorting::Job;
using row_sorting::tileSize;
constexpr int threads = 256;
constexpr int items = tileSize / threads;
using run_merge::tileBits;
static_assert(tileSize == run_merge::tileSize);
/// In rows up to this long, each key counts those ahead of it.
constexpr int longestCounted = 32;

/// Consecutive keys, from position `start` of `row` on.
struct Tile {
  int64_t row;
  int64_t start;
  int size;
};

template <typename Key>
struct Arguments {
  Job<Key> job;
  KeyedRows<Key> shortlist;
  KeyedRows<Key> spare;
  run_merge::Rounds rounds;

  /// Where the runs are while so many merges remain.
  __device__ KeyedRows<Key> runs(int mergesLeft) const {
    return mergesLeft % 2 == 0 ? KeyedRows<Key>{job.sorted, job.order} : spare;
  }
};

/// What there is to sort. The last kernel to move the keys cuts the rows short.
template <typename Key>
struct Input {
  const Key *keys;
  /// Null if the keys are where they came from.
  const int64_t *positions = nullptr;
  int64_t rows;
  int64_t length;
  int64_t kept;

  __device__ explicit Input(const Arguments<Key> &arguments)
      : keys(arguments.job.keys), rows(arguments.job.rows.live()),
        length(arguments.job.length.live()), kept(arguments.job.kept()) {
    if (arguments.shortlist.keys && length > tileSize) {
      keys = arguments.shortlist.keys;
      positions = arguments.shortlist.positions;
      length = kept;
    }
  }

  __device__ int64_t originOf(int64_t row, int64_t position) const {
    return positions ? positions[row * length + position] : position;
  }

  __device__ int64_t tiles() const {
    return length > tileSize ? rows * ceilDiv(length, tileSize) : ceilDiv(rows, tileSize / length);
  }

  __device__ Tile tile(int64_t index) const {
    if (length > tileSize) {
      int64_t perRow = ceilDiv(length, tileSize), start = index % perRow * tileSize;
      return {index / perRow, start, static_cast<int>(min(length - start, int64_t{tileSize}))};
    }
    int64_t perTile = tileSize / length, row = index * perTile;
    return {row, 0, static_cast<int>(min(rows - row, perTile) * length)};
  }
};

template <typename Key>
__device__ void sortByCounting(const Input<Key> &input, Key mask, KeyedRows<Key> target) {
  int length = static_cast<int>(input.length);
  for (int64_t i = gridThread(); i < input.rows * length; i += gridThreads()) {
    int64_t row = i / length;
    const Key *keys = input.keys + row * length;
    int own = static_cast<int>(i - row * length);
    Key key = keys[own] & mask;
    int rank = 0;
    for (int other = 0; other < length; ++other) {
      Key rival = keys[other] & mask;
      rank += rival < key || (rival == key && other < own) ? 1 : 0;
    }
    if (rank < input.kept) {
      target.keys[row * input.kept + rank] = key;
      target.positions[row * input.kept + rank] = input.originOf(row, own);
    }
  }
}

/// A key's row within its tile, the key, and its position, as one number. No two are equal, so
/// any sort of them is stable.
template <typename Key>
using Packed = std::conditional_t<sizeof(Key) == 4, uint64_t, unsigned __int128>;

template <typename Key>
__global__ void __launch_bounds__(threads) sortRowTiles(Arguments<Key> arguments) {
  using TileSort = cub::BlockMergeSort<Packed<Key>, threads, items>;
  using Exchange = cub::BlockExchange<Packed<Key>, threads, items>;
  __shared__ union {
    typename TileSort::TempStorage sort;
    typename Exchange::TempStorage exchange;
  } storage;
  awaitTurn();
  Input<Key> input(arguments);
  if (input.kept == 0)
    return;
  Key mask = arguments.job.mask();
  KeyedRows<Key> target = arguments.runs(arguments.rounds.countFor(input.length));
  if (input.length <= longestCounted)
    return sortByCounting(input, mask, target);

  int span = static_cast<int>(min(input.length, int64_t{tileSize}));
  int64_t kept = input.length > tileSize ? input.length : input.kept;
  for (int64_t index = blockIdx.x, tiles = input.tiles(); index < tiles; index += gridDim.x) {
    Tile tile = input.tile(index);
    const Key *keys = input.keys + tile.row * input.length + tile.start;
    Packed<Key> packed[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      int place = i * threads + threadIdx.x;
      packed[i] = ~Packed<Key>{0};
      if (place < tile.size) {
        Packed<Key> row = place / span;
        packed[i] = (row << 8 * sizeof(Key) | (keys[place] & mask)) << tileBits | place % span;
      }
    }
    TileSort(storage.sort).Sort(packed, ::cuda::std::less<Packed<Key>>());
    __syncthreads();
    Exchange(storage.exchange).BlockedToStriped(packed, packed);
    __syncthreads();

#pragma unroll
    for (int i = 0; i < items; ++i) {
      int place = i * threads + threadIdx.x;
      int64_t row = tile.row + place / span, rank = tile.start + place % span;
      if (place < tile.size && rank < kept) {
        int64_t position = tile.start + static_cast<int>(packed[i] & (tileSize - 1));
        target.keys[row * kept + rank] = static_cast<Key>(packed[i] >> tileBits);
        target.positions[row * kept + rank] = input.originOf(row, position);
      }
    }
  }
}

template <typename Key>
__global__ void __launch_bounds__(run_merge::threads)
    mergeRuns(Arguments<Key> arguments, int round) {
  awaitTurn();
  Input<Key> input(arguments);
  int mergesLeft = arguments.rounds.countFor(input.length) - round;
  if (mergesLeft <= 0 || input.kept == 0)
    return;
  KeyedRows<Key> source = arguments.runs(mergesLeft), target = arguments.runs(mergesLeft - 1);
  run_merge::merge(
      source.keys, input.rows, input.length, arguments.rounds, round, run_merge::Ascending(),
      [&](int64_t index) { return source.positions[index]; },
      [&](int64_t row, int64_t place, Key key, int64_t position) {
        if (place < input.kept) {
          target.keys[row * input.kept + place] = key;
          target.positions[row * input.kept + place] = position;
        }
      });
}

} // namespace

template <typename Key>
void RowSort<Key>::record(Recorder &recorder, const Chip &chip, const Job<Key> &job,
                          KeyedRows<Key> shortlist) const {
  Arguments<Key> arguments{job, shortlist, spare, rounds};
  // Tiles may be half empty, and rows that fit one are sorted whole.
  int64_t length = std::max(longest, std::min<int64_t>(job.length.capacity, tileSize));
  Geometry geometry{blocksFor(job.rows.capacity * length, tileSize / 2, chip, 4), threads};
  recorder.launch(sortRowTiles<Key>, geometry, arguments);
  for (int round = 0; round < rounds.countFor(longest); ++round)
    recorder.launch(mergeRuns<Key>, rounds.geometry(job.rows.capacity, longest, round, chip),
                    arguments, round);
}

template struct RowSort<uint32_t>;
template struct RowSort<uint64_t>;

} // namespace sluice::runtime::cuda
