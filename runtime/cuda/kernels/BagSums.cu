// Shares are equal in entries and bags together, so that no run of empty bags holds a block up.
// Whatever the offsets hold, all stays in bounds.

#include "runtime/cuda/kernels/BagEntries.cuh"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cuda {
namespace {

using namespace segment_sums;

/// Reads offsets of either width. It takes a negative one of 32 bits for a large one, which is just
/// as bad, so that nothing waits for the load.
struct Offsets {
  Array array;

  __device__ int64_t operator[](int64_t bag) const {
    return array.type == ElementType::I64 ? static_cast<const int64_t *>(array.data)[bag]
                                          : static_cast<const uint32_t *>(array.data)[bag];
  }
};

struct Share {
  /// Those that end in it.
  Interval bags;
  Interval entries;
  /// The bag that it leaves unfinished, or `noSegment`.
  int64_t open;
};

/// Finds both ends at once. Each round, a thread tries one bag for each.
__device__ Share findShare(Offsets offsets, ProductShape<int64_t> shape, Interval work) {
  int64_t marks[2] = {work.begin, work.end}, bags[2] = {};
  auto isDoneAt = [&](int64_t bag, int64_t mark) {
    return mark > 0 && bag < shape.rows && offsets[bag + 1] <= mark - bag;
  };
  for (int64_t span = shape.rows; span > 0;) {
    int64_t step = span / threads + 1;
    bool areDone[2];
    for (int side : {0, 1})
      areDone[side] = isDoneAt(bags[side] + (threadIdx.x + 1) * step - 1, marks[side]);
    for (int side : {0, 1})
      bags[side] += step * __syncthreads_count(areDone[side]);
    span = step - 1;
  }

  int64_t starts[2], entries[2];
  for (int side : {0, 1}) {
    starts[side] = std::clamp(offsets[bags[side]], int64_t{0}, shape.entries);
    entries[side] = bags[side] == shape.rows
                        ? starts[side]
                        : std::clamp(marks[side] - bags[side], starts[side], shape.entries);
  }
  bool staysOpen = entries[1] > starts[1] && work.end < shape.rows + shape.entries;
  return {{bags[0], bags[1]}, {entries[0], entries[1]}, staysOpen ? bags[1] : noSegment};
}

/// Walks the bags of a share, a thread for each.
class BagEnds {
public:
  __device__ BagEnds(Offsets offsets, Interval bags)
      : offsets(offsets), first(bags.begin), count(bags.size()) {
    look();
  }

  __device__ int firstOpen() const { return done; }

  /// Marks the last entry of each bag that ends in the tile.
  __device__ void mark(Interval tile, int *ends) {
    for (int ended = threads; ended == threads;) {
      bool isDone = own.end <= tile.end;
      // Only bad offsets give an entry two marks.
      if (isDone && own.end > max(own.begin, tile.begin))
        atomicMax(&ends[own.end - 1 - tile.begin], done + threadIdx.x);
      ended = __syncthreads_count(isDone);
      done += ended;
      look();
    }
  }

private:
  __device__ void look() {
    int bag = done + threadIdx.x;
    own = bag < count ? Interval{offsets[first + bag], offsets[first + bag + 1]}
                      : Interval{0, INT64_MAX};
  }

