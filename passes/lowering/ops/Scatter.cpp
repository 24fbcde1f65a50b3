#include "passes/lowering/ops/Scatter.h"

#include "dialects/graph/ops/Indexing.h"
#include "passes/idioms/Matching.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Embedding.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/Target.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;
using graph::ScatterKind;

/// For each id, the position of the last one equal to it; and the ids with -1 for all other
/// repeats.
std::pair<Tensor, Tensor> findLastEqual(const Tensor &ids, Lowering &lowering) {
  Tensor last = lowering.allocate(elementOf(ids), ids.shape);
  Tensor survivors = lowering.allocate(elementOf(ids), ids.shape);
  lowering.call({"last_equal", {ids.buffer}, {last.buffer, survivors.buffer}, ids.shape});
  return {last, survivors};
}

/// Elements that are too narrow for atomics meet in a wider copy of the slices that are named.
void meetWidened(ScatterKind kind, const Target &target, const Tensor &ids, const Tensor &updates,
                 Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type element = elementOf(updates);
  Type wide = isa<FloatType>(element) ? widenedTypeOf(element) : builder.getI32Type();
  auto [last, survivors] = findLastEqual(ids, lowering);
  Tensor met = target.gather(
      ids, wide, [&](Value held, ValueRange) { return convertElement(builder, held, wide); });
  lowering.call(callOn(met, last, convertAll(updates, wide, lowering), kind, lowering.sizes));
  target.write(survivors, convertAll(met, element, lowering));
}

void addReproducibly(const Target &target, const Tensor &ids, const Tensor &updates,
                     Lowering &lowering) {
  auto swapped = [](ValueRange axes) { return Values{axes[1], axes[0], axes[2]}; };
  Type wide = widenedTypeOf(elementOf(updates));
  Values shape = swapped(updates.shape);
  auto termAt = [&](ValueRange point) { return loadAs(wide, updates, swapped(point), lowering); };
  Tensor rows = isOneInteger(updates.shape[0]) ? convertAll({updates.buffer, shape}, wide, lowering)
                                               : lowering.generate(wide, shape, termAt);
  SparseTensor sums = sumRowsById(ids, rows, target.length(), lowering);
  target.add(sums.indices,
             [&](ValueRange point) { return lowering.load(sums.values, swapped(point), wide); });
}

/// For each of some indices that ascend strictly, the position of the other that names its slice,
/// from the far end of the axis; or else -1. Costs no search unless some index is negative.
Tensor findTwins(const Tensor &indices, Value length, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Value zero = lowering.sizes.constant(0), count = indices.shape.front();
  auto pickIf = [&](CmpIPredicate predicate, Value left, Value right, Value then, Value otherwise) {
    return arith::SelectOp::create(builder, arith::CmpIOp::create(builder, predicate, left, right),
                                   then, otherwise)
        .getResult();
  };
  return lowering.generate(builder.getIndexType(), count, [&](ValueRange point) {
    auto at = [&](Value position) { return loadIndex(indices, position, lowering); };
    Value own = at(point.front()), up = arith::AddIOp::create(builder, own, length);
    Value twin =
        pickIf(CmpIPredicate::slt, own, zero, up, arith::SubIOp::create(builder, own, length));
    auto isAhead = [&](Value position) -> Value {
      return arith::CmpIOp::create(builder, CmpIPredicate::slt, at(position), twin);
    };
    Value searched = pickIf(CmpIPredicate::slt, at(zero), zero, count, zero);
    Value found = lowering.clamp(partitionPoint(searched, isAhead, lowering), count);
    return pickIf(CmpIPredicate::eq, at(found), twin, found, indexConstant(builder, -1));
  });
}

