#include "passes/lowering/ops/RowSparse.h"

#include "dialects/graph/ops/Sparse.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/Slices.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/Sparse.h"

using namespace mlir;

namespace sluice {
namespace {

using enum arith::CmpIPredicate;

bool isRowSparse(Value value) { return isa<graph::RowSparseType>(value.getType()); }

/// Where `id` stands among the ascending ids, or their count if it is absent.
Value search(const Tensor &ids, Value id, Lowering &lowering) {
  Value count = ids.shape.front(), position = lowerBound(ids, {}, id, lowering);
  Value found = loadIndex(ids, lowering.clamp(position, count), lowering);
  return arith::SelectOp::create(lowering.builder, compare(found, eq, id, lowering), position,
                                 count);
}

Rows findAllRows(const SparseTensor &source, Value rows, Lowering &lowering) {
  return findRows(source, rows, [](ValueRange row) { return row.front(); }, lowering);
}

using Combine = function_ref<Value(Emitter &, Value, Value)>;

Value subtractElements(Emitter &builder, Value left, Value right) {
  if (isa<FloatType>(left.getType()))
    return arith::SubFOp::create(builder, left, right);
  return arith::SubIOp::create(builder, left, right);
}

/// Combines the terms from left to right.
Tensor combineRows(ArrayRef<Rows> terms, ValueRange shape, Combine combine, Lowering &lowering) {
  return lowering.generate(elementOf(terms.front().values), shape, [&](ValueRange point) {
    Value total = terms.front().load(point, lowering);
    for (const Rows &rows : terms.drop_front())
      total = combine(lowering.builder, total, rows.load(point, lowering));
    return total;
  });
}

Values commonShapeOf(ValueRange terms, Lowering &lowering) {
  Values shape = logicalShapeOf(terms.front(), lowering);
  for (Value term : terms.drop_front())
    for (auto [size, other] : llvm::zip_equal(shape, logicalShapeOf(term, lowering)))
      size = lowering.equate(size, other);
  return shape;
}

/// Combines row-sparse values over the union of their ids.
SparseTensor combineSparsely(ValueRange values, Combine combine, Lowering &lowering) {
  auto terms =
      llvm::map_to_vector<2>(values, [&](Value value) { return lowering.sparseTensor(value); });
  if (terms.size() == 1)
    return terms.front();
  Values shape = commonShapeOf(values, lowering);
  Tensor ids = terms.front().indices;
  // Terms that were derived from one value need no union and no search.
  bool shareIds = llvm::all_of(terms, [&](const SparseTensor &term) {
    return term.indices.buffer == ids.buffer && term.indices.shape == ids.shape;
  });
  if (!shareIds) {
    auto lists = llvm::map_to_vector<2>(terms, std::mem_fn(&SparseTensor::indices));
    Tensor distinct = findDistinct(concatenate(lists, 0, lowering), lowering);
    ids = asRowIds(distinct, shape.front(), lowering);
  }
  auto rows = llvm::map_to_vector<2>(terms, [&](const SparseTensor &term) {
    return shareIds ? Rows{term.values} : findRows(term, ids, lowering);
  });
  return {shape, combineRows(rows, withRows(ids.shape.front(), shape), combine, lowering), ids};
}

void lowerAddN(graph::AddNOp op, Lowering &lowering) { defineSum(op, op.getInputs(), lowering); }

template <typename Op, Value (*combine)(Emitter &, Value, Value)>
void lowerElementwise(Op op, Lowering &lowering) {
  lowering.define(op, combineSparsely(op.getOperands(), combine, lowering));
}

void lowerSparseRetain(graph::SparseRetainOp op, Lowering &lowering) {
  SparseTensor input = lowering.sparseTensor(op.getInput());
  Tensor wanted = lowering.tensor(op.getIds());
  checkRowIds(wanted, input.shape.front(), "", lowering);
  lowering.define(op, retainRows(input, wanted, lowering));
}

} // namespace

Value Rows::has(ValueRange point, Lowering &lowering) const {
  return compare(loadIndex(positions, point, lowering), ult, values.shape.front(), lowering);
}

Value Rows::load(ValueRange point, Lowering &lowering) const {
  Type element = elementOf(values);
  if (!positions.buffer)
    return lowering.load(values, point, element);
  ValueRange id = point.take_front(positions.shape.size());
  Values from{lowering.clamp(loadIndex(positions, id, lowering), values.shape.front())};
  llvm::append_range(from, point.drop_front(id.size()));
  Value isStored = has(id, lowering), stored = lowering.load(values, from, element);
  return arith::SelectOp::create(lowering.builder, isStored, stored,
                                 zeroOf(lowering.builder, element));
}

Rows findRows(const SparseTensor &source, ValueRange shape, function_ref<Value(ValueRange)> idAt,
              Lowering &lowering) {
  auto positionAt = [&](ValueRange point) { return search(source.indices, idAt(point), lowering); };
  return {source.values, lowering.generate(lowering.builder.getIndexType(), shape, positionAt)};
}

Rows findRows(const SparseTensor &source, const Tensor &ids, Lowering &lowering) {
  auto idAt = [&](ValueRange point) { return loadIndex(ids, point, lowering); };
  return findRows(source, ids.shape, idAt, lowering);
}

Tensor readRows(const Rows &rows, ValueRange shape, Lowering &lowering) {
  return lowering.generate(elementOf(rows.values), shape,
                           [&](ValueRange point) { return rows.load(point, lowering); });
}

void checkRowIds(const Tensor &ids, Value rows, StringRef subject, Lowering &lowering) {
  lowering.nest(ids.shape, [&](ValueRange point) {
    Value id = loadIndex(ids, point, lowering);
    lowering.check(compare(id, ult, rows, lowering), subject + rowIdOutOfRange, id, rows);
    Value previous = previousIndex(ids, point.front(), /*atFront=*/-1, lowering);
    lowering.check(compare(id, sgt, previous, lowering),
                   subject + "row ids must ascend strictly, but {value} does not", id,
                   lowering.sizes.constant(0));
  });
}

Tensor asRowIds(const Tensor &ids, Value rows, Lowering &lowering) {
  // Valid ids are never more than the rows, and saying so caps the capacity of the values.
  Value count = lowering.sizes.min(ids.shape.front(), rows);
  return {asStoredIndices(ids, count, lowering).buffer, {count}, rows};
}

SparseTensor retainRows(const SparseTensor &source, const Tensor &ids, Lowering &lowering) {
  Tensor stored = asRowIds(ids, source.shape.front(), lowering);
  Values shape = withRows(stored.shape.front(), source.shape);
  return {source.shape, readRows(findRows(source, stored, lowering), shape, lowering), stored};
}

Tensor densify(const SparseTensor &source, Lowering &lowering) {
  return readRows(findAllRows(source, source.shape.front(), lowering), source.shape, lowering);
}

Values logicalShapeOf(Value value, const Lowering &lowering) {
  return isRowSparse(value) ? lowering.sparseTensor(value).shape : lowering.tensor(value).shape;
}

Tensor sumDensely(ValueRange terms, Lowering &lowering) {
  if (terms.size() == 1 && !isRowSparse(terms.front()))
    return lowering.tensor(terms.front());
  Values shape = commonShapeOf(terms, lowering);
  auto rows = llvm::map_to_vector<2>(terms, [&](Value term) -> Rows {
    if (!isRowSparse(term))
      return {lowering.tensor(term)};
    return findAllRows(lowering.sparseTensor(term), shape.front(), lowering);
  });
  return combineRows(rows, shape, addElements, lowering);
}

void defineSum(Value sum, ValueRange terms, Lowering &lowering) {
  if (isRowSparse(sum))
    lowering.define(sum, combineSparsely(terms, addElements, lowering));
  else
    lowering.define(sum, sumDensely(terms, lowering));
}

void addRowSparseRules(Rules &rules) {
  rules.add(lowerAddN);
  rules.add(lowerElementwise<graph::RspAddOp, addElements>);
  rules.add(lowerElementwise<graph::RspMulOp, multiplyElements>);
  rules.add(lowerElementwise<graph::RspSubOp, subtractElements>);
  rules.add(lowerSparseRetain);
}

} // namespace sluice
