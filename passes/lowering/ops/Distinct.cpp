#include "dialects/graph/ops/Indexing.h"
#include "dialects/graph/ops/Sorting.h"
#include "passes/idioms/Matching.h"
#include "passes/lowering/Reductions.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/OrderKeys.h"
#include "passes/lowering/ops/SortingRules.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace sluice {
namespace {

/// Items in their stable order, cut into runs of equal ones.
struct Runs {
  /// The position in the input of the item at each rank.
  Tensor order;
  /// The rank at which each run starts.
  Tensor starts;
};

/// Any rank will do for the first, which always starts a run.
Value rankBefore(Value rank, Value items, Lowering &lowering) {
  return lowering.clamp(arith::SubIOp::create(lowering.builder, rank, lowering.sizes.constant(1)),
                        items);
}

Value startsRun(Value rank, Value differsFromPrevious, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value isFirst =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, rank, lowering.sizes.constant(0));
  return arith::OrIOp::create(builder, isFirst, differsFromPrevious);
}

Runs findRunsOfElements(const Tensor &elements, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Sorted sorted = sortKeys(makeOrderKeys(elements, Direction::Ascending, lowering), lowering);
  auto keyAt = [&](Value rank) {
    return lowering.load(sorted.values, rank, elementOf(sorted.values));
  };
  Tensor isStart = lowering.generate(builder.getI1Type(), elements.shape, [&](ValueRange point) {
    Value rank = point.front(), previous = rankBefore(rank, elements.shape.front(), lowering);
    return startsRun(rank,
                     standForUnequal(builder, keyAt(rank), keyAt(previous), elementOf(elements)),
                     lowering);
  });
  return {sorted.order, findTrue(isStart, lowering)};
}

/// A matrix with a row for each slice.
Tensor slicesAsRows(const Tensor &input, size_t axis, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  ArrayRef<Value> shape = input.shape;
  Value outer = sizes.product(shape.take_front(axis)), items = shape[axis];
  Value inner = sizes.product(shape.drop_front(axis + 1)), buffer = input.buffer;
  if (axis > 0) {
    auto elementAt = [&](ValueRange point) {
      return lowering.load({input.buffer, {outer, items, inner}}, {point[1], point[0], point[2]},
                           elementOf(input));
    };
    buffer = lowering.generate(elementOf(input), {items, outer, inner}, elementAt).buffer;
  }
  return {buffer, {items, sizes.mul(outer, inner)}};
}

Runs findRunsOfRows(const Tensor &rows, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value items = rows.shape.front();
  Tensor keys = makeOrderKeys(rows, Direction::Ascending, lowering).keys;
  Tensor order = lowering.allocate(builder.getI64Type(), items);
  lowering.call({"order_rows", {keys.buffer}, {order.buffer}, keys.shape});

  Tensor isStart = lowering.allocate(builder.getI1Type(), items);
  auto differsAt = [&](ValueRange point, Value column) {
    auto keyAt = [&](Value rank) {
      Value row = lowering.clamp(loadIndex(order, rank, lowering), items);
      return lowering.load(keys, {row, column}, elementOf(keys));
    };
    return Values{standForUnequal(builder, keyAt(point.front()),
                                  keyAt(rankBefore(point.front(), items, lowering)),
                                  elementOf(rows))};
  };
  auto store = [&](ValueRange point, ValueRange differs) {
    lowering.store(startsRun(point.front(), differs.front(), lowering), isStart, point);
  };
  Combiner either = makeCombiner(builder, arith::OrIOp::getOperationName(), builder.getI1Type());
  lowerReduction({{items}, keys.shape.back(), {*either}, true, differsAt, store}, lowering);
  return {order, findTrue(isStart, lowering)};
}

Tensor findFirstPositions(const Runs &runs, Lowering &lowering) {
  Tensor first = takeRows(runs.order, runs.starts, lowering);
  first.indexBound = runs.order.shape.front();
  return first;
}

/// The order is a permutation, so each element is written once.
Tensor findInverse(const Runs &runs, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor inverse = lowering.allocate(builder.getI64Type(), runs.order.shape);
  lowering.nest(inverse.shape, [&](ValueRange point) {
    Value runsSoFar = upperBound(runs.starts, {}, point.front(), lowering);
    lowering.store(arith::SubIOp::create(builder, runsSoFar, lowering.sizes.constant(1)), inverse,
                   loadIndex(runs.order, point.front(), lowering));
  });
  inverse.indexBound = runs.starts.shape.front();
  return inverse;
}

