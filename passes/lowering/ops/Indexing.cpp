#include "passes/lowering/ops/Indexing.h"

#include "dialects/graph/ops/Indexing.h"
#include "passes/idioms/Matching.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Rules.h"
#include "passes/lowering/Scalars.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Scatter.h"
#include "runtime/library/Nonzero.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;

/// The positions of the true elements, or with `asPoints`, a row of coordinates for each.
Tensor listTrue(const Tensor &mask, bool asPoints, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Value length = sizes.product(mask.shape), axes = sizes.constant(asPoints ? mask.shape.size() : 1);
  Values extents{length, axes};
  if (asPoints)
    llvm::append_range(extents, llvm::reverse(llvm::drop_begin(mask.shape)));
  extents.resize(runtime::PointList::mostAxes + 1, sizes.constant(1));
  Value list = lowering.allocate(lowering.builder.getI64Type(), {length, axes}).buffer;
  Value count = lowering.allocateCount();
  lowering.call({"nonzero", {mask.buffer}, {list, count}, extents});
  Value kept = lowering.countIn(count, length);
  return asPoints ? Tensor{list, {kept, axes}} : Tensor{list, {kept}, length};
}

/// Lists each value once: as points if some op wants them, since positions are cheap to derive.
Tensor listNonzero(Value value, Lowering &lowering) {
  auto &selections = lowering.memo.selections;
  if (auto known = selections.find({value, lowering.place}); known != selections.end())
    return known->second;
  Emitter &builder = lowering.builder;
  Tensor source = lowering.tensor(value), mask = source;
  if (!elementOf(source).isInteger(1))
    mask = lowering.generate(builder.getI1Type(), source.shape, [&](ValueRange point) {
      return isNonzero(builder, lowering.load(source, point, elementOf(source)));
    });
  bool asPoints = mask.shape.size() > 1 && mask.shape.size() <= runtime::PointList::mostAxes &&
                  llvm::any_of(value.getUsers(), llvm::IsaPred<graph::NonzeroOp>);
  return selections[{value, lowering.place}] = listTrue(mask, asPoints, lowering);
}

void lowerNonzero(graph::NonzeroOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Values sourceShape = lowering.tensor(op.getInput()).shape;
  Tensor positions = listNonzero(op.getInput(), lowering);
  Values shape{positions.shape.front(), lowering.sizes.constant(sourceShape.size())};
  if (sourceShape.size() <= runtime::PointList::mostAxes)
    return lowering.define(op, Tensor{positions.buffer, shape, positions.indexBound});

  Tensor result = lowering.allocate(builder.getI64Type(), shape);
  lowering.nest(positions.shape, [&](ValueRange row) {
    Value position = lowering.load(positions, row, builder.getIndexType());
    for (auto [axis, index] : llvm::enumerate(pointAt(builder, position, sourceShape)))
      lowering.store(index, result, {row.front(), lowering.sizes.constant(axis)});
  });
  lowering.define(op, result);
}

void lowerBooleanMask(graph::BooleanMaskOp op, Lowering &lowering) {
  Tensor source = lowering.tensor(op.getSource());
  Values maskShape = lowering.tensor(op.getMask()).shape;
  ArrayRef<Value> covered = ArrayRef(source.shape).take_front(maskShape.size());
  equateShapes(covered, maskShape, lowering);
  Values rows{lowering.sizes.product(covered)};
  llvm::append_range(rows, llvm::drop_begin(source.shape, covered.size()));
  source.shape = rows;
  lowering.define(op, takeRows(source, findNonzero(op.getMask(), lowering), lowering));
}

void lowerIndexArray(graph::IndexArrayOp op, Lowering &lowering) {
  Values shape = lowering.tensor(op.getInput()).shape;
  SmallVector<int64_t> axes = op.getListedAxes();
  int64_t rank = std::ssize(shape);
  shape.push_back(lowering.sizes.constant(std::ssize(axes)));
  Type index = lowering.builder.getIndexType();
  auto elementAt = [&](ValueRange point) {
    Values coordinates = llvm::map_to_vector(
        axes, [&](int64_t axis) { return point[graph::axisFromFront(axis, rank)]; });
    return choose(lowering.builder, point.back(), coordinates, index);
  };
  lowering.define(op, lowering.generate(index, shape, elementAt));
}

