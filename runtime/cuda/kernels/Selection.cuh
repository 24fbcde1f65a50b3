#pragma once

#include "runtime/cuda/kernels/BlockSum.cuh"
#include "runtime/library/ScratchCarver.h"

#include <cub/block/block_scan.cuh>

namespace sluice::runtime::cuda {

/// Ranks the set flags of a sequence, and its scratch. Flags come in chunks, one for a thread:
///
///     struct Flags {
///       static constexpr int perChunk;              // At most 32.
///       int64_t chunks() const;
///       uint32_t operator()(int64_t chunk) const;   // The first flag is bit 0.
///     };
///
/// One kernel counts each block's share, and the next adds up the counts ahead of its own. Unlike
/// a look-back this needs no cleared scratch, and flags are cheap to read twice. For a few tiles
/// the first kernel is left out, and each block counts all that is ahead of it.
class Selection {
public:
  static constexpr int threads = 256;
  using RankScan = cub::BlockScan<int, threads, cub::BLOCK_SCAN_WARP_SCANS>;

  /// Counting `recountedTiles` should take about as long as another kernel.
  Selection(ScratchCarver &carver, int64_t chunkCapacity, const Chip &chip,
            int blocksPerMultiprocessor, int recountedTiles = 8)
      : blocks(blocksFor(chunkCapacity, threads, chip, blocksPerMultiprocessor)),
        isCounted(chunkCapacity > recountedTiles * threads),
        shareCounts(carver.take<int64_t>(isCounted ? blocks : 0)) {}

  /// Of both kernels.
  Geometry geometry() const { return {blocks, threads}; }

  template <typename Flags>
  __device__ static Interval shareOf(const Flags &flags) {
    return blockShare(flags.chunks(), threads);
  }

  template <typename Flags>
  __device__ void countShare(const Flags &flags) const {
    Interval share = shareOf(flags);
    if (share.size() == 0)
      return;
    int64_t count = blockSum<threads>(threadCount(flags, share));
    if (threadIdx.x == 0)
      shareCounts[blockIdx.x] = count;
  }

  /// How many flags are set ahead of this block's share, which must not be empty.
  template <typename Flags>
  __device__ int64_t countAhead(const Flags &flags, Interval share) const {
    if (blockIdx.x == 0)
      return 0;
    if (!isCounted)
      return blockSum<threads>(threadCount(flags, {0, share.begin}));
    int64_t count = 0;
    forEachLoaded<4>(shareCounts, threadIdx.x, blockIdx.x, threads,
                     [&](int64_t, int64_t shareCount) { count += shareCount; });
    return blockSum<threads>(count);
  }

  /// Calls `emit(rank, position)` for each set flag, with neighbouring ranks in neighbouring
  /// threads, and writes how many there are.
  template <typename Flags, typename Emit>
  __device__ void select(const Flags &flags, Emit emit, int64_t *count) const {
    __shared__ RankScan::TempStorage scanStorage;
    __shared__ uint16_t places[threads * Flags::perChunk];

    Interval share = shareOf(flags);
    auto load = [&](int64_t chunk) { return chunk < share.end ? flags(chunk) : 0; };
    uint32_t upcoming = load(share.begin + threadIdx.x);
    int64_t rank = share.size() > 0 ? countAhead(flags, share) : 0;
    for (int64_t tile = share.begin; tile < share.end; tile += threads) {
      uint32_t bits = upcoming;
      upcoming = load(tile + threads + threadIdx.x);
      int slot;
      int kept;
      RankScan(scanStorage).ExclusiveSum(__popc(bits), slot, kept);
      for (; bits != 0; bits &= bits - 1)
        places[slot++] = threadIdx.x * Flags::perChunk + __ffs(bits) - 1;
      __syncthreads();

#pragma unroll 2
      for (int i = threadIdx.x; i < kept; i += threads)
        emit(rank + i, tile * Flags::perChunk + places[i]);
      rank += kept;
      __syncthreads();
    }
    if (threadIdx.x == 0 && isLastShare(share, flags.chunks()))
      *count = rank;
  }

private:
  template <typename Flags>
  __device__ static int64_t threadCount(const Flags &flags, Interval chunks) {
    int64_t count = 0;
#pragma unroll 4
    for (int64_t chunk = chunks.begin + threadIdx.x; chunk < chunks.end; chunk += threads)
      count += __popc(flags(chunk));
    return count;
  }

  unsigned blocks;
  bool isCounted;
  int64_t *shareCounts;
};

/// Flags the last key of each run of equal ones.
template <typename Key, int keysPerChunk>
struct RunEnds {
  static constexpr int perChunk = keysPerChunk;

  const Key *keys;
  int64_t size;

  __device__ int64_t chunks() const { return ceilDiv(size, perChunk); }

  __device__ uint32_t operator()(int64_t chunk) const {
    const Key *own = keys + chunk * perChunk;
    int left = min(size - chunk * perChunk, int64_t{perChunk + 1});
    Key window[perChunk + 1];
#pragma unroll
    for (int i = 0; i <= perChunk; ++i)
      window[i] = i < left ? own[i] : 0;
    uint32_t ends = 0;
#pragma unroll
    for (int i = 0; i < perChunk; ++i)
      ends |= uint32_t{i + 1 == left || window[i] != window[i + 1]} << i;
    return ends;
  }
};

} // namespace sluice::runtime::cuda
