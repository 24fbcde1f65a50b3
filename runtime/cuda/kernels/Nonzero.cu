// A short sequence takes one kernel, in which each block counts all that is ahead of it. A long one
// is read once, into bits and counts, and a second kernel lists the bits.

#include "runtime/library/Nonzero.h"

#include "runtime/cuda/kernels/BlockSum.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/TypeDispatch.h"

#include <bit>

#include <cub/warp/warp_scan.cuh>

namespace sluice::runtime::cuda {
namespace {

/// Up to here, counting all that is ahead of a block takes less time than another kernel.
constexpr int64_t mostShortBytes = 1 << 17;
constexpr int shortThreads = 1024;
constexpr int longThreads = 512, longWarps = longThreads / warpLanes;
/// More blocks for fewer elements take longer to start than they save.
constexpr int leastPerBlock = 4 * longThreads;

/// Keeps the bytes of a mask that are not 0.
struct IsTrue {
  using Element = uint8_t;

  __device__ IsTrue loaded() const { return *this; }
  __device__ bool operator()(uint8_t element) const { return element != 0; }

  __device__ static int countIn(uint4 bytes) {
    return __popc(flagsOf(bytes.x) | flagsOf(bytes.y) >> 1 | flagsOf(bytes.z) >> 2 |
                  flagsOf(bytes.w) >> 3);
  }

  __device__ static uint32_t bitsOf(uint4 bytes) {
    return bitsOf(bytes.x) | bitsOf(bytes.y) << 4 | bitsOf(bytes.z) << 8 | bitsOf(bytes.w) << 12;
  }

private:
  /// The top bit of each byte says whether that is not 0.
  __device__ static uint32_t flagsOf(uint32_t bytes) {
    return (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080;
  }

  /// The product moves the flag of byte i to bit 28 + i.
  __device__ static uint32_t bitsOf(uint32_t bytes) { return flagsOf(bytes) * 0x00204081 >> 28; }
};

/// Keeps the numbers that stand in a relation to a bound, once that is `loaded`.
template <typename T>
struct Compares {
  using Element = T;

  Relation relation;
  const T *source;
  T bound = {};

  __device__ Compares loaded() const { return {relation, source, *source}; }
  __device__ bool operator()(T number) const { return relation.holds(number, bound); }

  __device__ int countIn(uint4 bytes) const {
    int count = 0;
#pragma unroll
    for (T number : std::bit_cast<std::array<T, vectorBytes / sizeof(T)>>(bytes))
      count += (*this)(number);
    return count;
  }
};

__device__ int laneOfThread() { return threadIdx.x % warpLanes; }
__device__ int warpOfThread() { return threadIdx.x / warpLanes; }
__device__ int countBelowLane(uint32_t bits) { return __popc(bits & ((1U << laneOfThread()) - 1)); }

/// This thread's part of the number of kept elements. No branch stands between its loads, so they
/// are in flight together.
template <typename Test, typename T>
__device__ int countPart(const T *elements, int size, const Test &isKept) {
  constexpr int batch = 4, perVector = vectorBytes / sizeof(T);
  int thread = threadIdx.x;
  int head = min(int(-reinterpret_cast<uintptr_t>(elements) % vectorBytes / sizeof(T)), size);
  int vectors = (size - head) / perVector;
  int edge = thread < head ? thread : thread + vectors * perVector;
  T element = edge < size ? elements[edge] : T{};
  const auto *aligned = reinterpret_cast<const uint4 *>(elements + head);
  int count = 0;
#pragma unroll 1
  for (int first = thread; first < vectors; first += batch * shortThreads) {
    uint4 loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      loaded[i] = first + i * shortThreads < vectors ? aligned[first + i * shortThreads] : uint4{};
#pragma unroll
    for (int i = 0; i < batch; ++i)
      count += first + i * shortThreads < vectors ? isKept.countIn(loaded[i]) : 0;
  }
  return count + (edge < size && isKept(element));
}

/// A thread for each element, one round of loads and one barrier: latency is all that counts here.
template <typename Test, typename T = Test::Element>
__global__ void __launch_bounds__(shortThreads)
    listFew(const T *elements, Extent extent, Test test, PointList list) {
  __shared__ int2 warpCounts[shortThreads / warpLanes];
  int first = blockIdx.x * shortThreads, position = first + threadIdx.x;
  awaitTurn();
  Test isKept = test.loaded();
  int size = extent.live();
  if (first >= max(size, 1))
    return;
  T element = position < size ? elements[position] : T{};
  int ahead = __reduce_add_sync(allLanes, countPart(elements, first, isKept));
  bool keeps = position < size && isKept(element);
  uint32_t kept = __ballot_sync(allLanes, keeps);
  if (laneOfThread() == 0)
    warpCounts[warpOfThread()] = {ahead, __popc(kept)};
  __syncthreads();
  int2 counts = warpCounts[laneOfThread()];
  int rank =
      countBelowLane(kept) +
      __reduce_add_sync(allLanes, counts.x + (laneOfThread() < warpOfThread() ? counts.y : 0));
  if (position == max(size - 1, 0))
    *list.count = rank + keeps;
  if (keeps)
    list.writer()(rank, position);
}

/// A bit for each element, and how many are set in the share of each warp and of each block.
struct Marks {
  unsigned blocks;
  uint32_t *words, *warpCounts, *blockCounts;

