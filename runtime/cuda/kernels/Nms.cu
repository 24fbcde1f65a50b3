// Greedy suppression, with no table of all pairs. The whole chip compares the first boxes of each
// image, its head, with each other, and one block settles them. A limit seldom needs more. Each
// later tile is a task. It compares its own boxes with each other at once, and meets the survivors
// of each earlier tile as soon as those are known. So only the last meeting and the settling happen
// in turn.

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/Suppression.h"
#include "runtime/library/SuppressionHead.h"
#include "runtime/library/TypeDispatch.h"

#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

namespace sluice::runtime::cuda {
namespace {

/// A set of a tile's boxes is this many words of bits. A thread compares one box with one word.
constexpr int tileWords = boxesPerTile / warpLanes;
constexpr int threads = boxesPerTile * tileWords;
constexpr int blocksPerMultiprocessor = 2;
constexpr int headWords = boxesInHead / warpLanes;
constexpr int headTiles = boxesInHead / boxesPerTile;
static_assert(boxesInHead == threads);
/// Small blocks spread the heads of a few images over more multiprocessors.
constexpr int openingThreads = 128;

__device__ int lane() { return threadIdx.x % warpLanes; }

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
  /// Tasks are claimed in order, so one waits only for blocks that are running.
  unsigned *claimedTasks;
  /// For each word and box of the head, the earlier boxes that suppress it if they are kept.
  unsigned *headThreats;
  Verdict *verdicts;
  int64_t *survivors;

  Scratch(ScratchCarver &carver, int64_t images, int64_t boxesPerImage, int64_t mostKept)
      : claimedTasks(carver.take<unsigned>(images)),
        headThreats(carver.take<unsigned>(images * headThreatWords(boxesPerImage))),
        verdicts(carver.take<Verdict>(images * ceilDiv(boxesPerImage, boxesPerTile) * tileWords)),
        survivors(carver.take<int64_t>(mostSurvivors(images, boxesPerImage, mostKept))) {}
};

template <typename F>
struct alignas(vectorBytes) Candidate {
  Box<F> box;
  int64_t classId;
  F area;
};

/// Compares a box for each lane of a warp with as many rivals, all of one image.
template <typename F>
class Meeting {
public:
  /// The block has a rival for each thread.
  __device__ Meeting(const Suppression<F> &job, int64_t image, Candidate<F> *rivalsOfBlock)
      : job(job), threshold(*job.threshold), boxes(job.boxesPerImage.live()), image(image),
        rivals(rivalsOfBlock + threadIdx.x - lane()) {}

  /// The last box of the image stands in for those past it, which are never kept.
  __device__ Candidate<F> load(int64_t box) const {
    int64_t position = image * boxes + min(box, boxes - 1);
    Box<F> corners = job.boxes[position];
    return {corners, job.classOf(position), Areas<F, Math>{job.margin}.of(corners)};
  }

  __device__ void face(const Candidate<F> &rival) {
    __syncwarp();
    rivals[lane()] = rival;
    __syncwarp();
  }

  /// Those of the `chosen` rivals, which the warp agrees on, that suppress this lane's box.
  __device__ unsigned findThreats(unsigned chosen, const Candidate<F> &own) const {
    constexpr int atOnce = 4;
    Areas<F, Math> areas{job.margin};
    // Rounding keeps order, so the quotient of the others cannot pass the threshold.
    unsigned suspects = 0;
#pragma unroll 2
    for (int first = 0; first < warpLanes; first += atOnce) {
      if ((chosen >> first & ((1 << atOnce) - 1)) == 0)
        continue;
      unsigned found = 0;
#pragma unroll
      for (int i = 0; i < atOnce; ++i) {
        F shared = areas.sharedBy(rivals[first + i].box, own.box);
        F united = rivals[first + i].area + own.area - shared;
        found |= (united > 0) & (shared < threshold * united) ? 0 : 1U << i;
      }
      suspects |= found << first;
    }

    unsigned threats = 0;
    for (suspects &= chosen; suspects != 0; suspects &= suspects - 1) {
      int bit = __ffs(suspects) - 1;
      F shared = areas.sharedBy(rivals[bit].box, own.box);
      if (rivals[bit].classId == own.classId &&
          shared / (rivals[bit].area + own.area - shared) > threshold)
        threats |= 1U << bit;
    }
    return threats;
  }

