// The rows are scanned as one sequence whose sum restarts at each row, and of which each block has
// an equal share. One kernel sums the unfinished row at the end of each share, and the next scans.
// Unlike with a look-back, the order of a float sum does not depend on timing.

#include "runtime/cuda/kernels/BlockSum.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/library/Summands.h"

#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = 256;
constexpr int items = 8;
constexpr int tileSize = threads * items;
constexpr int blocksPerMultiprocessor = 4;
/// For rows up to this long, each block sums what is ahead of its share, which saves a kernel.
constexpr int longestResummed = 8 * tileSize;

/// Some consecutive terms.
template <typename T>
struct Stretch {
  /// From the last start of a row on.
  T sum;
  int startsRow;
};

struct Join {
  template <typename T>
  __device__ Stretch<T> operator()(Stretch<T> first, Stretch<T> second) const {
    return second.startsRow ? second : Stretch<T>{first.sum + second.sum, first.startsRow};
  }
};

template <typename T>
__device__ T threadSum(const T *terms, int64_t begin, int64_t end) {
  T sum = 0;
  forEachLoaded<items>(terms, begin + threadIdx.x, end, threads,
                       [&](int64_t, T term) { sum += term; });
  return sum;
}

template <typename T>
__global__ void __launch_bounds__(threads)
    sumTails(const T *terms, Extent rows, Extent rowLength, T *tails) {
  awaitTurn();
  int64_t length = rowLength.live();
  Interval share = blockShare(rows.live() * length, tileSize);
  if (share.size() == 0)
    return;
  T tail =
      blockSum<threads>(threadSum(terms, max(share.begin, share.end / length * length), share.end));
  if (threadIdx.x == 0)
    tails[blockIdx.x] = tail;
}

/// This thread's part of the tails of the blocks ahead that end behind `rowStart`.
template <typename T>
__device__ T threadTails(const T *tails, int64_t size, int64_t rowStart) {
  T sum = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += threads)
    if (tiledShare(size, tileSize, gridDim.x, block).end > rowStart)
      sum += tails[block];
  return sum;
}

/// Turns a thread's terms into sums that go on from `ahead`. The first is at `position` in its row.
template <typename T>
__device__ Stretch<T> scanOwn(const T (&terms)[items], T (&sums)[items], T ahead, int64_t position,
                              int64_t length) {
  Stretch<T> stretch{ahead, 0};
#pragma unroll
  for (int i = 0; i < items; ++i) {
    stretch = Join()(stretch, {terms[i], position == 0});
    sums[i] = stretch.sum;
    position = position + 1 == length ? 0 : position + 1;
  }
  return stretch;
}

/// `tails` is null if no kernel has summed them.
template <typename T>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    scanShares(const T *terms, Extent rows, Extent rowLength, const T *tails, T *sums) {
  using Load = cub::BlockLoad<T, threads, items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<T, threads, items, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<Stretch<T>, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
  } transposed;
  __shared__ typename Scan::TempStorage scanStorage;
  awaitTurn();
  int64_t length = rowLength.live(), size = rows.live() * length;
  Interval share = blockShare(size, tileSize);
  if (share.size() == 0)
    return;
  int64_t rowStart = share.begin / length * length;
  Stretch<T> carry{blockSum<threads>(tails ? threadTails(tails, size, rowStart)
                                           : threadSum(terms, rowStart, share.begin)),
                   0};

  int64_t position = (share.begin + threadIdx.x * items) % length, stride = tileSize % length;
  for (int64_t tile = share.begin; tile < share.end; tile += tileSize) {
    int valid = min(share.end - tile, int64_t{tileSize});
    T own[items], scanned[items];
    Load(transposed.load).Load(terms + tile, own, valid, T{0});
    Stretch<T> ahead, wholeTile;
    Scan(scanStorage)
        .ExclusiveScan(scanOwn(own, scanned, T{0}, position, length), ahead, carry, Join(),
                       wholeTile);
    scanOwn(own, scanned, ahead.sum, position, length);
    __syncthreads();
    Store(transposed.store).Store(sums + tile, scanned, valid);
    __syncthreads();
    carry = Join()(carry, wholeTile);
    position += position + stride < length ? stride : stride - length;
  }
}

unsigned blocksOf(int64_t rows, int64_t length, const Chip &chip) {
  return blocksFor(rows * length, tileSize, chip, blocksPerMultiprocessor);
}

int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  int64_t rows = query.capacities[0], length = query.capacities[1];
  return length > longestResummed ? blocksOf(rows, length, chip) * byteWidth(query.readTypes[0])
                                  : 0;
}

void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  withSumType(operands.reads[0].type, [&]<typename T>(T) {
    const T *terms = operands.reads[0].as<T>();
    Extent rows = operands.extents[0], length = operands.extents[1];
    Geometry geometry{blocksOf(rows.capacity, length.capacity, chip), threads};
    T *tails = nullptr;
    if (length.capacity > longestResummed) {
      tails = static_cast<T *>(operands.scratch);
      recorder.launch(sumTails<T>, geometry, terms, rows, length, tails);
    }
    recorder.launch(scanShares<T>, geometry, terms, rows, length, tails,
                    operands.writes[0].as<T>());
  });
}

const Registered<LibraryKernel> kernel({"scan", scratchBytes, record});

} // namespace
} // namespace sluice::runtime::cuda