void lowerTake(graph::TakeOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor source = lowering.tensor(op.getSource()), indices = lowering.tensor(op.getIndices());
  size_t axis = op.getSourceAxis();
  Value length = source.shape[axis];
  bool isChecked = areInRange(op.getIndices(), length, op, lowering);
  if (isChecked && indices.indexBound)
    return lowering.define(op, gather(source, indices, axis, lowering));

  auto resolve = [&](Value index) { return resolveIndex(builder, index, length, op.getMode()); };
  bool raises = op.getMode() == graph::IndexMode::Raise;
  // In a nest of its own, so that the gather may be fused away and every index is still checked.
  if (!isChecked && (raises || getConstantIntValue(length).value_or(0) == 0))
    lowering.nest(indices.shape, [&](ValueRange point) {
      Value index = lowering.load(indices, point, builder.getIndexType());
      Value position = raises ? resolve(index) : indexConstant(builder, 0);
      lowering.check(arith::CmpIOp::create(builder, CmpIPredicate::ult, position, length),
                     indexOutOfRange, index, length);
    });
  // An index with a bound is not negative, and so stays as it is.
  lowering.define(op, raises && indices.indexBound
                          ? gather(source, indices, axis, lowering)
                          : gather(source, indices, axis, lowering, resolve));
}

} // namespace

Tensor findTrue(const Tensor &mask, Lowering &lowering) {
  return listTrue(mask, /*asPoints=*/false, lowering);
}

Tensor findNonzero(Value value, Lowering &lowering) {
  Tensor list = listNonzero(value, lowering);
  if (list.shape.size() == 1)
    return list;
  Values shape = lowering.tensor(value).shape;
  Tensor positions =
      lowering.generate(lowering.builder.getIndexType(), list.shape.front(), [&](ValueRange row) {
        Values point;
        for (size_t axis = 0; axis < shape.size(); ++axis)
          point.push_back(loadIndex(list, {row.front(), lowering.sizes.constant(axis)}, lowering));
        return offsetOf(lowering.builder, point, shape);
      });
  positions.indexBound = lowering.sizes.product(shape);
  return positions;
}

Tensor gather(const Tensor &source, const Tensor &indices, size_t axis, Lowering &lowering,
              function_ref<Value(Value)> resolve) {
  ArrayRef<Value> sourceShape = source.shape;
  Values shape(sourceShape.take_front(axis));
  llvm::append_range(shape, indices.shape);
  llvm::append_range(shape, sourceShape.drop_front(axis + 1));
  size_t indexRank = indices.shape.size();
  Tensor result = lowering.generate(elementOf(source), shape, [&](ValueRange point) {
    Value index =
        lowering.load(indices, point.slice(axis, indexRank), lowering.builder.getIndexType());
    Values from(point.take_front(axis));
    from.push_back(lowering.clamp(resolve ? resolve(index) : index, sourceShape[axis]));
    llvm::append_range(from, point.drop_front(axis + indexRank));
    return lowering.load(source, from, elementOf(source));
  });
  result.indexBound = source.indexBound;
  return result;
}

Value resolveIndex(Emitter &builder, Value index, Value length, graph::IndexMode mode) {
  Value zero = indexConstant(builder, 0);
  if (mode == graph::IndexMode::Clip)
    return arith::MaxSIOp::create(builder, index, zero);
  if (mode == graph::IndexMode::Wrap)
    index = arith::RemSIOp::create(builder, index, length);
  Value fromEnd = arith::AddIOp::create(builder, index, length);
  Value isNegative = arith::CmpIOp::create(builder, CmpIPredicate::slt, index, zero);
  return arith::SelectOp::create(builder, isNegative, fromEnd, index);
}

bool areInRange(Value indices, Value length, Operation *user, Lowering &lowering) {
  auto isAsLong = [&](const idioms::IndexedAxis &checked) {
    return lowering.tensor(checked.tensor).shape[checked.axis] == length;
  };
  return lowering.tensor(indices).indexBound == length ||
         llvm::any_of(idioms::findEarlierChecks(indices, user), isAsLong);
}

Value previousIndex(const Tensor &indices, Value position, int64_t atFront, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value zero = lowering.sizes.constant(0), one = lowering.sizes.constant(1);
  Value before =
      arith::SubIOp::create(builder, arith::MaxUIOp::create(builder, position, one), one);
  Value isFront = arith::CmpIOp::create(builder, CmpIPredicate::eq, position, zero);
  return arith::SelectOp::create(builder, isFront, lowering.sizes.constant(atFront),
                                 loadIndex(indices, before, lowering));
}

void checkIds(const Tensor &ids, Value rows, StringRef message, Lowering &lowering) {
  if (ids.indexBound != rows)
    lowering.nest(ids.shape, [&](ValueRange point) {
      Value id = loadIndex(ids, point, lowering);
      lowering.check(arith::CmpIOp::create(lowering.builder, CmpIPredicate::ult, id, rows), message,
                     id, rows);
    });
}

Tensor asStoredIndices(const Tensor &indices, Value count, Lowering &lowering) {
  if (elementOf(indices).isInteger(64))
    return {indices.buffer, {count}};
  return lowering.generate(lowering.builder.getIndexType(), count,
                           [&](ValueRange point) { return loadIndex(indices, point, lowering); });
}

void addIndexingRules(Rules &rules) {
  rules.add(lowerBooleanMask);
  rules.add(lowerIndexArray);
  rules.add(lowerNonzero);
  rules.add(lowerTake);
  addScatterRules(rules);
}

} // namespace sluice
