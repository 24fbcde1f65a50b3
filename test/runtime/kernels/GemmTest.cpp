#include "runtime/library/Gemm.h"

#include "test/runtime/kernels/KernelTest.h"

namespace sluice::runtime::test {
namespace {

class Gemm : public KernelTest {
protected:
  template <typename T, typename Product = T>
  void check(const GemmShape &shape) {
    auto [batch, rows, columns, depth, leftLayout, rightLayout] = shape;
    SCOPED_TRACE(testing::Message() << batch << " of " << rows << "x" << depth << "x" << columns
                                    << ", layouts " << leftLayout.flags << rightLayout.flags);
    Call call = newCall();
    int64_t mostBatch = call.widthExtent(batch), mostRows = call.widthExtent(rows);
    int64_t mostColumns = call.widthExtent(columns), mostDepth = call.widthExtent(depth);
    call.optionExtent(leftLayout.flags);
    call.optionExtent(rightLayout.flags);

    auto sizeOf = [](FactorLayout layout, int64_t matrices, int64_t each) {
      return (layout.flags & FactorLayout::shared) != 0 ? each : matrices * each;
    };
    std::vector left = smallIntegers<T>(sizeOf(leftLayout, batch, rows * depth));
    std::vector right = smallIntegers<T>(sizeOf(rightLayout, batch, depth * columns));
    call.read(left, sizeOf(leftLayout, mostBatch, mostRows * mostDepth));
    call.read(right, sizeOf(rightLayout, mostBatch, mostDepth * mostColumns));
    call.write<Product>(mostBatch * mostRows * mostColumns);
    call.run(std::is_same_v<T, Product> ? "gemm" : "gemm_widening");

    std::vector product = call.written<Product>(0, batch * rows * columns);
    for (int64_t i = 0; i < batch * rows * columns; ++i) {
      int64_t matrix = i / columns / rows, row = i / columns % rows, column = i % columns;
      const T *a = left.data() + matrix * leftLayout.stride(rows, depth);
      const T *b = right.data() + matrix * rightLayout.stride(depth, columns);
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += a[leftLayout.isTransposed() ? k * rows + row : row * depth + k] *
               b[rightLayout.isTransposed() ? column * depth + k : k * columns + column];
      ASSERT_EQ(+product[i], +static_cast<Product>(sum)) << "at " << i;
    }
  }
};

TEST_P(Gemm, EveryLayout) {
  for (int64_t left = 0; left < 4; ++left)
    for (int64_t right = 0; right < 4; ++right)
      for (int64_t batch : {1, 3}) {
        check<float>({batch, 5, 7, 9, {left}, {right}});
        check<Half>({batch, 5, 7, 9, {left}, {right}});
      }
}

TEST_P(Gemm, EmptyAndTileEdges) {
  for (int64_t size : {0, 1, 63, 96, 97, 128, 129, 260}) {
    check<float>({1, size, 70, 66, {}, {}});
    check<float>({2, 66, size, 70, {FactorLayout::transposed}, {}});
    check<double>({1, 70, 66, size, {}, {FactorLayout::transposed}});
    check<BFloat16>({1, size, 70, size, {}, {FactorLayout::transposed}});
    check<Half, float>({1, 66, size, 70, {FactorLayout::transposed}, {}});
  }
  check<float>({0, 2, 2, 2, {}, {}});
}

TEST_P(Gemm, FewTilesOfManyTerms) {
  check<float>({2, 9, 130, 1000, {}, {FactorLayout::transposed}});
  check<double>({1, 3, 2, 50'001, {FactorLayout::transposed}, {}});
}

TEST_P(Gemm, ManyTilesDown) { check<float>({2, 2200, 130, 3, {}, {FactorLayout::shared}}); }

TEST_P(Gemm, NarrowFloatsAreSummedInSinglePrecision) {
  for (GemmShape shape : {GemmShape{1, 16, 8, 8192, {}, {}}, GemmShape{2, 3, 5, 1001, {}, {}}}) {
    check<Half>(shape);
    check<BFloat16>(shape);
    check<Half, float>(shape);
    check<BFloat16, float>(shape);
  }
}

SLUICE_IN_EVERY_SETTING(Gemm);

} // namespace
} // namespace sluice::runtime::test
