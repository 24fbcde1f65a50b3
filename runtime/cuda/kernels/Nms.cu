// Greedy suppression, with no table of all pairs. The whole chip compares the first boxes of each
// image, its head, with each other, and one block settles them. A limit seldom needs more. Each
// later tile is a task. It compares its own boxes with each other at once, and meets the survivors
// of each earlier tile as soon as those are known. So only the last meeting and the settling happen
// in turn.

#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/NmsWalk.cuh"
#include "runtime/library/TypeDispatch.h"

#include <cub/block/block_reduce.cuh>

namespace sluice::runtime::cuda {
namespace {

using namespace nms;

constexpr int blocksPerMultiprocessor = 2;
/// Small blocks spread the heads of a few images over more multiprocessors.
constexpr int openingThreads = 128;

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
