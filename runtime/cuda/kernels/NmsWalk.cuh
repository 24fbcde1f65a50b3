#pragma once

#include "runtime/cuda/kernels/NmsMeeting.cuh"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/SuppressionHead.h"

#include <cuda/atomic>

namespace sluice::runtime::cuda::nms {

/// A set of a tile's boxes is this many words of bits. A thread compares one box with one word.
inline constexpr int tileWords = boxesPerTile / warpLanes;
inline constexpr int threads = boxesPerTile * tileWords;
inline constexpr int headWords = boxesInHead / warpLanes;
inline constexpr int headTiles = boxesInHead / boxesPerTile;
static_assert(boxesInHead == threads);

/// One word of a tile's outcome. It is its own flag, so that it takes one load and no fence.
struct alignas(8) Verdict {
  /// It may name survivors past the limit.
  unsigned keptBits;
  /// One more than the image keeps up to the tile's end. Zero until the tile has settled.
  unsigned keptAndOne;

  __device__ bool isKnown() const { return keptAndOne != 0; }
};

using SharedVerdict = ::cuda::atomic_ref<Verdict, ::cuda::thread_scope_device>;
inline constexpr auto relaxed = ::cuda::memory_order_relaxed;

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

} // namespace sluice::runtime::cuda::nms
