#include "passes/lowering/ops/Scatter.h"

#include "dialects/graph/ops/Indexing.h"
#include "passes/idioms/Matching.h"
#include "passes/kernels/Updates.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Embedding.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/State.h"
#include "runtime/library/Scatter.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;
using graph::ScatterKind;
using ElementAt = function_ref<Value(ValueRange point)>;

/// A call of `put`, or with a kind, of `scatter`. Both tensors are [outer, length, inner].
LibraryCall callOn(const Tensor &target, const Tensor &ids, const Tensor &updates, ScatterKind kind,
                   Sizes &sizes) {
  LibraryCall call{"put", {updates.buffer, ids.buffer}, {target.buffer}, updates.shape};
  call.extents.push_back(target.shape[1]);
  if (kind == ScatterKind::Set)
    return call;
  using runtime::scatter::Kind;
  Kind own = kind == ScatterKind::Add   ? Kind::Add
             : kind == ScatterKind::Min ? Kind::Min
                                        : Kind::Max;
  call.kernel = "scatter";
  call.extents.push_back(sizes.constant(llvm::to_underlying(own)));
  return call;
}

/// The tensor or the state that an op writes, once. It is seen as [outer, length, inner], where the
/// middle stands for the axes in [first, end).
class Target {
public:
  /// For an op with no result, `whole` is a state.
  Target(Operation *op, Tensor whole, size_t first, size_t end, Lowering &lowering)
      : op(op), whole(std::move(whole)), first(first), end(end), shape(this->whole.shape),
        lowering(lowering) {}

  Value length() const { return slicesOf(shape, end)[1]; }

  /// Holds updates to the target's shape, with one slice for each id, and sees them likewise. All
  /// three then have sizes that fit their buffers, even if they disagree.
  Tensor fit(Tensor updates, Tensor &ids) {
    for (auto [axis, size] : llvm::enumerate(updates.shape)) {
      Value &other =
          axis == first ? ids.shape.front() : shape[axis < first ? axis : axis + end - first - 1];
      size = other = lowering.equate(other, size);
    }
    return {updates.buffer, slicesOf(updates.shape, first + 1)};
  }

  /// To set, the ids in range must be distinct.
  void write(const Tensor &ids, const Tensor &updates, ScatterKind kind = ScatterKind::Set) const {
    Tensor slices{whole.buffer, slicesOf(shape, end)};
    if (isState()) {
      lowering.update(callOn(slices, ids, updates, kind, lowering.sizes));
      if (ids.indexBound && ids.indexBound == length() && kind == ScatterKind::Set)
        std::prev(lowering.builder.getInsertionPoint())
            ->setAttr(idsInRangeAttribute, lowering.builder.getUnitAttr());
      return;
    }
    // A nest, and not a copy, so that what makes the tensor can write the result at once.
    Tensor result = lowering.generate(elementOf(whole), whole.shape, [&](ValueRange point) {
      return lowering.load(whole, point, elementOf(whole));
    });
    slices.buffer = result.buffer;
    lowering.call(callOn(slices, ids, updates, kind, lowering.sizes));
    lowering.define(op->getResult(0), result);
  }

  /// The slices that the ids name, with each element changed by `change`.
  Tensor gather(const Tensor &ids, Type element,
                function_ref<Value(Value held, ValueRange point)> change) const {
    Tensor source{isState() ? readState(whole, lowering).buffer : whole.buffer,
                  slicesOf(shape, end)};
    Values gathered{source.shape[0], ids.shape.front(), source.shape[2]};
    return lowering.generate(element, gathered, [&](ValueRange point) {
      Value id = lowering.load(ids, point[1], lowering.builder.getIndexType());
      Values from{point[0], lowering.clamp(id, source.shape[1]), point[2]};
      return change(lowering.load(source, from, elementOf(source)), point);
    });
  }

  /// The ids are distinct, so this needs no atomics. The addition is in the type of the terms.
  void add(const Tensor &ids, ElementAt termAt) const {
    write(ids, gather(ids, elementOf(whole), [&](Value held, ValueRange point) {
            Emitter &builder = lowering.builder;
            Value term = termAt(point);
            Value sum = addElements(builder, convertElement(builder, held, term.getType()), term);
            return convertElement(builder, sum, held.getType());
          }));
  }

private:
  bool isState() const { return op->getNumResults() == 0; }

  Values slicesOf(ValueRange axes, size_t middleEnd) const {
    Sizes &sizes = lowering.sizes;
    return {sizes.product(axes.take_front(first)),
            sizes.product(axes.slice(first, middleEnd - first)),
            sizes.product(axes.drop_front(middleEnd))};
  }

  Operation *op;
  Tensor whole;
  size_t first, end;
  Values shape;
  Lowering &lowering;
};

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
        requireAtLeast(size, own, "the indices have size {limit} on an axis of size {value}",
                       lowering);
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

/// Each row looks up its own terms, so the tensor is not copied first, and a chain of these fuses.
Tensor addToMaskedRows(Tensor whole, const Tensor &mask, const Tensor &terms, Value count,
                       Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type element = elementOf(whole);
  whole.shape.front() = lowering.equate(whole.shape.front(), mask.shape.front());
  lowering.equate(count, terms.shape.front());
  for (auto [size, own] : llvm::drop_begin(llvm::zip_equal(whole.shape, terms.shape)))
    size = lowering.equate(size, own);
  Tensor ends = prefixSums(convertAll(mask, builder.getI64Type(), lowering), 0, lowering);
  return lowering.generate(element, whole.shape, [&](ValueRange point) -> Value {
    Value isSet = lowering.load(mask, point.front(), elementOf(mask));
    Value row = arith::SubIOp::create(builder, loadIndex(ends, point.front(), lowering),
                                      lowering.sizes.constant(1));
    // The other rows all load the first, which stays in the cache.
    row = arith::SelectOp::create(builder, isSet, row, lowering.sizes.constant(0));
    Values from = point;
    from.front() = lowering.clamp(row, terms.shape.front());
    Value held = lowering.load(whole, point, element);
    return arith::SelectOp::create(
        builder, isSet, addElements(builder, held, lowering.load(terms, from, element)), held);
  });
}

