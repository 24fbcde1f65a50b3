#include "passes/lowering/ops/Csr.h"

#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Embedding.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/Sparse.h"

using namespace mlir;

namespace sluice {
namespace {

using enum arith::CmpIPredicate;

void checkMatrix(const SparseTensor &matrix, Lowering &lowering) {
  Value entries = matrix.values.shape.front();
  checkOffsets(matrix.offsets, matrix.shape[0], entries, malformedOffsets, lowering);
  lowering.nest(entries, [&](ValueRange entry) {
    Value column = loadIndex(matrix.indices, entry, lowering);
    lowering.check(compare(column, ult, matrix.shape[1], lowering), columnOutOfRange, column,
                   matrix.shape[1]);
  });
}

/// Integer sums are exact, so that of a run is the difference of two prefix sums.
SparseTensor sumIntegersById(const Tensor &ids, const Tensor &values, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value count = ids.shape.front();
  Sorted sorted = sortRows(ids, Direction::Ascending, lowering);
  Tensor endsRun = lowering.generate(builder.getI1Type(), count, [&](ValueRange point) -> Value {
    Value next = arith::AddIOp::create(builder, point.front(), lowering.sizes.constant(1));
    Value differs =
        compare(loadIndex(sorted.values, point, lowering), ne,
                loadIndex(sorted.values, lowering.clamp(next, count), lowering), lowering);
    return arith::OrIOp::create(builder, differs, compare(next, eq, count, lowering));
  });
  Tensor ends = findTrue(endsRun, lowering);
  Tensor terms =
      convertAll(takeRows(values, sorted.order, lowering), builder.getI64Type(), lowering);
  Tensor totals = takeRows(prefixSums(terms, 0, lowering), ends, lowering);
  Tensor sums = lowering.generate(builder.getIndexType(), ends.shape, [&](ValueRange run) -> Value {
    return arith::SubIOp::create(builder, loadIndex(totals, run, lowering),
                                 previousIndex(totals, run.front(), /*atFront=*/0, lowering));
  });
  return {{ids.indexBound},
          convertAll(sums, elementOf(values), lowering),
          takeRows(sorted.values, ends, lowering)};
}

} // namespace

// This is the test of `isBadOffset`, so that it reports the offset that `dot` would.
void checkOffsets(const Tensor &offsets, Value rows, Value entries, StringRef message,
                  Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value zero = lowering.sizes.constant(0);
  lowering.nest(lowering.sizes.add(rows, lowering.sizes.constant(1)), [&](ValueRange point) {
    Value row = point.front(), offset = loadIndex(offsets, row, lowering);
    Value least = arith::SelectOp::create(builder, compare(row, eq, rows, lowering), entries, zero);
    least = arith::MaxSIOp::create(builder, least,
                                   previousIndex(offsets, row, /*atFront=*/0, lowering));
    Value most = arith::SelectOp::create(builder, compare(row, eq, zero, lowering), zero, entries);
    Value isInside = arith::AndIOp::create(builder, compare(offset, sge, least, lowering),
                                           compare(offset, sle, most, lowering));
    lowering.check(isInside, message, offset, entries);
  });
}

bool claimCheck(Value matrix, Lowering &lowering) {
  return lowering.memo.checkedMatrices.insert(matrix).second;
}

SparseTensor withWideIndices(SparseTensor matrix, Lowering &lowering) {
  for (Tensor *indices : {&matrix.indices, &matrix.offsets})
    *indices = convertAll(*indices, lowering.builder.getI64Type(), lowering);
  return matrix;
}

SparseTensor checkedMatrix(Value matrix, Lowering &lowering) {
  SparseTensor checked = lowering.sparseTensor(matrix);
  if (claimCheck(matrix, lowering))
    checkMatrix(checked, lowering);
  checked = withWideIndices(checked, lowering);
  checked.indices.indexBound = checked.shape[1];
  return checked;
}

void defineChecked(Value value, SparseTensor matrix, Lowering &lowering) {
  lowering.memo.checkedMatrices.insert(value);
  lowering.define(value, std::move(matrix));
}

Tensor generateOffsets(Value rows, function_ref<Value(Value)> startOf, Lowering &lowering) {
  Value boundaries = lowering.sizes.add(rows, lowering.sizes.constant(1));
  return lowering.generate(lowering.builder.getIndexType(), boundaries,
                           [&](ValueRange row) { return startOf(row.front()); });
}

Value rowOfEntry(const SparseTensor &matrix, Value entry, Lowering &lowering) {
  Value next = upperBound(matrix.offsets, {}, entry, lowering);
  return lowering.clamp(arith::SubIOp::create(lowering.builder, next, lowering.sizes.constant(1)),
                        matrix.shape[0]);
}

SparseTensor keepEntries(const SparseTensor &matrix, function_ref<Value(ValueRange)> isKept,
                         Lowering &lowering) {
  Tensor mask = lowering.generate(lowering.builder.getI1Type(), matrix.values.shape, isKept);
  Tensor kept = findTrue(mask, lowering);
  auto startOf = [&](Value row) {
    return lowerBound(kept, {}, loadIndex(matrix.offsets, row, lowering), lowering);
  };
  return {matrix.shape, takeRows(matrix.values, kept, lowering),
          takeRows(matrix.indices, kept, lowering),
          generateOffsets(matrix.shape[0], startOf, lowering), matrix.hasSortedColumns};
}

SparseTensor matrixAtPositions(ValueRange shape, const Tensor &positions, const Tensor &values,
                               Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value width = lowering.sizes.atLeast(shape[1], 1);
  auto columnOf = [&](ValueRange entry) -> Value {
    return arith::RemUIOp::create(builder, loadIndex(positions, entry, lowering), width);
  };
  auto startOf = [&](Value row) {
    return lowerBound(positions, {}, arith::MulIOp::create(builder, row, width), lowering);
  };
  return {shape, values, lowering.generate(builder.getIndexType(), positions.shape, columnOf),
          generateOffsets(shape[0], startOf, lowering), /*hasSortedColumns=*/true};
}

SparseTensor sumEntries(ValueRange shape, const Tensor &values,
                        function_ref<Values(Value)> coordinatesOf, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor positions = lowering.generate(builder.getIndexType(), values.shape, [&](ValueRange entry) {
    Values point = coordinatesOf(entry.front());
    for (auto [index, size] : llvm::zip_equal(point, shape))
      index = lowering.clamp(index, size);
    return offsetOf(builder, point, shape);
  });
  positions.indexBound = lowering.sizes.product(shape);
  SparseTensor sums = isa<FloatType>(elementOf(values))
                          ? sumRowsById(positions, values, positions.indexBound, lowering)
                          : sumIntegersById(positions, values, lowering);
  return matrixAtPositions(shape, sums.indices, sums.values, lowering);
}

} // namespace sluice
