#include "runtime/cuda/kernels/RowSort.cuh"

namespace sluice::runtime::cuda {
namespace {

using row_sorting::Job;
using row_sorting::mergesFor;
using namespace tile_sort;
static_assert(tileSize == row_sorting::tileSize);
/// Of the kernel that merges pairs.
constexpr int threads = 256;
constexpr int items = tileSize / threads;

template <typename Key>
struct Arguments {
  Job<Key> job;
  KeyedRows<Key> shortlist;
  KeyedRows<Key> spare;
  bool takesOneRound;

  __device__ int mergesOf(int64_t length) const {
    return takesOneRound ? length > tileSize : mergesFor(length);
  }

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
};

/// A tile is a piece of a long row, or else several rows, each filled up to a power of two.
template <typename Key>
__global__ void __launch_bounds__(tileSize, sizeof(Key) == 4 ? 2 : 1)
    sortRowTiles(Arguments<Key> arguments) {
  awaitTurn();
  Input<Key> input(arguments);
  if (input.kept == 0)
    return;
  KeyedRows<Key> target = arguments.runs(arguments.mergesOf(input.length));
  bool isLong = input.length > tileSize;
  int spanBits = min(bitWidth(input.length - 1), tileBits);
  int64_t room = isLong ? inWholeTiles(input.length) : 1 << spanBits;
  int64_t kept = !isLong ? input.kept : arguments.takesOneRound ? room : input.length;

  for (int64_t tile = int64_t{blockIdx.x} * tileSize; tile < input.rows * room;
       tile += gridThreads()) {
    int64_t row =
        isLong ? (tile >> tileBits) / (room >> tileBits) : (tile + threadIdx.x) >> spanBits;
    int64_t position = tile + threadIdx.x - row * room;
    bool isLive = row < input.rows && position < input.length;
    Key key = isLive ? input.keys[row * input.length + position] & arguments.job.mask() : ~Key{0};
    int64_t origin = isLive ? input.originOf(row, position) : 0;
    origin = valueFrom(sortTile(key, spanBits), origin);
    if (row < input.rows && position < kept) {
      target.keys[row * kept + position] = key;
      target.positions[row * kept + position] = origin;
    }
  }
}

template <typename Key>
__global__ void __launch_bounds__(TileMerge::threads, TileMerge::blocksPerMultiprocessor)
    mergeRowTiles(Arguments<Key> arguments) {
  awaitTurn();
  Input<Key> input(arguments);
  if (input.length <= tileSize || input.kept == 0)
    return;
  TileMerge::run(
      arguments.spare.keys, input.rows, input.length,
      [&](int64_t index) { return arguments.spare.positions[index]; },
      [&](int64_t row, int place, Key key, int64_t position) {
        if (place < input.kept) {
          arguments.job.sorted[row * input.kept + place] = key;
          arguments.job.order[row * input.kept + place] = position;
        }
      });
}

/// Two sorted runs, one behind the other. Ties go to the first.
template <typename Key>
struct RunPair {
  const Key *keys;
  int64_t firstSize;
  int64_t secondSize;