void lowerMaskGrad(graph::BooleanMaskGradOp op, Lowering &lowering) {
  Tensor gradient = lowering.tensor(op.getGradient()), whole;
  Values maskShape = lowering.tensor(op.getMask()).shape;
  Type element = elementOf(gradient);
  if (op.getTarget()) {
    whole = lowering.tensor(op.getTarget());
    equateShapes(ArrayRef(whole.shape).take_front(maskShape.size()), maskShape, lowering);
  } else {
    Values shape = maskShape;
    llvm::append_range(shape, llvm::drop_begin(gradient.shape));
    whole = lowering.generate(element, shape,
                              [&](ValueRange) { return zeroOf(lowering.builder, element); });
  }
  Tensor ids = findNonzero(op.getMask(), lowering);
  // Shorter rows do not pay for numbering them.
  constexpr int64_t leastRowLength = 16;
  Value rowLength = rowLengthOf(gradient.shape, lowering.sizes);
  if (op.getTarget() && op.getResult() && maskShape.size() == 1 &&
      getConstantIntValue(rowLength).value_or(0) >= leastRowLength)
    return lowering.define(op.getResult(), addToMaskedRows(whole, lowering.tensor(op.getMask()),
                                                           gradient, ids.shape.front(), lowering));
  Target target(op, whole, 0, maskShape.size(), lowering);
  gradient = target.fit(gradient, ids);
  if (!op.getTarget())
    return target.write(ids, gradient);
  target.add(ids, [&](ValueRange point) { return lowering.load(gradient, point, element); });
}

/// Fails the step unless each size of the value is 1 or that of the shape's matching last axis.
void checkBroadcast(const Tensor &value, ValueRange shape, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  for (auto [own, size] : llvm::zip_equal(value.shape, shape.take_back(value.shape.size()))) {
    if (own == size || isOneInteger(own))
      continue;
    auto equals = [&](Value other) -> Value {
      return arith::CmpIOp::create(builder, CmpIPredicate::eq, own, other);
    };
    Value isFull = equals(size), isSingle = equals(lowering.sizes.constant(1));
    lowering.check(arith::OrIOp::create(builder, isFull, isSingle),
                   "cannot assign {value} values to {limit} places", own, size);
  }
}

Value loadBroadcast(const Tensor &value, ValueRange point, ValueRange shape, Lowering &lowering) {
  size_t rank = value.shape.size();
  Values from(point.take_back(rank));
  for (auto [index, own, size] : llvm::zip_equal(from, value.shape, shape.take_back(rank)))
    if (own != size)
      index = lowering.clamp(index, own);
  return lowering.load(value, from, elementOf(value));
}

void lowerMaskAssign(graph::BooleanMaskAssignOp op, Lowering &lowering) {
  Tensor whole = lowering.tensor(op.getTarget()), mask = lowering.tensor(op.getMask());
  Tensor value = lowering.asTensor(op.getValue());
  Type element = elementOf(whole);
  size_t first = graph::axisFromFront(op.getStartAxis(), whole.shape.size());
  size_t end = first + mask.shape.size();
  Values shape = whole.shape;
  for (auto [size, own] : llvm::zip(llvm::drop_begin(shape, first), mask.shape))
    size = lowering.equate(size, own);
  auto selected = [&](Values axes, Value middle) {
    axes.insert(axes.erase(axes.begin() + first, axes.begin() + end), middle);
    return axes;
  };

  size_t after = shape.size() - end;
  bool isSameEverywhere = value.shape.size() <= after || isOneInteger(value.shape.rbegin()[after]);
  if (op.getResult() && isSameEverywhere) {
    Values selection = selected(shape, lowering.sizes.constant(1));
    checkBroadcast(value, selection, lowering);
    auto elementAt = [&](ValueRange point) -> Value {
      Value isSet = lowering.load(mask, point.slice(first, end - first), elementOf(mask));
      Value given =
          loadBroadcast(value, selected(point, lowering.sizes.constant(0)), selection, lowering);
      return arith::SelectOp::create(lowering.builder, isSet, given,
                                     lowering.load(whole, point, element));
    };
    return lowering.define(op.getResult(), lowering.generate(element, shape, elementAt));
  }

  Tensor ids = findNonzero(op.getMask(), lowering);
  Values selection = selected(shape, ids.shape.front());
  checkBroadcast(value, selection, lowering);
  Tensor updates = value;
  if (value.shape != selection)
    updates = lowering.generate(element, selection, [&](ValueRange point) {
      return loadBroadcast(value, point, selection, lowering);
    });
  Target target(op, whole, first, end, lowering);
  updates = target.fit(updates, ids);
  target.write(ids, updates);
}

} // namespace

void addScatterRules(Rules &rules) {
  rules.add(lowerMaskAssign);
  rules.add(lowerMaskGrad);
  rules.add(lowerScatter);
}

} // namespace sluice
