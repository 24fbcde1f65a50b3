// Greedy suppression, with no table of all pairs. Each tile of an image is a task. It compares its
// own boxes with each other at once, and meets the survivors of each earlier tile as soon as those
// are known. It does not wait for the tiles just ahead, but compares with all their boxes
// meanwhile. So only the settling happens in turn.

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/Suppression.h"
#include "runtime/library/TypeDispatch.h"

#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

namespace sluice::runtime::cuda {
namespace {

/// A set of a tile's boxes is this many words of bits. A thread compares one box with one word.
constexpr int tileWords = boxesPerTile / warpLanes;
constexpr int threads = boxesPerTile * tileWords;
constexpr int blocksPerMultiprocessor = 2;
/// How many tiles ahead of its own a task compares with before they have settled.
constexpr int foreseenTiles = 6;

struct Math {
  __device__ static float min(float left, float right) { return fminf(left, right); }
  __device__ static double min(double left, double right) { return fmin(left, right); }
  __device__ static float max(float left, float right) { return fmaxf(left, right); }
  __device__ static double max(double left, double right) { return fmax(left, right); }
  __device__ static float multiply(float left, float right) { return __fmul_rn(left, right); }
  __device__ static double multiply(double left, double right) { return __dmul_rn(left, right); }
};

/// One word of a tile's outcome. It is its own flag, so that it takes one load and no fence.
struct alignas(8) Verdict {
  /// It may name survivors past the limit.
  unsigned keptBits;
  /// One more than the image keeps up to the tile's end. Zero until the tile has settled.
  unsigned keptAndOne;

  __device__ bool isKnown() const { return keptAndOne != 0; }
};

using SharedVerdict = ::cuda::atomic_ref<Verdict, ::cuda::thread_scope_device>;
constexpr auto relaxed = ::cuda::memory_order_relaxed;

/// Each array has a part for each image, packed by the live extents.
struct Scratch {
  /// Tiles are claimed in order, so a task waits only for blocks that are running.
  unsigned *claimedTiles;
  Verdict *verdicts;
  int64_t *survivors;

  Scratch(ScratchCarver &carver, int64_t images, int64_t boxesPerImage, int64_t mostKept)
      : claimedTiles(carver.take<unsigned>(images)),
        verdicts(carver.take<Verdict>(images * ceilDiv(boxesPerImage, boxesPerTile) * tileWords)),
        survivors(carver.take<int64_t>(mostSurvivors(images, boxesPerImage, mostKept))) {}
};

template <typename F>
struct alignas(vectorBytes) Candidate {
  Box<F> box;
  int64_t classId;
  F area;
};

template <typename F>
struct TileStorage {
  /// Each warp's word of the tile whose boxes may suppress: first its own, then each earlier one.
  Candidate<F> rivals[threads];
  /// For each word and box, the earlier boxes of the tile that suppress it if they are kept.
  unsigned threats[tileWords][boxesPerTile];
  /// For each word and box, whether an earlier tile's survivor in that word suppressed it.
  bool isBeaten[tileWords][boxesPerTile];
  unsigned tile;
};

/// One image, as one thread of a block sees it.
template <typename F>
class ImageWalk {
public:
  __device__ ImageWalk(const Suppression<F> &job, const Scratch &scratch, int64_t image,
                       TileStorage<F> &storage)
      : job(job), storage(storage), threshold(*job.threshold), boxes(job.boxesPerImage.live()),
        tiles(ceilDiv(boxes, boxesPerTile)), limit(job.limit()), image(image),
        claimedTiles(scratch.claimedTiles + image),
        verdicts(scratch.verdicts + image * tiles * tileWords),
        survivors(scratch.survivors + image * limit) {}

  /// A tile past the limit never settles. No task waits for it, since each stops at that limit.
  __device__ void run() {
    unsigned tile = claim();
    while (tile < tiles && settle(tile))
      tile = claim();
  }

private:
  __device__ static int slot() { return threadIdx.x % boxesPerTile; }
  __device__ static int word() { return threadIdx.x / boxesPerTile; }
  __device__ static int lane() { return threadIdx.x % warpLanes; }

  __device__ unsigned claim() {
    __syncthreads();
    if (threadIdx.x == 0)
      storage.tile = atomicAdd(claimedTiles, 1);
    __syncthreads();
    return storage.tile;
  }

  __device__ int64_t indexOf(unsigned tile, int box) const {
    return int64_t{tile} * boxesPerTile + box;
  }

  /// The last box of the image stands in for those past it, which are never kept.
  __device__ Candidate<F> load(unsigned tile, int box) const {
    int64_t position = image * boxes + min(indexOf(tile, box), boxes - 1);
    Box<F> corners = job.boxes[position];
    return {corners, job.classOf(position), Areas<F, Math>{job.margin}.of(corners)};
  }