  /// How many of the `count` lowest keys are in the first run. A warp searches together.
  __device__ int64_t takenFromFirst(int64_t count) const {
    int64_t low = max(count - secondSize, int64_t{0}), high = min(count, firstSize);
    while (low < high) {
      int64_t step = ceilDiv(high - low, warpLanes);
      int64_t probe = low + (threadIdx.x % warpLanes + 1) * step - 1;
      bool isTaken = probe < high && keys[probe] <= keys[firstSize + count - 1 - probe];
      low += __popc(__ballot_sync(allLanes, isTaken)) * step;
      high = min(high, low + step - 1);
    }
    return low;
  }
};

/// How many of the sorted keys go ahead of `key`.
template <typename Key>
__device__ int countAhead(const Key *keys, int size, Key key, bool tiesAreAhead) {
  int ahead = 0;
#pragma unroll
  for (int step = tileSize; step > 0; step /= 2) {
    if (ahead + step > size)
      continue;
    Key last = keys[ahead + step - 1];
    ahead += last < key || (tiesAreAhead && last == key) ? step : 0;
  }
  return ahead;
}

/// A block finds the pieces of two runs that make up one tile of their merger. Each key of a piece
/// then searches the other piece for its rank.
template <typename Key>
__global__ void __launch_bounds__(threads) mergeRuns(Arguments<Key> arguments, int merge) {
  __shared__ Key pieces[tileSize];
  __shared__ int64_t cuts[2];
  awaitTurn();
  Input<Key> input(arguments);
  int mergesLeft = mergesFor(input.length) - merge;
  if (mergesLeft <= 0)
    return;
  KeyedRows<Key> source = arguments.runs(mergesLeft), target = arguments.runs(mergesLeft - 1);
  int64_t runSize = int64_t{tileSize} << merge;

  int64_t tilesPerRow = ceilDiv(input.length, tileSize);
  for (int64_t tile = blockIdx.x; tile < input.rows * tilesPerRow; tile += gridDim.x) {
    int64_t row = tile / tilesPerRow, start = (tile - row * tilesPerRow) * tileSize;
    int size = min(input.length - start, int64_t{tileSize});
    int64_t mergedAhead = start & (2 * runSize - 1);
    int64_t pairStart = row * input.length + start - mergedAhead;
    int64_t pairSize = min(input.length - (start - mergedAhead), 2 * runSize);
    int64_t firstSize = min(pairSize, runSize);
    if (int warp = threadIdx.x / warpLanes; warp < 2) {
      RunPair<Key> pair{source.keys + pairStart, firstSize, pairSize - firstSize};
      int64_t cut = pair.takenFromFirst(mergedAhead + warp * size);
      if (threadIdx.x % warpLanes == 0)
        cuts[warp] = cut;
    }
    __syncthreads();

    int fromFirst = static_cast<int>(cuts[1] - cuts[0]);
    int64_t firstPiece = pairStart + cuts[0];
    int64_t secondPiece = pairStart + firstSize + mergedAhead - cuts[0];
    int64_t positions[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      if (int place = i * threads + threadIdx.x; place < size) {
        int64_t at = place < fromFirst ? firstPiece + place : secondPiece + (place - fromFirst);
        pieces[place] = source.keys[at];
        positions[i] = source.positions[at];
      }
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < items; ++i) {
      if (int place = i * threads + threadIdx.x; place < size) {
        Key key = pieces[place];
        bool isSecond = place >= fromFirst;
        int rivals = isSecond ? fromFirst : size - fromFirst;
        int rank = (isSecond ? place - fromFirst : place) +
                   countAhead(isSecond ? pieces : pieces + fromFirst, rivals, key, isSecond);
        target.keys[pairStart + mergedAhead + rank] = key;
        target.positions[pairStart + mergedAhead + rank] = positions[i];
      }
    }
    __syncthreads();
  }
}

} // namespace

template <typename Key>
void RowSort<Key>::record(Recorder &recorder, const Chip &chip, const Job<Key> &job,
                          KeyedRows<Key> shortlist) const {
  Arguments<Key> arguments{job, shortlist, spare, takesOneRound};
  // Rows that fit a tile are sorted whole.
  int64_t length = std::max(longest, std::min<int64_t>(job.length.capacity, tileSize));
  int64_t rows = job.rows.capacity,
          room = length > tileSize ? inWholeTiles(length) : std::bit_ceil(uint64_t(length));
  unsigned blocks = blocksFor(rows * room, tileSize, chip, 2);
  // Behind a selection, blocks would crowd onto the multiprocessors that come free first.
  bool isSpread = shortlist.keys && blocks <= unsigned(chip.multiprocessors);
  unsigned elbowRoom = isSpread ? chip.maxSharedBytes / 2 : 0;
  recorder.launch(sortRowTiles<Key>, {blocks, tileSize, elbowRoom}, arguments);
  if (takesOneRound && longest > tileSize)
    return recorder.launch(mergeRowTiles<Key>, TileMerge::geometry(rows, longest, chip), arguments);
  for (int merge = 0; merge < mergesFor(longest); ++merge)
    recorder.launch(mergeRuns<Key>, {blocksFor(rows * room, tileSize, chip, 6), threads}, arguments,
                    merge);
}

template struct RowSort<uint32_t>;
template struct RowSort<uint64_t>;

} // namespace sluice::runtime::cuda
