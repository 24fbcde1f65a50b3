#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/kernels/Selection.cuh"

namespace sluice::runtime::cuda {
namespace {

/// Up to this capacity, counting all that is ahead of a block takes less time than another kernel.
constexpr int64_t longestShortMask = 1 << 17;
constexpr int shortMaskThreads = 1024;

/// The top bit of each byte says whether that is not 0.
__device__ uint32_t flagBytes(uint32_t word) {
  return (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
}

/// This thread's part of the number of true elements. No branch stands between its loads, so they
/// are in flight together.
template <int threads, typename Index>
__device__ Index countPart(const uint8_t *mask, Index size) {
  constexpr int batch = 4;
  Index thread = threadIdx.x;
  Index head = min(static_cast<Index>(-reinterpret_cast<uintptr_t>(mask) % vectorBytes), size);
  Index vectors = (size - head) / vectorBytes;
  Index edge = thread < head ? thread : thread + vectors * vectorBytes;
  uint8_t element = edge < size ? mask[edge] : 0;
  const auto *aligned = reinterpret_cast<const uint4 *>(mask + head);
  Index count = 0;
#pragma unroll 1
  for (Index first = thread; first < vectors; first += batch * threads) {
    uint4 loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      loaded[i] = first + i * threads < vectors ? aligned[first + i * threads] : uint4{};
#pragma unroll
    for (uint4 words : loaded)
      count += __popc(flagBytes(words.x) | flagBytes(words.y) >> 1 | flagBytes(words.z) >> 2 |
                      flagBytes(words.w) >> 3);
  }
  return count + (element != 0);
}

/// A thread for each element, one round of loads and one barrier: latency is all that counts here.
__global__ void __launch_bounds__(shortMaskThreads)
    listShortMask(const uint8_t *mask, Extent extent, int64_t *positions, int64_t *count) {
  __shared__ int2 warpCounts[shortMaskThreads / warpLanes];
  int first = blockIdx.x * shortMaskThreads, position = first + threadIdx.x;
  int warp = threadIdx.x / warpLanes, lane = threadIdx.x % warpLanes;
  awaitTurn();
  int size = extent.live();
  if (first >= max(size, 1))
    return;
  uint8_t element = position < size ? mask[position] : 0;
  int ahead = __reduce_add_sync(allLanes, countPart<shortMaskThreads>(mask, first));
  uint32_t kept = __ballot_sync(allLanes, element != 0);
  if (lane == 0)
    warpCounts[warp] = {ahead, __popc(kept)};
  __syncthreads();
  int2 counts = warpCounts[lane];
  int rank = __reduce_add_sync(allLanes, counts.x + (lane < warp ? counts.y : 0)) +
             __popc(kept & ((1U << lane) - 1));
  if (element != 0)
    positions[rank] = position;
  if (position == max(size - 1, 0))
    *count = rank + (element != 0);
}

/// Chunks are aligned vectors, so the first may start before the mask does.
class MaskFlags {
public:
  static constexpr int perChunk = vectorBytes;

  __device__ MaskFlags(const uint8_t *mask, int64_t size)
      : mask(mask), size(size), skew(reinterpret_cast<uintptr_t>(mask) % perChunk) {}

  __device__ int64_t chunks() const { return ceilDiv(skew + size, perChunk); }
  __device__ int64_t indexOf(int64_t position) const { return position - skew; }

  __device__ uint32_t operator()(int64_t chunk) const {
    int64_t first = indexOf(chunk * perChunk);
    if (first >= 0 && first + perChunk <= size)
      return nonzeroBytes(*reinterpret_cast<const uint4 *>(mask + first));
    return edgeChunk(mask + first, max(-first, int64_t{0}), min(size - first, int64_t{perChunk}));
  }

  __device__ int64_t threadCount(Interval chunks) const {
    int64_t begin = max(indexOf(chunks.begin * perChunk), int64_t{0});
    int64_t end = min(indexOf(chunks.end * perChunk), size);
    return countPart<Selection::threads>(mask + begin, end - begin);
  }

private:
  /// Out of line, since at most two threads come here.
  __device__ __noinline__ static uint32_t edgeChunk(const uint8_t *chunk, int begin, int end) {
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < perChunk; ++i) {
      uint8_t element = i >= begin && i < end ? chunk[i] : 0;
      bits |= uint32_t{element != 0} << i;
    }
    return bits;
  }

  /// The product moves the flag of byte i to bit 28 + i.
  __device__ static uint32_t nonzeroBytes(uint32_t word) {
    return flagBytes(word) * 0x00204081 >> 28;
  }

  __device__ static uint32_t nonzeroBytes(uint4 words) {
    return nonzeroBytes(words.x) | nonzeroBytes(words.y) << 4 | nonzeroBytes(words.z) << 8 |
           nonzeroBytes(words.w) << 12;
  }

  const uint8_t *mask;
  int64_t size;
  int skew;
};

__global__ void __launch_bounds__(Selection::threads)
    countTrue(const uint8_t *mask, Extent size, Selection selection) {
  awaitTurn();
  selection.countShare(MaskFlags(mask, size.live()));
}

__global__ void __launch_bounds__(Selection::threads)
    listTrue(const uint8_t *mask, Extent size, Selection selection, int64_t *positions,
             int64_t *count) {
  awaitTurn();
  MaskFlags flags(mask, size.live());
  selection.select(
      flags, [&](int64_t rank, int64_t position) { positions[rank] = flags.indexOf(position); },
      count);
}

struct Scratch {
  Selection selection;

  Scratch(ScratchCarver &carver, int64_t capacity, const Chip &chip)
      : selection(carver, ceilDiv(capacity, MaskFlags::perChunk), chip, 4) {}
};

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  return scratchBytesOf<Scratch>(query.capacities[0], chip);
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  const auto *mask = operands.reads[0].as<uint8_t>();
  Extent size = operands.extents[0];
  auto *positions = operands.writes[0].as<int64_t>(), *count = operands.writes[1].as<int64_t>();
  if (size.capacity <= longestShortMask) {
    auto blocks =
        static_cast<unsigned>(std::max<int64_t>(ceilDiv(size.capacity, shortMaskThreads), 1));
    return recorder.launch(listShortMask, {blocks, shortMaskThreads}, mask, size, positions, count);
  }
  ScratchCarver carver(operands.scratch);
  auto [selection] = Scratch(carver, size.capacity, chip);
  recorder.launch(countTrue, selection.geometry(), mask, size, selection);
  recorder.launch(listTrue, selection.geometry(), mask, size, selection, positions, count);
}

const Registered<LibraryKernel> kernel({"nonzero", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
