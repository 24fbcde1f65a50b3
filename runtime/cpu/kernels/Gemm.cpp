#include "runtime/library/Gemm.h"

#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/RowPacks.h"
#include "runtime/cpu/kernels/Vectors.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cpu {
namespace {

/// A patch of the product stays in registers: this many rows of two vectors.
constexpr int64_t patchRows = 6;
/// A tile of the product, and its rows of the left factor, stay in the second cache. They lie on
/// the stack, and take under 250 KiB of it.
constexpr int64_t tileRows = 16 * patchRows;
constexpr int64_t tileRowBytes = 1024;
/// The terms that are summed at a time. A panel of the right factor stays in the first cache.
constexpr int64_t tileDepth = 128;

template <typename Sum>
constexpr int64_t tileColumns = tileRowBytes / sizeof(Sum);

Interval tileAt(int64_t index, int64_t edge, int64_t size) {
  return {index * edge, std::min((index + 1) * edge, size)};
}

template <typename T>
struct Matrix {
  const T *elements;
  int64_t rowStep;
  int64_t columnStep;

  static Matrix of(const T *batch, int64_t index, FactorLayout layout, int64_t rows,
                   int64_t columns) {
    const T *first = batch + index * layout.stride(rows, columns);
    return layout.isTransposed() ? Matrix{first, 1, rows} : Matrix{first, columns, 1};
  }

  /// Copies a block into rows of `width`, and widens it.
  void pack(Interval down, Interval across, Widened<T> *block, int64_t width) const {
    const T *first = elements + down.begin * rowStep + across.begin * columnStep;
    vectorized([=, *this] {
      if (columnStep == 1)
        for (int64_t row = 0; row < down.size(); ++row)
          forEachPack({0, across.size()}, [&]<int length>(int64_t column, PackLength<length>) {
            auto pack = Pack<T, length>::load(first + row * rowStep + column);
            pack.template as<Widened<T>>().store(block + row * width + column);
          });
      else
        for (int64_t column = 0; column < across.size(); ++column)
          for (int64_t row = 0; row < down.size(); ++row)
            block[row * width + column] = first[column * columnStep + row];
    });
  }
};

/// GCC 12 drops the attributes from such an alias inside a generic lambda.
template <typename T, int bytes>
struct VectorOf {
  using Type [[gnu::vector_size(bytes), gnu::may_alias]] = T;
};

/// Adds the product of some packed rows and a panel, which is two vectors wide, to their sums.
template <typename Sum>
void addProducts(const Sum *left, int64_t rows, const Sum *panel, int64_t depth, Sum *sums) {
  withWidestVectors([=](auto bytes) {
    using Vector = typename VectorOf<Sum, bytes.value>::Type;
    const auto *right = reinterpret_cast<const Vector *>(panel);
    for (int64_t first = 0; first < rows; first += patchRows) {
      Vector patch[patchRows][2] = {};
      for (int64_t term = 0; term < depth; ++term)
        for (int64_t row = 0; row < patchRows; ++row)
          for (int64_t half = 0; half < 2; ++half)
            patch[row][half] += left[(first + row) * tileDepth + term] * right[2 * term + half];
      for (int64_t row = 0; row < patchRows; ++row)
        for (int64_t half = 0; half < 2; ++half)
          reinterpret_cast<Vector *>(sums + (first + row) * tileColumns<Sum>)[half] +=
              patch[row][half];
    }
  });
}

template <typename T, typename Product>
void multiplyTile(Matrix<T> left, Matrix<T> right, const GemmShape &shape, Interval down,
                  Interval across, Product *product) {
  using Sum = Widened<T>;
  constexpr int64_t widestPanel = 128 / sizeof(Sum);
  alignas(64) Sum rows[tileRows * tileDepth], panel[tileDepth * widestPanel];
  alignas(64) Sum sums[tileRows * tileColumns<Sum>];
  int64_t panelWidth = 0;
  withWidestVectors([&](auto bytes) { panelWidth = 2 * bytes / sizeof(Sum); });

  // Patches at the edges are whole, and their spare parts compute with zeros.
  int64_t height = ceilDiv(down.size(), patchRows) * patchRows;
  int64_t panels = ceilDiv(across.size(), panelWidth);
  for (int64_t row = 0; row < height; ++row)
    std::fill_n(sums + row * tileColumns<Sum>, panels * panelWidth, 0);
  std::fill(rows + down.size() * tileDepth, rows + height * tileDepth, 0);

  for (int64_t step = 0; step < ceilDiv(shape.depth, tileDepth); ++step) {
    Interval terms = tileAt(step, tileDepth, shape.depth);
    left.pack(down, terms, rows, tileDepth);
    for (int64_t first = across.begin; first < across.end; first += panelWidth) {
      Interval columns{first, std::min(first + panelWidth, across.end)};
      if (columns.size() < panelWidth)
        std::fill_n(panel, terms.size() * panelWidth, 0);
      right.pack(terms, columns, panel, panelWidth);
      addProducts(rows, height, panel, terms.size(), sums + (first - across.begin));
    }
  }
  for (int64_t row = 0; row < down.size(); ++row)
    std::transform(sums + row * tileColumns<Sum>, sums + row * tileColumns<Sum> + across.size(),
                   product + (down.begin + row) * shape.columns + across.begin,
                   [](Sum sum) { return static_cast<Product>(sum); });
}

/// Each element is summed in one order, so the bits depend on neither the tiles nor the threads.
template <typename T, typename Product>
void multiply(const Operands &operands, Workers &workers) {
  GemmShape shape = GemmShape::of(operands.extents);
  int64_t height = tileRows, width = tileColumns<Widened<T>>;
  auto tileCount = [&] {
    return shape.batch * ceilDiv(shape.rows, height) * ceilDiv(shape.columns, width);
  };
  // Smaller tiles copy more, but give each core a fair share.
  while (workers.concurrency() > 1 && tileCount() < 2 * workers.concurrency() &&
         height > 4 * patchRows)
    (width > height ? width : height) /= 2;

  int64_t tilesDown = ceilDiv(shape.rows, height), tilesAcross = ceilDiv(shape.columns, width);
  int64_t tileCost =
      std::min(height, shape.rows) * std::min(width, shape.columns) * (shape.depth / 16 + 1);
  Split(workers, tileCount(), tileCost).forEach([&](int64_t, Interval tiles) {
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      int64_t matrix = tile / tilesAcross / tilesDown;
      multiplyTile(
          Matrix<T>::of(operands.reads[0].as<T>(), matrix, shape.left, shape.rows, shape.depth),
          Matrix<T>::of(operands.reads[1].as<T>(), matrix, shape.right, shape.depth, shape.columns),
          shape, tileAt(tile / tilesAcross % tilesDown, height, shape.rows),
          tileAt(tile % tilesAcross, width, shape.columns),
          operands.writes[0].as<Product>() + matrix * shape.rows * shape.columns);
    }
  });
}

void run(const Operands &operands, Workers &workers) {
  withAnyFloatType(operands.reads[0].type,
                   [&]<typename T>(T) { multiply<T, T>(operands, workers); });
}

void runWidening(const Operands &operands, Workers &workers) {
  withNarrowFloatType(operands.reads[0].type,
                      [&]<typename T>(T) { multiply<T, float>(operands, workers); });
}

const Registered<LibraryKernel> kernel({"gemm", noScratch, run});
const Registered<LibraryKernel> widening({"gemm_widening", noScratch, runWidening});

} // namespace
} // namespace sluice::runtime::cpu
