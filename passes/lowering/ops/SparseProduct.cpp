#include "passes/lowering/ops/SparseProduct.h"

#include "dialects/graph/ops/Sparse.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Csr.h"
#include "passes/lowering/ops/RowSparse.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/Sparse.h"

using namespace mlir;

namespace sluice {
namespace {

/// The kernels check the matrix as they walk it, which spares a pass over it.
using Checks = ArrayRef<StringRef>;

LibraryCall productCall(StringRef kernel, const SparseTensor &a, const Tensor &b, Values writes,
                        Checks checks, Lowering &lowering) {
  LibraryCall call{.kernel = kernel,
                   .reads = {a.values.buffer, a.indices.buffer, a.offsets.buffer, b.buffer},
                   .writes = std::move(writes),
                   .extents = {a.shape[0], a.shape[1], a.values.shape.front(),
                               rowLengthOf(b.shape, lowering.sizes)}};
  call.checks.assign(checks);
  return call;
}

Tensor multiply(SparseTensor a, const Tensor &b, Checks checks, Lowering &lowering) {
  Tensor product = lowering.allocate(elementOf(b), withRows(a.shape[0], b.shape));
  a.shape[1] = lowering.equate(a.shape[1], b.shape.front());
  lowering.call(productCall("dot", a, b, {product.buffer}, checks, lowering));
  return product;
}

// With a row-sparse `b`, the matrix is cut down to the entries that meet a stored row, and those
// rows are the dense operand. So the other entries are never multiplied, and `b` is never copied.

Tensor multiply(SparseTensor a, const SparseTensor &b, Lowering &lowering) {
  lowering.equate(a.shape[1], b.shape.front());
  Rows met = findRows(b, a.indices, lowering);
  a.indices = met.positions;
  a.shape[1] = b.values.shape.front();
  auto isMet = [&](ValueRange entry) { return met.has(entry, lowering); };
  return multiply(keepEntries(a, isMet, lowering), b.values, /*checks=*/{}, lowering);
}

using sluice::multiplyTransposed;

SparseTensor multiplyTransposed(const SparseTensor &a, const SparseTensor &b, Lowering &lowering) {
  lowering.equate(a.shape[0], b.shape.front());
  auto rowOf = [&](ValueRange entry) { return rowOfEntry(a, entry.front(), lowering); };
  Rows met = findRows(b, a.values.shape, rowOf, lowering);
  SparseTensor cut =
      keepEntries(a, [&](ValueRange entry) { return met.has(entry, lowering); }, lowering);

  Value stored = b.values.shape.front();
  auto startOf = [&](Value row) {
    Value id = loadIndex(b.indices, lowering.clamp(row, stored), lowering);
    Value isEnd = compare(row, arith::CmpIPredicate::eq, stored, lowering);
    Value from = arith::SelectOp::create(lowering.builder, isEnd, a.shape[0], id);
    return loadIndex(cut.offsets, lowering.clamp(from, cut.offsets.shape.front()), lowering);
  };
  cut.offsets = generateOffsets(stored, startOf, lowering);
  cut.shape[0] = stored;
  SparseTensor product = multiplyTransposed(cut, b.values, /*checks=*/{}, lowering);
  return retainRows(product, findDistinct(a.indices, lowering), lowering);
}

void lowerDot(graph::DotOp op, Lowering &lowering) {
  auto defineProduct = [&](const SparseTensor &a, const auto &b, auto... checks) {
    if (op.getTransposed())
      lowering.define(op, multiplyTransposed(a, b, checks..., lowering));
    else
      lowering.define(op, multiply(a, b, checks..., lowering));
  };
  if (isa<graph::RowSparseType>(op.getB().getType()))
    return defineProduct(checkedMatrix(op.getA(), lowering), lowering.sparseTensor(op.getB()));
  std::array<StringRef, 2> messages{malformedOffsets, columnOutOfRange};
  defineProduct(lowering.sparseTensor(op.getA()), lowering.tensor(op.getB()),
                claimCheck(op.getA(), lowering) ? Checks(messages) : Checks());
}

} // namespace

/// Its sort costs far more than widening the operands does.
SparseTensor multiplyTransposed(SparseTensor a, Tensor b, Checks checks, Lowering &lowering) {
  Type element = elementOf(b);
  a = withWideIndices(a, lowering);
  a.values = convertAll(a.values, widenedTypeOf(element), lowering);
  b = convertAll(b, widenedTypeOf(element), lowering);
  a.shape[0] = lowering.equate(a.shape[0], b.shape.front());
  Value most = lowering.sizes.min(a.shape[1], a.values.shape.front());
  Value sums = lowering.allocate(elementOf(b), withRows(most, b.shape)).buffer;
  Value ids = lowering.allocate(lowering.builder.getI64Type(), most).buffer;
  Value count = lowering.allocateCount();
  lowering.call(productCall("dot_transposed", a, b, {sums, ids, count}, checks, lowering));
  Value stored = lowering.countIn(count, most);
  return {.shape = withRows(a.shape[1], b.shape),
          .values = convertAll({sums, withRows(stored, b.shape)}, element, lowering),
          .indices = {ids, {stored}, a.shape[1]}};
}

void addSparseProductRules(Rules &rules) { rules.add(lowerDot); }

} // namespace sluice
