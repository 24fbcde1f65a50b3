// With the range known, the host chooses the method: slices of it in shared memory for a few
// indices, else a bitmap, and `unique` if the range is too wide for either.

#include "runtime/cuda/kernels/IdBitmap.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/Selection.cuh"
#include "runtime/cuda/kernels/SliceUnique.cuh"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = 1024;
/// One block of `unique` is faster than a bitmap up to here.
constexpr int mostForOneBlock = 8192;

struct Findings {
  /// The largest index out of range, or 0.
  int64_t stray;
  /// If not, the lower half of the bitmap need not be read.
  int hasNegative;
};

struct Bitmap {
  int64_t halfWords;
  uint32_t *words;
  Findings *findings;
  Selection selection;

  Bitmap(ScratchCarver &carver, int64_t limit, const Chip &chip)
      : halfWords(halfWordsFor(limit)), words(carver.take<uint32_t>(2 * halfWords)),
        findings(carver.take<Findings>(1)), selection(carver, 2 * halfWords, chip, 5, 0) {}

  static int64_t halfWordsFor(int64_t limit) { return limit / 32 + 1; }

  __device__ int64_t firstWord() const { return findings->hasNegative ? 0 : halfWords; }

  __device__ id_bitmap::Flags flagsFrom(int64_t first) const {
    return {words + first, 2 * halfWords - first};
  }
};

__global__ void __launch_bounds__(threads) clearBitmap(Bitmap bitmap) {
  awaitTurn();
  id_bitmap::clear(bitmap.words, 2 * bitmap.halfWords);
  if (gridThread() == 0)
    *bitmap.findings = {};
}

template <typename Id>
__global__ void __launch_bounds__(threads) markIndices(const Id *ids, Extent size, Bitmap bitmap) {
  id_bitmap::Marker marker;
  awaitTurn();
  uint64_t half = 32 * bitmap.halfWords;
  int64_t stray = 0;
  bool hasNegative = false;
  forEachLoaded<8>(ids, gridThread(), size.live(), gridThreads(), [&](int64_t, int64_t id) {
    hasNegative |= id < 0;
    if (uint64_t key = id + half; key < 2 * half)
      marker.mark(bitmap.words, key);
    else
      stray = slice_unique::largerStray(stray, id);
  });
  if (__syncthreads_or(hasNegative) && threadIdx.x == 0)
    atomicOr(&bitmap.findings->hasNegative, 1);
  slice_unique::noteStray(&bitmap.findings->stray, stray);
}

__global__ void __launch_bounds__(Selection::threads) countMarks(Bitmap bitmap) {
  awaitTurn();
  bitmap.selection.countShare(bitmap.flagsFrom(bitmap.firstWord()));
}

template <typename Id>
__global__ void __launch_bounds__(Selection::threads)
    listMarks(Bitmap bitmap, Id *distinct, int64_t *count) {
  awaitTurn();
  int64_t first = bitmap.firstWord(), stray = bitmap.findings->stray;
  int64_t lowest = 32 * (first - bitmap.halfWords);
  id_bitmap::Flags flags = bitmap.flagsFrom(first);
  bitmap.selection.select(
      flags, [&](int64_t rank, int64_t key) { distinct[rank] = lowest + key; }, count);
  // This thread has just written the count.
  if (stray != 0 && threadIdx.x == 0 && isLastShare(Selection::shareOf(flags), flags.chunks()))
    distinct[(*count)++] = stray;
}

enum class Method { Slices, Bitmap, AnyRange };

Method methodFor(int64_t capacity, int64_t limit) {
  if (slice_unique::suits(capacity, limit))
    return Method::Slices;
  bool fits = 2 * Bitmap::halfWordsFor(limit) <= id_bitmap::mostWordsFor(capacity);
  return fits && capacity > mostForOneBlock ? Method::Bitmap : Method::AnyRange;
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  int64_t capacity = query.capacities[0], limit = query.capacities[1];
  Method method = methodFor(capacity, limit);
  if (method == Method::AnyRange)
    return findKernel("unique")->scratchBytes(query, chip);
  return method == Method::Slices ? scratchBytesOf<slice_unique::Scratch>(capacity, int(limit))
                                  : scratchBytesOf<Bitmap>(limit, chip);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  Extent size = operands.extents[0];
  int64_t limit = operands.extents[1].capacity;
  Method method = methodFor(size.capacity, limit);
  if (method == Method::AnyRange)
    return findKernel("unique")->record(operands, chip, recorder);

  ScratchCarver carver(operands.scratch);
  auto *count = operands.writes[1].as<int64_t>();
  withIdType(operands.reads[0].type, [&]<typename Id>(Id) {
    const Id *ids = operands.reads[0].as<Id>();
    Id *distinct = operands.writes[0].as<Id>();
    if (method == Method::Slices) {
      slice_unique::Scratch scratch(carver, size.capacity, limit);
      recorder.launch(slice_unique::listSlices<Id>, {scratch.slices(), slice_unique::threads}, ids,
                      size, scratch);
      return recorder.launch(slice_unique::joinSlices<Id>,
                             {scratch.slices(), slice_unique::joiningThreads}, scratch, distinct,
                             count);
    }
    Bitmap bitmap(carver, limit, chip);
    recorder.launch(clearBitmap, {blocksFor(bitmap.halfWords, 2 * threads, chip, 1), threads},
                    bitmap);
    recorder.launch(markIndices<Id>, {blocksFor(size.capacity, threads, chip, 1), threads}, ids,
                    size, bitmap);
    recorder.launch(countMarks, bitmap.selection.geometry(), bitmap);
    recorder.launch(listMarks<Id>, bitmap.selection.geometry(), bitmap, distinct, count);
  });
}

const Registered<LibraryKernel> kernel({"unique_indices", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