  Offsets offsets;
  int64_t first;
  int count;
  int done = 0;
  Interval own;
};

__device__ ProductShape<int64_t> liveShape(const BagSums &job) {
  return {job.shape.rows.live(), job.shape.columns.live(), job.shape.entries.live(),
          job.shape.width.live()};
}

template <typename Terms>
__global__ void __launch_bounds__(threads, Terms::residentBlocks)
    sumBags(const __grid_constant__ BagSums job,
            const __grid_constant__ Carries<typename Terms::Sum> carries, Checks checks) {
  __shared__ typename BlockSums<Terms>::Storage storage;
  awaitTurn();
  ProductShape<int64_t> shape = liveShape(job);
  Interval work = carries.own(shape.rows + shape.entries);
  if (work.size() == 0)
    return carries.leaveOpen(noSegment);
  Share share = findShare({job.offsets}, shape, work);
  carries.leaveOpen(share.open);
  auto *result = static_cast<typename Terms::Element *>(job.result);

  for (int64_t slab = blockIdx.y; BlockSums<Terms>::hasSlab(slab, shape.width); slab += gridDim.y) {
    BagEnds bags({job.offsets}, share.bags);
    for (int entry = threadIdx.x; entry < tileSize; entry += threads)
      storage.ends[entry] = noSegment;
    __syncthreads();
    BlockSums<Terms> sums(storage, carries, result + share.bags.begin * shape.width, shape.width,
                          slab);
    BagEntries<Terms> entries(job, shape, checks, share.entries.end);
    for (int64_t first = share.entries.begin; first < share.entries.end; first += tileSize) {
      Interval tile{first, min(first + tileSize, share.entries.end)};
      entries.loadPicks(first);
      entries.findTerms(first);
      entries.stage(storage.terms);
      int firstBag = bags.firstOpen();
      bags.mark(tile, storage.ends);
      sums.addTile(tile.size(), firstBag);
    }
    sums.finish();
  }
}

/// Each lane names a bag, and its warp clears those that are empty.
template <typename T>
__device__ void clearEmptyBags(int64_t bag, bool isEmpty, int64_t width, T *result) {
  unsigned empty = __ballot_sync(allLanes, isEmpty);
  if (empty == 0)
    return;
  int lanes = lanesToCover(width);
  int lane = threadIdx.x % warpLanes;
  for (int owner = lane / lanes; owner < warpLanes; owner += warpLanes / lanes)
    if (empty >> owner & 1)
      for (int64_t column = lane % lanes; column < width; column += lanes)
        result[(bag - lane + owner) * width + column] = T{};
}

/// The first blocks of the grid's x add the carries, and the others do all that goes by bags.
template <typename T, typename Offset>
__global__ void __launch_bounds__(threads)
    finishBags(BagSums job, Carries<Widened<T>> carries, Checks checks, unsigned addingBlocks) {
  awaitTurn();
  ProductShape<int64_t> shape = liveShape(job);
  auto *result = static_cast<T *>(job.result);
  if (blockIdx.x < addingBlocks)
    return carries.addTo(result, shape.width);

  const Offset *offsets = static_cast<const Offset *>(job.offsets.data);
  int64_t block = (blockIdx.x - addingBlocks) * gridDim.y + blockIdx.y;
  int64_t step = int64_t{threads} * (gridDim.x - addingBlocks) * gridDim.y;
  int lane = threadIdx.x % warpLanes;
  constexpr int batch = 4;
  for (int64_t first = block * threads + threadIdx.x; first - lane <= shape.rows;
       first += batch * step) {
    Interval bags[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      bags[i] = {offsets[min(first + i * step, shape.rows)],
                 offsets[min(first + i * step + 1, shape.rows)]};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      int64_t bag = first + i * step;
      if (bag == 0)
        checks.checkOffset(offsets, 0, shape.rows, shape.entries);
      if (bag < shape.rows)
        checks.checkRow(offsets, bag, bags[i], shape);
      clearEmptyBags(bag, bag < shape.rows && bags[i].begin == bags[i].end, shape.width, result);
    }
  }
}

template <typename T>
Carries<Widened<T>> carve(ScratchCarver &carver, ProductShape<int64_t> capacities,
                          const Chip &chip) {
  return {carver, capacities.rows + capacities.entries, capacities.width, chip};
}

} // namespace

int64_t BagSums::scratchBytes(ElementType type, ProductShape<int64_t> capacities,
                              const Chip &chip) {
  ScratchCarver carver;
  withAnyFloatType(type, [&]<typename T>(T) { carve<T>(carver, capacities, chip); });
  return carver.bytes();
}

void BagSums::record(const Operands &operands, const Chip &chip, Recorder &recorder) const {
  withAnyFloatType(rows.type, [&]<typename T>(T) {
    ScratchCarver carver(operands.scratch);
    auto carries = carve<T>(
        carver,
        {shape.rows.capacity, shape.columns.capacity, shape.entries.capacity, shape.width.capacity},
        chip);
    withTerms(shape.width, rows.as<T>(), static_cast<T *>(result), [&]<typename Terms>(Terms) {
      recorder.launch(sumBags<Terms>, carries.summingGeometry(), *this, carries, Checks(operands));
    });

    Geometry finishing = carries.addingGeometry(shape.width.capacity, chip);
    unsigned addingBlocks = finishing.grid.x;
    unsigned overBags = blocksFor(shape.rows.capacity + 1, threads, chip, blocksPerMultiprocessor);
    finishing.grid.x += std::max(overBags / finishing.grid.y, 1U);
    withIdType(offsets.type, [&]<typename Offset>(Offset) {
      recorder.launch(finishBags<T, Offset>, finishing, *this, carries, Checks(operands),
                      addingBlocks);
    });
  });
}

} // namespace sluice::runtime::cuda