/// Sets or adds with no sort and no hash, at indices that ascend strictly. `ids` are those
/// resolved.
void writeAscending(ScatterKind kind, const Target &target, Tensor indices, Tensor ids,
                    const Tensor &updates, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type wide = widenedTypeOf(elementOf(updates));
  auto hasTwinAfter = [&](Value twin, Value position) -> Value {
    return arith::CmpIOp::create(builder, CmpIPredicate::sgt, twin, position);
  };
  Tensor twins;
  if (!indices.indexBound) {
    indices.shape = ids.shape;
    twins = findTwins(indices, target.length(), lowering);
    ids = lowering.generate(builder.getIndexType(), ids.shape, [&](ValueRange point) -> Value {
      Value isFirst = hasTwinAfter(loadIndex(twins, point, lowering), point.front());
      Value none = indexConstant(builder, -1);
      return arith::SelectOp::create(builder, isFirst, none, loadIndex(ids, point, lowering));
    });
  }
  if (kind == ScatterKind::Set)
    return target.write(ids, updates);
  target.add(ids, [&](ValueRange point) -> Value {
    Value own = loadAs(wide, updates, point, lowering);
    if (!twins.buffer)
      return own;
    Value twin = loadIndex(twins, point[1], lowering), count = ids.shape.front();
    Value other =
        loadAs(wide, updates, {point[0], lowering.clamp(twin, count), point[2]}, lowering);
    Value hasTwin = arith::CmpIOp::create(builder, CmpIPredicate::ult, twin, count);
    return arith::SelectOp::create(builder, hasTwin, addElements(builder, other, own), own);
  });
}

/// Checks the indices, and gives them as i64: as positions for slices, and as offsets for elements.
Tensor resolveIds(const Tensor &indices, ValueRange shape, size_t axis, graph::IndexMode mode,
                  bool isChecked, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  bool namesSlices = indices.shape.size() == 1;
  Value length = shape[axis];
  bool isResolved = isChecked && indices.indexBound;
  auto idAt = [&](ValueRange point) {
    Value index = loadIndex(indices, point, lowering), position = index;
    if (!isResolved) {
      position = resolveIndex(builder, index, length, mode);
      if (mode == graph::IndexMode::Clip)
        position = lowering.clamp(position, length);
      if (!isChecked)
        lowering.check(arith::CmpIOp::create(builder, CmpIPredicate::ult, position, length),
                       indexOutOfRange, index, length);
    }
    if (namesSlices)
      return position;
    Values named(point);
    named[axis] = position;
    return offsetOf(builder, named, shape);
  };
  Tensor ids = lowering.generate(builder.getIndexType(), indices.shape, idAt);
  if (isResolved && namesSlices && elementOf(indices).isInteger(64))
    ids.buffer = indices.buffer;
  return {ids.buffer,
          {lowering.sizes.product(ids.shape)},
          namesSlices ? length : lowering.sizes.product(shape)};
}

void lowerScatter(graph::ScatterOp op, Lowering &lowering) {
  Tensor whole = lowering.tensor(op.getTarget()), indices = lowering.tensor(op.getIndices());
  Tensor updates = lowering.tensor(op.getUpdates());
  size_t rank = whole.shape.size(), axis = graph::axisFromFront(op.getAxis(), rank);
  bool namesSlices = indices.shape.size() == 1;
  if (!namesSlices) {
    equateShapes(indices.shape, updates.shape, lowering);
    updates.shape = {lowering.sizes.product(updates.shape)};
    for (auto [other, size, own] : llvm::enumerate(whole.shape, indices.shape))
      if (other != axis)
        lowering.requireAtLeast(size, own,
                                "the indices have size {limit} on an axis of size {value}");
  }
  bool isChecked = areInRange(op.getIndices(), whole.shape[axis], op, lowering);
  Tensor ids = resolveIds(indices, whole.shape, axis, op.getMode(), isChecked, lowering);
  Target target(op, whole, namesSlices ? axis : 0, namesSlices ? axis + 1 : rank, lowering);
  updates = target.fit(updates, ids);

  ScatterKind kind = op.getKind();
  Type element = elementOf(whole);
  bool ascends = namesSlices && op.getMode() == graph::IndexMode::Raise &&
                 idioms::ascendsStrictly(op.getIndices());
  if (ascends && (kind == ScatterKind::Set || kind == ScatterKind::Add))
    writeAscending(kind, target, indices, ids, updates, lowering);
  else if (kind == ScatterKind::Set)
    target.write(findLastEqual(ids, lowering).second, updates);
  else if (kind == ScatterKind::Add && isa<FloatType>(element) && !op.getAtomic())
    addReproducibly(target, ids, updates, lowering);
  else if (element.getIntOrFloatBitWidth() < 32)
    meetWidened(kind, target, ids, updates, lowering);
  else
    target.write(ids, updates, kind);
}

} // namespace

void addScatterRules(Rules &rules) {
  rules.add(lowerScatter);
  addMaskedUpdateRules(rules);
}

} // namespace sluice
