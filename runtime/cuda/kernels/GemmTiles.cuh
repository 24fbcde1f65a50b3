#pragma once

#include "runtime/cuda/kernels/AsyncCopy.cuh"
#include "runtime/cuda/kernels/GemmJob.h"
#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/library/Pack.h"

namespace sluice::runtime::cuda {

inline constexpr int gemmThreads = 256;
/// The blocks that share a multiprocessor, if their shared memory fits.
inline constexpr int mostResidents = 2;
/// Keeps the rows of a tile of sums in different banks.
inline constexpr int sumPadding = 8;
/// Tensor cores swizzle by the address.
inline constexpr int tileAlignment = 1024;

struct Tiling {
  int rows;
  int columns;
  /// The terms that a block takes in one step.
  int depth;
  /// A split leaves each part at least this many terms, to pay for the partial products.
  int leastPart;
};

/// How the blocks share a product of the live sizes. If it has too few tiles for them, they split
/// the depth as well.
struct GemmCut {
  GemmShape shape;
  int64_t tilesDown;
  int64_t tilesAcross;
  int64_t parts;
  int64_t partDepth;

  static constexpr GemmCut of(const GemmShape &shape, Tiling tiling, int64_t blocks,
                              int64_t partialRoom) {
    GemmCut cut{shape, ceilDiv(shape.rows, tiling.rows), ceilDiv(shape.columns, tiling.columns), 1,
                shape.depth};
    if (cut.tiles() == 0 || 2 * cut.tiles() > blocks)
      return cut;
    int64_t wanted = std::min(std::min(blocks / cut.tiles(), shape.depth / tiling.leastPart),
                              partialRoom / cut.elements());
    if (wanted > 1) {
      cut.partDepth = ceilDiv(shape.depth, wanted * tiling.depth) * tiling.depth;
      cut.parts = ceilDiv(shape.depth, cut.partDepth);
    }
    return cut;
  }

  constexpr int64_t tiles() const { return shape.batch * tilesDown * tilesAcross; }
  constexpr int64_t elements() const { return shape.batch * shape.rows * shape.columns; }
};

/// What a tile needs of one factor. A line is a row of the left factor, or a column of the right.
template <typename T>
struct Strip {
  const T *first;
  /// From a line to the next if `isAlongDepth`, and else from a term to the next.
  int64_t stride;
  int lines;
  /// Whether the terms of a line are neighbours in memory.
  bool isAlongDepth;

  __device__ static Strip of(const T *matrix, bool isAlongDepth, int64_t allLines, int64_t depth,
                             Interval lines, int64_t firstTerm) {
    int64_t start =
        isAlongDepth ? lines.begin * depth + firstTerm : firstTerm * allLines + lines.begin;
    return {matrix + start, isAlongDepth ? depth : allLines, static_cast<int>(lines.size()),
            isAlongDepth};
  }
};

/// One part of the depth of one tile.
template <typename T>
struct GemmTask {
  Strip<T> left;
  Strip<T> right;
  int64_t depth;
  /// Of its first element, in the product or in the partial products.
  int64_t offset;