  /// Those of the rivals that come before `box`, where the first of them is `firstRival`.
  __device__ unsigned findEarlierThreats(int64_t box, int64_t firstRival) {
    Candidate<F> own = load(box);
    face(load(firstRival + lane()));
    int ahead = box - firstRival;
    unsigned earlier = ahead >= warpLanes ? allLanes : (1U << max(ahead, 0)) - 1;
    return findThreats(ahead >= 0 ? allLanes : 0, own) & earlier;
  }

private:
  const Suppression<F> &job;
  F threshold;
  int64_t boxes;
  int64_t image;
  Candidate<F> *rivals;
};

template <typename F>
struct TileStorage {
  /// Each warp's word of the tile whose boxes may suppress: first its own, then each earlier one.
  Candidate<F> rivals[threads];
  /// For each word and box, the earlier boxes of the tile that suppress it if they are kept.
  unsigned threats[tileWords][boxesPerTile];
  /// For each word and box, whether an earlier tile's survivor in that word suppressed it.
  bool isBeaten[tileWords][boxesPerTile];
  /// Of the latest two rounds.
  alignas(vectorBytes) unsigned headWinners[2][headWords];
  unsigned task;
};

/// One image, as one thread of a block sees it.
template <typename F>
class ImageWalk {
public:
  __device__ ImageWalk(const Suppression<F> &job, const Scratch &scratch, int64_t image,
                       TileStorage<F> &storage)
      : job(job), storage(storage), meeting(job, image, storage.rivals),
        boxes(job.boxesPerImage.live()), tiles(ceilDiv(boxes, boxesPerTile)), limit(job.limit()),
        image(image), claimedTasks(scratch.claimedTasks + image),
        headThreats(scratch.headThreats + image * headThreatWords(boxes)),
        verdicts(scratch.verdicts + image * tiles * tileWords),
        survivors(scratch.survivors + image * limit) {}

  /// A tile past the limit never settles. No task waits for it, since each stops at that limit.
  __device__ void run() {
    unsigned task = claim();
    if (task == 0) {
      if (!settleHead())
        return;
      task = claim();
    }
    while (task + headTiles - 1 < tiles && settle(task + headTiles - 1))
      task = claim();
  }

private:
  __device__ static int slot() { return threadIdx.x % boxesPerTile; }
  __device__ static int word() { return threadIdx.x / boxesPerTile; }

  __device__ unsigned claim() {
    __syncthreads();
    if (threadIdx.x == 0)
      storage.task = atomicAdd(claimedTasks, 1);
    __syncthreads();
    return storage.task;
  }

  __device__ int64_t indexOf(unsigned tile, int box) const {
    return int64_t{tile} * boxesPerTile + box;
  }

  __device__ bool isOut(int64_t box) const {
    return box >= boxes || !job.isValid(image * boxes + box);
  }

  /// Threats come from earlier boxes only, so each round fixes at least one more box for good.
  /// Returns whether the walk goes on.
  __device__ bool settleHead() {
    int box = threadIdx.x, warp = box / warpLanes, size = min(boxes, int64_t{boxesInHead});
    unsigned threats[headWords];
#pragma unroll
    for (int i = 0; i < headWords; ++i)
      threats[i] = i <= warp && box < size ? headThreats[i * size + box] : 0;
    bool isIn = !isOut(box), wins = isIn;
    unsigned *winners = nullptr;
    for (int round = 0, hasChanged = true;; ++round) {
      winners = storage.headWinners[round % 2];
      if (unsigned ofWarp = __ballot_sync(allLanes, wins); lane() == 0)
        winners[warp] = ofWarp;
      if (!__syncthreads_or(hasChanged))
        break;
      unsigned hits = 0;
#pragma unroll
      for (int i = 0; i < headWords; ++i)
        hits |= threats[i] & winners[i];
      hasChanged = wins != (isIn && hits == 0);
      wins = isIn && hits == 0;
    }

    int ofWord = lane() < headWords ? __popc(winners[lane()]) : 0;
    auto keptAheadOf = [&](int end) {
      return __reduce_add_sync(allLanes, lane() < end ? ofWord : 0);
    };
    Verdict verdict{winners[warp], keptAheadOf((warp / tileWords + 1) * tileWords) + 1U};
    if (lane() == 0 && warp < tiles * tileWords)
      SharedVerdict(verdicts[warp]).store(verdict, relaxed);
    int rank = keptAheadOf(warp) + __popc(winners[warp] & ((1U << lane()) - 1));
    if (wins && rank < limit)
      survivors[rank] = image * boxes + box;
    int64_t kept = keptAheadOf(headWords);
    bool isOver = kept >= limit || tiles <= headTiles;
    if (isOver && threadIdx.x == 0)
      job.counts[image] = min(kept, limit);
    return !isOver;
  }