  __device__ Candidate<F> loadRival(unsigned tile) const {
    return load(tile, word() * warpLanes + lane());
  }

  __device__ void face(const Candidate<F> &rival) {
    __syncwarp();
    storage.rivals[threadIdx.x] = rival;
    __syncwarp();
  }

  __device__ const Candidate<F> &rival(int bit) const {
    return storage.rivals[threadIdx.x - lane() + bit];
  }

  /// Those of the `rivals`, which the warp agrees on, that suppress this thread's box.
  __device__ unsigned findThreats(unsigned rivals, const Candidate<F> &own) const {
    constexpr int atOnce = 4;
    Areas<F, Math> areas{job.margin};
    // Rounding keeps order, so the quotient of the others cannot pass the threshold.
    unsigned suspects = 0;
#pragma unroll 2
    for (int first = 0; first < warpLanes; first += atOnce) {
      if ((rivals >> first & ((1 << atOnce) - 1)) == 0)
        continue;
      unsigned found = 0;
#pragma unroll
      for (int i = 0; i < atOnce; ++i) {
        F shared = areas.sharedBy(rival(first + i).box, own.box);
        F united = rival(first + i).area + own.area - shared;
        found |= united > 0 && shared < threshold * united ? 0 : 1U << i;
      }
      suspects |= found << first;
    }

    unsigned threats = 0;
    for (suspects &= rivals; suspects != 0; suspects &= suspects - 1) {
      int bit = __ffs(suspects) - 1;
      F shared = areas.sharedBy(rival(bit).box, own.box);
      if (rival(bit).classId == own.classId &&
          shared / (rival(bit).area + own.area - shared) > threshold)
        threats |= 1U << bit;
    }
    return threats;
  }

  __device__ Verdict look(unsigned tile) const {
    return SharedVerdict(verdicts[int64_t{tile} * tileWords + word()]).load(relaxed);
  }

  __device__ Verdict await(unsigned tile, Verdict seen) const {
    while (!seen.isKnown())
      seen = look(tile);
    return seen;
  }

  /// False if earlier tiles have reached the limit. That is the same for the whole block.
  __device__ bool settle(unsigned tile) {
    Candidate<F> own = load(tile, slot()), upcoming = loadRival(0);
    int64_t index = indexOf(tile, slot());
    bool isBeaten = index >= boxes || !job.isValid(image * boxes + index);
    face(loadRival(tile));
    int ahead = slot() - word() * warpLanes;
    unsigned earlier = ahead >= warpLanes ? allLanes : (1U << max(ahead, 0)) - 1;
    storage.threats[word()][slot()] = findThreats(ahead >= 0 ? allLanes : 0, own) & earlier;

    int64_t kept = 0;
    for (unsigned other = 0; other < tile && kept < limit; ++other) {
      Verdict verdict = look(other);
      face(upcoming);
      upcoming = loadRival(other + 1);
      bool isForeseen = tile - other <= foreseenTiles;
      if (!isForeseen)
        verdict = await(other, verdict);
      unsigned rivals = isForeseen ? allLanes : verdict.keptBits;
      unsigned threats = findThreats(__all_sync(allLanes, isBeaten) ? 0 : rivals, own);
      verdict = await(other, verdict);
      isBeaten |= (threats & verdict.keptBits) != 0;
      kept = verdict.keptAndOne - 1;
    }
    if (kept >= limit)
      return false;

    storage.isBeaten[word()][slot()] = isBeaten;
    __syncthreads();
    if (threadIdx.x < warpLanes)
      publish(tile, kept);
    return true;
  }

  /// One warp walks the tile, a word at a time.
  __device__ void publish(unsigned tile, int64_t kept) {
    unsigned winners[tileWords];
    Verdict verdict{0, unsigned(kept + 1)};
#pragma unroll
    for (int current = 0; current < tileWords; ++current) {
      int box = current * warpLanes + lane();
      bool isOut = false;
#pragma unroll
      for (int i = 0; i < tileWords; ++i)
        isOut |=
            storage.isBeaten[i][box] | (i < current && (storage.threats[i][box] & winners[i]) != 0);
      winners[current] = findWinners(!isOut, storage.threats[current][box]);
      verdict.keptAndOne += __popc(winners[current]);
      if (lane() == current)
        verdict.keptBits = winners[current];
    }
    if (lane() < tileWords)
      SharedVerdict(verdicts[int64_t{tile} * tileWords + lane()]).store(verdict, relaxed);

#pragma unroll
    for (int current = 0; current < tileWords; ++current) {
      int64_t rank = kept + __popc(winners[current] & ((1U << lane()) - 1));
      if ((winners[current] >> lane() & 1) != 0 && rank < limit)
        survivors[rank] = image * boxes + indexOf(tile, current * warpLanes + lane());
      kept += __popc(winners[current]);
    }
    if (lane() == 0 && (kept >= limit || tile + 1 == tiles))
      job.counts[image] = min(kept, limit);
  }