Tensor findCounts(const Runs &runs, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value distinct = runs.starts.shape.front();
  return lowering.generate(builder.getIndexType(), distinct, [&](ValueRange point) -> Value {
    Value next = arith::AddIOp::create(builder, point.front(), lowering.sizes.constant(1));
    Value end = arith::SelectOp::create(
        builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next, distinct),
        runs.order.shape.front(), loadIndex(runs.starts, lowering.clamp(next, distinct), lowering));
    return arith::SubIOp::create(builder, end, loadIndex(runs.starts, point.front(), lowering));
  });
}

/// `limit` is null, or the size of an axis that the ids index.
Tensor listDistinct(const Tensor &ids, Value limit, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Value length = sizes.product(ids.shape);
  Value distinct = lowering.allocate(elementOf(ids), length).buffer;
  Value count = lowering.allocateCount();
  // The host then chooses the method, so it must know both sizes.
  if (limit && sizes.isOnHost(limit) && sizes.isOnHost(length))
    lowering.call({"unique_indices", {ids.buffer}, {distinct, count}, {length, limit}});
  else
    lowering.call({"unique", {ids.buffer}, {distinct, count}, {length}});
  return {distinct, {lowering.countIn(count, length)}, ids.indexBound};
}

/// If the first use of the ids is a `graph.take` that checks them, the size of its axis. Any id
/// beyond that fails the step before anything else can see the result.
Value findIndexedSize(graph::UniqueOp op, Lowering &lowering) {
  Value ids = op.getResult();
  Operation *first = nullptr;
  llvm::SetVector<Operation *> users(llvm::from_range, ids.getUsers());
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *user = op->getBlock()->findAncestorOpInBlock(*users[next]);
    // These only hand the count on.
    if (isa<tensor::DimOp, tensor::EmptyOp, tensor::SplatOp>(user))
      users.insert_range(user->getUsers());
    else
      first = !first || user->isBeforeInBlock(first) ? user : first;
  }
  auto take = dyn_cast_if_present<graph::TakeOp>(first);
  if (!take || take.getIndices() != ids || take.getMode() != graph::IndexMode::Raise)
    return {};
  Operation *maker = take.getSource().getDefiningOp();
  bool isLowered = !maker || maker->getBlock() != op->getBlock() || maker->isBeforeInBlock(op);
  return isLowered ? lowering.tensor(take.getSource()).shape[take.getSourceAxis()] : Value();
}

void lowerUnique(graph::UniqueOp op, Lowering &lowering) {
  Tensor input = lowering.tensor(op.getInput());
  for (const idioms::IndexedAxis &checked : idioms::findEarlierChecks(op.getInput(), op))
    if (!checked.mayBeNegative && !input.indexBound)
      input.indexBound = lowering.tensor(checked.tensor).shape[checked.axis];
  auto rank = static_cast<int64_t>(input.shape.size());
  bool isBySlices = op.getAxis() && rank > 1;
  bool holdsIds = elementOf(input).isInteger(32) || elementOf(input).isInteger(64);
  if (holdsIds && !isBySlices && op->getNumResults() == 1) {
    Value limit = findIndexedSize(op, lowering);
    return lowering.define(op.getResult(), listDistinct(input, limit, lowering));
  }

  size_t axis = isBySlices ? graph::axisFromFront(*op.getAxis(), rank) : 0;
  if (!isBySlices)
    input.shape = {lowering.sizes.product(input.shape)};
  Runs runs = isBySlices ? findRunsOfRows(slicesAsRows(input, axis, lowering), lowering)
                         : findRunsOfElements(input, lowering);
  Tensor first = findFirstPositions(runs, lowering);
  lowering.define(op.getResult(), gather(input, first, axis, lowering));
  if (op.getIndex())
    lowering.define(op.getIndex(), first);
  if (op.getInverse())
    lowering.define(op.getInverse(), findInverse(runs, lowering));
  if (op.getCounts())
    lowering.define(op.getCounts(), findCounts(runs, lowering));
}

} // namespace

Tensor findDistinct(const Tensor &ids, Lowering &lowering) {
  return listDistinct(ids, /*limit=*/{}, lowering);
}

void addDistinctRules(Rules &rules) { rules.add(lowerUnique); }

} // namespace sluice