  __device__ static GemmTask of(const GemmJob &job, const GemmCut &cut, Tiling tiling,
                                int64_t index) {
    // Tiles go down a band before they go across, so those that run together share their factors.
    constexpr int64_t bandTiles = 16;
    const GemmShape &shape = cut.shape;
    int64_t matrixTiles = cut.tilesDown * cut.tilesAcross;
    int64_t copy = index / matrixTiles, tile = index % matrixTiles;
    int64_t part = copy / shape.batch, matrix = copy % shape.batch;
    int64_t bandTop = tile / (bandTiles * cut.tilesAcross) * bandTiles;
    int64_t inBand = tile - bandTop * cut.tilesAcross;
    int64_t bandHeight = min(bandTiles, cut.tilesDown - bandTop);

    auto piece = [](int64_t number, int64_t length, int64_t size) {
      return Interval{number * length, min((number + 1) * length, size)};
    };
    Interval rows = piece(bandTop + inBand % bandHeight, tiling.rows, shape.rows);
    Interval columns = piece(inBand / bandHeight, tiling.columns, shape.columns);
    Interval terms = piece(part, cut.partDepth, shape.depth);
    const T *left = static_cast<const T *>(job.left), *right = static_cast<const T *>(job.right);
    return {Strip<T>::of(left + matrix * shape.left.stride(shape.rows, shape.depth),
                         !shape.left.isTransposed(), shape.rows, shape.depth, rows, terms.begin),
            Strip<T>::of(right + matrix * shape.right.stride(shape.depth, shape.columns),
                         shape.right.isTransposed(), shape.columns, shape.depth, columns,
                         terms.begin),
            terms.size(), (copy * shape.rows + rows.begin) * shape.columns + columns.begin};
  }
};

template <int tileColumns, typename Sum, typename Target>
__device__ void storeSums(const Sum *sums, int rows, int columns, Target *target, int64_t stride) {
  constexpr int length = vectorBytes / sizeof(Sum), lanes = tileColumns / length;
  using Stored = Pack<Target, length>;
  int column = threadIdx.x % lanes * length;
  bool isAligned =
      stride % length == 0 && reinterpret_cast<uintptr_t>(target) % sizeof(Stored) == 0;
  if (column >= columns)
    return;
#pragma unroll 4
  for (int row = threadIdx.x / lanes; row < rows; row += gemmThreads / lanes) {
    Stored pack = Pack<Sum, length>::load(sums + row * (tileColumns + sumPadding) + column)
                      .template as<Target>();
    Target *first = target + row * stride + column;
    if (isAligned)
      pack.store(first);
    else
      for (int i = 0; i < length; ++i)
        if (column + i < columns)
          first[i] = pack[i];
  }
}

/// `Tile::multiply` leaves a task's sums at the start of shared memory.
template <typename Tile>
__global__ void __launch_bounds__(gemmThreads, mostResidents)
    multiplyTiles(GemmJob job, int64_t blocks, bool widens) {
  using T = Tile::Element;
  using Sum = Widened<T>;
  extern __shared__ std::byte room[];
  __shared__ GemmCut cut;
  __shared__ GemmTask<T> task;
  std::byte *shared = room + -sharedAddress(room) % tileAlignment;
  // The next kernel must not start early: it would sit where another stream's blocks could work.
  awaitPredecessor();
  if (threadIdx.x == 0)
    cut = GemmCut::of(GemmShape::of(job.extents), Tile::tiling, blocks,
                      job.partialBytes / sizeof(Sum));
  __syncthreads();
  for (int64_t index = blockIdx.x; index < cut.tiles() * cut.parts; index += gridDim.x) {
    if (threadIdx.x == 0)
      task = GemmTask<T>::of(job, cut, Tile::tiling, index);
    __syncthreads();
    Tile::multiply(task, shared);
    __syncthreads();
    auto storeAs = [&]<typename Target>(Target, void *array) {
      storeSums<Tile::tiling.columns>(reinterpret_cast<const Sum *>(shared), task.left.lines,
                                      task.right.lines, static_cast<Target *>(array) + task.offset,
                                      cut.shape.columns);
    };
    if (!isNarrowFloat<T> || widens || cut.parts > 1)
      storeAs(Sum{}, cut.parts > 1 ? job.partials : job.product);
    else
      storeAs(T{}, job.product);
    __syncthreads();
  }
}

/// In their order, so that the bits repeat.
template <typename Product>
__global__ void addPartials(GemmJob job, Tiling tiling, int64_t blocks) {
  using Sum = Widened<Product>;
  awaitTurn();
  GemmCut cut =
      GemmCut::of(GemmShape::of(job.extents), tiling, blocks, job.partialBytes / sizeof(Sum));
  if (cut.parts == 1)
    return;
  const auto *partials = static_cast<const Sum *>(job.partials);
  int64_t elements = cut.elements();
  for (int64_t element = gridThread(); element < elements; element += gridThreads()) {
    Sum sum = 0;
    forEachLoaded<8>(partials, element, cut.parts * elements, static_cast<int>(elements),
                     [&](int64_t, Sum partial) { sum += partial; });
    static_cast<Product *>(job.product)[element] = Product(sum);
  }
}

template <typename Tile>
void recordTiles(const GemmJob &job, bool widens, const Chip &chip, Recorder &recorder) {
  using T = Tile::Element;
  constexpr Tiling tiling = Tile::tiling;
  constexpr size_t sumBytes = sizeof(Widened<T>) * tiling.rows * (tiling.columns + sumPadding);
  unsigned sharedBytes = std::max(sumBytes, Tile::stageBytes(chip)) + tileAlignment;
  int residents = std::clamp<int>(chip.maxSharedBytes / sharedBytes, 1, mostResidents);
  int64_t blocks = int64_t{chip.multiprocessors} * residents;
  GemmShape most = job.atCapacity();
  int64_t mostTiles =
      most.batch * ceilDiv(most.rows, tiling.rows) * ceilDiv(most.columns, tiling.columns);
  int64_t mostParts = std::clamp<int64_t>(most.depth / tiling.leastPart, 1, blocks);
  unsigned grid = blocksFor(mostTiles * mostParts, 1, chip, residents);
  recorder.launch(multiplyTiles<Tile>, {grid, gemmThreads, sharedBytes}, job, blocks, widens);
  if (mostParts == 1)
    return;
  int64_t mostElements = most.batch * most.rows * most.columns;
  recorder.launch(widens ? addPartials<Widened<T>> : addPartials<T>,
                  {blocksFor(mostElements, gemmThreads, chip, 4), gemmThreads}, job, tiling,
                  blocks);
}

} // namespace sluice::runtime::cuda