  /// Threats come from lower lanes only, so each round fixes at least one more lane for good.
  __device__ static unsigned findWinners(bool isIn, unsigned threats) {
    unsigned winners = 0;
    while (true) {
      unsigned next = __ballot_sync(allLanes, isIn && (threats & winners) == 0);
      if (next == winners)
        return winners;
      winners = next;
    }
  }

  const Suppression<F> &job;
  TileStorage<F> &storage;
  F threshold;
  int64_t boxes;
  int64_t tiles;
  int64_t limit;
  int64_t image;
  unsigned *claimedTiles;
  Verdict *verdicts;
  int64_t *survivors;
};

__global__ void __launch_bounds__(threads)
    openImages(Extent imageExtent, Extent boxesPerImage, Scratch scratch, int64_t *counts) {
  awaitTurn();
  int64_t images = imageExtent.live();
  int64_t verdicts = images * ceilDiv(boxesPerImage.live(), boxesPerTile) * tileWords;
  for (int64_t image = gridThread(); image < images; image += gridThreads()) {
    scratch.claimedTiles[image] = 0;
    counts[image] = 0;
  }
  for (int64_t verdict = gridThread(); verdict < verdicts; verdict += gridThreads())
    scratch.verdicts[verdict] = {};
}

/// With more blocks than images, several share an image's tiles.
template <typename F>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    suppress(const __grid_constant__ Suppression<F> job, Scratch scratch) {
  awaitTurn();
  __shared__ TileStorage<F> storage;
  int64_t images = job.images.live();
  if (images == 0)
    return;
  for (int64_t image = blockIdx.x % images; image < images; image += gridDim.x)
    ImageWalk<F>(job, scratch, image, storage).run();
}

/// Each block takes consecutive images, and sums the counts before them by itself.
template <typename F>
__global__ void __launch_bounds__(threads) pack(Suppression<F> job, const int64_t *survivors) {
  awaitTurn();
  using Reduce = cub::BlockReduce<int64_t, threads>;
  __shared__ typename Reduce::TempStorage reduction;
  __shared__ int64_t firstStart;
  int64_t images = job.images.live(), limit = job.limit();
  Interval share = blockShare(images, 1);
  int64_t before = 0;
  for (int64_t image = threadIdx.x; image < share.begin; image += threads)
    before += job.counts[image];
  before = Reduce(reduction).Sum(before);
  if (threadIdx.x == 0)
    firstStart = before;
  __syncthreads();

  int64_t start = firstStart;
  for (int64_t image = share.begin; image < share.end; ++image) {
    int64_t count = job.counts[image];
    forEachLoaded<4>(
        survivors + image * limit, threadIdx.x, count, threads,
        [&](int64_t rank, int64_t position) { job.positions[start + rank] = position; });
    if (threadIdx.x == 0)
      job.starts[image] = start;
    start += count;
  }
  if (threadIdx.x == 0 && isLastShare(share, images))
    *job.total = start;
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &) {
  return scratchBytesOf<Scratch>(query.capacities[0], query.capacities[1], query.capacities[2]);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withFloatType(operands.reads[0].type, [&]<typename F>(F) {
    Suppression<F> job(operands);
    int64_t images = job.images.capacity, boxes = job.boxesPerImage.capacity;
    ScratchCarver carver(operands.scratch);
    Scratch scratch(carver, images, boxes, job.mostKept.capacity);
    int64_t tiles = ceilDiv(boxes, boxesPerTile);
    recorder.launch(openImages, {blocksFor(images * tiles * tileWords, threads, chip, 1), threads},
                    job.images, job.boxesPerImage, scratch, job.counts);
    // Tiles far past the limit are seldom needed, and would slow down those that are.
    int64_t likelyTiles =
        std::min(tiles, 2 * ceilDiv(std::min(job.mostKept.capacity, boxes), boxesPerTile) + 2);
    unsigned blocks = std::max(blocksFor(images * likelyTiles, 1, chip, blocksPerMultiprocessor),
                               blocksFor(images * tiles, 1, chip, 1));
    recorder.launch(suppress<F>, {blocks, threads}, job, scratch);
    recorder.launch(pack<F>, {blocksFor(images, 1, chip, blocksPerMultiprocessor), threads}, job,
                    scratch.survivors);
  });
}

const Registered<LibraryKernel> kernel({"nms", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