  __device__ Verdict await(unsigned tile) const {
    SharedVerdict shared(verdicts[int64_t{tile} * tileWords + word()]);
    Verdict seen = shared.load(relaxed);
    while (!seen.isKnown())
      seen = shared.load(relaxed);
    return seen;
  }

  /// False if earlier tiles have reached the limit. That is the same for the whole block.
  __device__ bool settle(unsigned tile) {
    // One warp waits for the head, since many that poll one address slow down its writer.
    bool isOver = threadIdx.x < warpLanes && await(headTiles - 1).keptAndOne > limit;
    if (__syncthreads_or(isOver))
      return false;
    int64_t box = indexOf(tile, slot());
    int firstRival = word() * warpLanes;
    Candidate<F> own = meeting.load(box), upcoming = meeting.load(firstRival + lane());
    bool isBeaten = isOut(box);
    storage.threats[word()][slot()] = meeting.findEarlierThreats(box, indexOf(tile, firstRival));

    int64_t kept = 0;
    for (unsigned other = 0; other < tile && kept < limit; ++other) {
      meeting.face(upcoming);
      upcoming = meeting.load(indexOf(other + 1, firstRival + lane()));
      Verdict verdict = await(other);
      kept = verdict.keptAndOne - 1;
      if (!__all_sync(allLanes, isBeaten) && kept < limit)
        isBeaten |= meeting.findThreats(verdict.keptBits, own) != 0;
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
      bool loses = false;
#pragma unroll
      for (int i = 0; i < tileWords; ++i)
        loses |=
            storage.isBeaten[i][box] | (i < current && (storage.threats[i][box] & winners[i]) != 0);
      winners[current] = findWinners(!loses, storage.threats[current][box]);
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
  Meeting<F> meeting;
  int64_t boxes;
  int64_t tiles;
  int64_t limit;
  int64_t image;
  unsigned *claimedTasks;
  const unsigned *headThreats;
  Verdict *verdicts;
  int64_t *survivors;
};

/// The pairs of a head's words in which the rivals do not come later.
constexpr int headMeetings(int64_t boxes) {
  int words = std::min(ceilDiv(boxes, warpLanes), int64_t{headWords});
  return words * (words + 1) / 2;
}

/// Clears what the tasks share, and finds the threats within each head.
template <typename F>
__global__ void __launch_bounds__(openingThreads)
    openImages(const __grid_constant__ Suppression<F> job, Scratch scratch) {
  __shared__ Candidate<F> rivals[openingThreads];
  awaitTurn();
  int64_t images = job.images.live(), boxes = job.boxesPerImage.live();
  int64_t verdicts = images * ceilDiv(boxes, boxesPerTile) * tileWords;
  for (int64_t image = gridThread(); image < images; image += gridThreads())
    scratch.claimedTasks[image] = 0;
  for (int64_t verdict = gridThread(); verdict < verdicts; verdict += gridThreads())
    scratch.verdicts[verdict] = {};

  int meetings = headMeetings(boxes), size = min(boxes, int64_t{boxesInHead});
  for (int64_t task = gridThread() / warpLanes; task < images * meetings;
       task += gridThreads() / warpLanes) {
    int64_t image = task / meetings;
    int ownWord = 0, rivalWord = task - image * meetings;
    while (rivalWord > ownWord)
      rivalWord -= ++ownWord;
    int box = ownWord * warpLanes + lane();
    unsigned threats =
        Meeting<F>(job, image, rivals).findEarlierThreats(box, rivalWord * warpLanes);
    if (box < size)
      scratch.headThreats[image * headThreatWords(boxes) + rivalWord * size + box] = threats;
  }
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
    int64_t opening =
        images * std::max<int64_t>(headMeetings(boxes) * warpLanes, tiles * tileWords);
    recorder.launch(openImages<F>, {blocksFor(opening, openingThreads, chip, 6), openingThreads},
                    job, scratch);
    int64_t tasks = images * std::max<int64_t>(tiles - headTiles + 1, 1);
    int residentBlocks = images < chip.multiprocessors && job.mostKept.capacity < boxesInHead
                             ? 1
                             : blocksPerMultiprocessor;
    recorder.launch(suppress<F>, {blocksFor(tasks, 1, chip, residentBlocks), threads}, job,
                    scratch);
    recorder.launch(pack<F>, {blocksFor(images, 1, chip, blocksPerMultiprocessor), threads}, job,
                    scratch.survivors);
  });
}

const Registered<LibraryKernel> kernel({"nms", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