  Marks(ScratchCarver &carver, int64_t capacity, const Chip &chip)
      : blocks(blocksFor(capacity, leastPerBlock, chip, 2)),
        words(carver.take<uint32_t>(ceilDiv(capacity, warpLanes))),
        warpCounts(carver.take<uint32_t>(blocks * longWarps)),
        blockCounts(carver.take<uint32_t>(blocks)) {}

  /// This warp's words. They follow the live size, so that few elements still reach many warps.
  __device__ static Interval shareOf(int64_t size) {
    uint64_t words = (size + warpLanes - 1ULL) / warpLanes, warps = gridDim.x * longWarps;
    uint64_t each = (words + warps - 1) / warps, begin = each * (gridThread() / warpLanes);
    return {int64_t(min(begin, words)), int64_t(min(begin + each, words))};
  }
};

/// Of up to 1,024 elements, gives lane i the bits of those from 32 i on.
template <typename Test, typename T>
__device__ uint32_t markRound(const T *elements, int size, const Test &isKept) {
  int lane = laneOfThread();
  if constexpr (std::is_same_v<Test, IsTrue>) {
    if (size % warpLanes == 0 && reinterpret_cast<uintptr_t>(elements) % vectorBytes == 0) {
      const uint4 *own = reinterpret_cast<const uint4 *>(elements) + 2 * lane;
      return lane * warpLanes < size ? Test::bitsOf(own[0]) | Test::bitsOf(own[1]) << 16 : 0;
    }
  }
  constexpr int batch = 16;
  uint32_t word = 0;
#pragma unroll 1
  for (int first = 0; first * warpLanes < size; first += batch) {
    const T *own = elements + first * warpLanes + lane;
    int left = size - first * warpLanes - lane;
    T loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      loaded[i] = i * warpLanes < left ? own[i * warpLanes] : T{};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      uint32_t bits = __ballot_sync(allLanes, (i * warpLanes < left) & isKept(loaded[i]));
      word = lane == first + i ? bits : word;
    }
  }
  return word;
}

template <typename Test, typename T = Test::Element>
__global__ void __launch_bounds__(longThreads, 2)
    markKept(const T *elements, Extent extent, Test test, Marks marks) {
  __shared__ uint32_t warpCounts[longWarps];
  int lane = laneOfThread();
  awaitTurn();
  Test isKept = test.loaded();
  int64_t size = extent.live();
  Interval share = Marks::shareOf(size);
  int64_t end = min(share.end * warpLanes, size);
  uint32_t count = 0;
  for (int64_t first = share.begin; first < share.end; first += warpLanes) {
    int left = min(end - first * warpLanes, int64_t{warpLanes} * warpLanes);
    uint32_t word = markRound(elements + first * warpLanes, left, isKept);
    if (first + lane < share.end)
      marks.words[first + lane] = word;
    count += __popc(word);
  }
  count = __reduce_add_sync(allLanes, count);
  if (lane == 0)
    marks.warpCounts[gridThread() / warpLanes] = warpCounts[warpOfThread()] = count;
  __syncthreads();
  if (warpOfThread() != 0)
    return;
  count = __reduce_add_sync(allLanes, lane < longWarps ? warpCounts[lane] : 0);
  if (lane == 0)
    marks.blockCounts[blockIdx.x] = count;
}

/// Lists the bits of a word for each lane, and returns how many there are. Each lane takes its own
/// word if those are sparse; else the warp takes one after another, and its stores are neighbours.
__device__ int listRound(uint32_t word, int64_t position, int64_t rank,
                         const PointList::Writer &write) {
  using Scan = cub::WarpScan<int>;
  __shared__ Scan::TempStorage storage[longWarps];
  int lane = laneOfThread(), ahead, total;
  Scan(storage[warpOfThread()]).ExclusiveSum(__popc(word), ahead, total);
  uint32_t busyLanes = __ballot_sync(allLanes, word != 0);
  if (2 * __reduce_max_sync(allLanes, __popc(word)) <= __popc(busyLanes)) {
    for (; word != 0; word &= word - 1)
      write(rank + ahead++, position + lane * warpLanes + __ffs(word) - 1);
    return total;
  }
  for (; busyLanes != 0; busyLanes &= busyLanes - 1) {
    int owner = __ffs(busyLanes) - 1;
    uint32_t bits = __shfl_sync(allLanes, word, owner);
    int before = __shfl_sync(allLanes, ahead, owner) + countBelowLane(bits);
    if (bits >> lane & 1)
      write(rank + before, position + owner * warpLanes + lane);
  }
  return total;
}

/// Each warp works alone.
__global__ void __launch_bounds__(longThreads, 2)
    listKept(Marks marks, Extent extent, PointList list) {
  int lane = laneOfThread();
  awaitTurn();
  int64_t size = extent.live();
  Interval share = Marks::shareOf(size);
  if (share.size() == 0 && gridThread() >= warpLanes)
    return;
  auto load = [&](int64_t first) {
    return first + lane < share.end ? marks.words[first + lane] : 0;
  };
  uint32_t upcoming = load(share.begin);
  PointList::Writer write = list.writer();
  int64_t rank = lane < warpOfThread() ? marks.warpCounts[blockIdx.x * longWarps + lane] : 0;
  forEachLoaded<12>(marks.blockCounts, lane, blockIdx.x, warpLanes,
                    [&](int64_t, uint32_t count) { rank += count; });
  rank = warpSum(rank);
  for (int64_t first = share.begin; first < share.end; first += warpLanes) {
    uint32_t word = upcoming;
    upcoming = load(first + warpLanes);
    rank += listRound(word, first * warpLanes, rank, write);
  }
  if (lane == 0 && share.end * warpLanes >= size)
    *list.count = rank;
}

bool isShort(int64_t capacity, ElementType type) {
  return capacity <= mostShortBytes / byteWidth(type);
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  int64_t capacity = query.capacities[0];
  return isShort(capacity, query.readTypes[0]) ? 0 : scratchBytesOf<Marks>(capacity, chip);
}

template <typename Test>
void select(Test test, const Operands &operands, const Chip &chip, Recorder &recorder) {
  const auto *elements = operands.reads[0].as<typename Test::Element>();
  Extent size = operands.extents[0];
  PointList list(operands);
  if (isShort(size.capacity, operands.reads[0].type)) {
    auto blocks = static_cast<unsigned>(std::max<int64_t>(ceilDiv(size.capacity, shortThreads), 1));
    return recorder.launch(listFew<Test>, {blocks, shortThreads}, elements, size, test, list);
  }
  ScratchCarver carver(operands.scratch);
  Marks marks(carver, size.capacity, chip);
  recorder.launch(markKept<Test>, {marks.blocks, longThreads}, elements, size, test, marks);
  recorder.launch(listKept, {marks.blocks, longThreads}, marks, size, list);
}

void recordForMask(const Operands &operands, const Chip &chip, Recorder &recorder) {
  select(IsTrue{}, operands, chip, recorder);
}

void recordForNumbers(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withNumberType(operands.reads[0].type, [&]<typename T>(T) {
    select(Compares<T>{Relation::of(operands), operands.reads[1].as<T>()}, operands, chip,
           recorder);
  });
}

const Registered<LibraryKernel> forMask({"nonzero", scratchBytes, recordForMask});
const Registered<LibraryKernel> forNumbers({"nonzero_compare", scratchBytes, recordForNumbers});

} // namespace
} // namespace sluice::runtime::cuda
