#include "dialects/graph/ops/Sorting.h"
#include "passes/idioms/Matching.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/SortingRules.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;

Tensor scanRows(const Tensor &terms, Value rows, Value length, Lowering &lowering) {
  Tensor sums = lowering.allocate(elementOf(terms), terms.shape);
  lowering.call({"scan", {terms.buffer}, {sums.buffer}, {rows, length}});
  return sums;
}

/// Scans an axis whose terms lie apart. Each thread walks a short span of one column, so that
/// neighbouring threads touch neighbours. Only the totals of the spans are scanned as rows.
class ColumnScan {
public:
  ColumnScan(const Tensor &terms, size_t axis, Lowering &lowering)
      : lowering(lowering), builder(lowering.builder), sizes(lowering.sizes), terms(terms),
        outer(sizes.product(ArrayRef(terms.shape).take_front(axis))), length(terms.shape[axis]),
        inner(sizes.product(ArrayRef(terms.shape).drop_front(axis + 1))),
        spans(sizes.ceilDiv(length, sizes.constant(spanLength))),
        zero(zeroOf(builder, widenedTypeOf(elementOf(terms)))) {}

  Tensor emit() {
    Tensor ends = isOneInteger(spans) ? Tensor() : sumUpToSpanEnds();
    Tensor sums = lowering.allocate(elementOf(terms), terms.shape);
    lowering.nest({outer, spans, inner}, [&](ValueRange point) {
      walk(point, ends.buffer ? sumAhead(ends, point) : zero, [&](ValueRange at, Value sum) {
        lowering.store(convertElement(builder, sum, elementOf(sums)), asColumns(sums), at);
      });
    });
    return sums;
  }

private:
  static constexpr int64_t spanLength = 16;

  Tensor asColumns(const Tensor &tensor) const { return {tensor.buffer, {outer, length, inner}}; }

  Tensor sumUpToSpanEnds() {
    Tensor totals = lowering.allocate(zero.getType(), {outer, inner, spans});
    lowering.nest({outer, spans, inner}, [&](ValueRange point) {
      lowering.store(walk(point, zero, [](ValueRange, Value) {}), totals,
                     {point[0], point[2], point[1]});
    });
    return scanRows(totals, sizes.mul(outer, inner), spans, lowering);
  }

  Value sumAhead(const Tensor &ends, ValueRange point) {
    Value previous = arith::SubIOp::create(builder, point[1], sizes.constant(1));
    Value end =
        lowering.load(ends, {point[0], point[2], lowering.clamp(previous, spans)}, elementOf(ends));
    Value isFirst = arith::CmpIOp::create(builder, CmpIPredicate::eq, point[1], sizes.constant(0));
    return arith::SelectOp::create(builder, isFirst, zero, end);
  }

  /// Adds the terms of the span at `point` to `sum`, one by one.
  Value walk(ValueRange point, Value sum, function_ref<void(ValueRange at, Value sum)> use) {
    Value span = sizes.constant(spanLength), begin = arith::MulIOp::create(builder, point[1], span);
    Value end =
        arith::MinSIOp::create(builder, arith::AddIOp::create(builder, begin, span), length);
    auto loop = scf::ForOp::create(builder, begin, end, sizes.constant(1), sum);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(loop.getBody());
    Values at{point[0], loop.getInductionVar(), point[2]};
    Value term = lowering.load(asColumns(terms), at, elementOf(terms));
    Value next = addElements(builder, loop.getRegionIterArg(0),
                             convertElement(builder, term, sum.getType()));
    use(at, next);
    scf::YieldOp::create(builder, next);
    return loop.getResult(0);
  }

  Lowering &lowering;
  Emitter &builder;
  Sizes &sizes;
  const Tensor &terms;
  Value outer;
  Value length;
  Value inner;
  Value spans;
  Value zero;
};

void lowerCumsum(graph::CumsumOp op, Lowering &lowering) {
  Tensor terms =
      convertAll(lowering.tensor(op.getInput()), op.getType().getElementType(), lowering);
  lowering.define(op, prefixSums(terms, op.getInputAxis(), lowering));
}

/// Fails the step for a count that is negative, or too large to add up over the slices, and then
/// gives 0.
Value checkedCount(Value count, Value slices, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Sizes &sizes = lowering.sizes;
  Value zero = sizes.constant(0);
  Value most = sizes.div(sizes.constant(INT64_MAX), sizes.atLeast(slices, 1));
  lowering.check(arith::CmpIOp::create(builder, CmpIPredicate::sge, count, zero),
                 "a count must not be negative, got {value}", count, zero);
  lowering.check(arith::CmpIOp::create(builder, CmpIPredicate::sle, count, most),
                 "a count must be at most {limit}, got {value}", count, most);
  return arith::SelectOp::create(
      builder, arith::CmpIOp::create(builder, CmpIPredicate::ule, count, most), count, zero);
}

/// How many slices the result has, and which slice of the input each one is.
struct Repeats {
  Value total;
  std::function<Value(Value position)> sourceOf;
  /// Where each slice's copies start, and then the total. Only for a vector of counts.
  Tensor offsets = {};
};

Repeats repeatEvenly(Value count, Value slices, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Sizes &sizes = lowering.sizes;
  bool isSize = sizes.isSize(count) && sizes.isNonNegative(count);
  if (!isSize)
    count = checkedCount(count, slices, lowering);
  return {isSize ? sizes.mul(slices, count) : arith::MulIOp::create(builder, slices, count),
          [&builder, count](Value position) -> Value {
            return arith::DivUIOp::create(builder, position, count);
          }};
}

/// Each slice of the result searches for its source, so a large count is shared by many threads.
/// If the counts are the differences of `marks`, their sums need no scan.
Repeats repeatEach(const Tensor &counts, const Tensor &marks, Value slices, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Sizes &sizes = lowering.sizes;
  Type index = builder.getIndexType();
  Value given = counts.shape.front(), zero = sizes.constant(0), one = sizes.constant(1);
  auto equals = [&](Value left, Value right) -> Value {
    return arith::CmpIOp::create(builder, CmpIPredicate::eq, left, right);
  };
  if (given != slices)
    lowering.check(arith::OrIOp::create(builder, equals(given, slices), equals(given, one)),
                   "needs one count, or one for each of the {limit} slices, got {value}", given,
                   slices);
  auto countAhead = [&](ValueRange point) {
    Value slice = arith::SubIOp::create(builder, point.front(), one);
    Value count = lowering.load(counts, lowering.clamp(slice, given), index);
    Value isNone = arith::OrIOp::create(builder, equals(point.front(), zero), equals(given, zero));
    return checkedCount(arith::SelectOp::create(builder, isNone, zero, count), slices, lowering);
  };
  auto markAt = [&](Value slice) -> Value {
    Value mark = loadIndex(marks, lowering.clamp(slice, marks.shape.front()), lowering);
    return arith::SubIOp::create(builder, mark, loadIndex(marks, zero, lowering));
  };
  bool isScanned = !marks.buffer || given != slices;
  Tensor offsets = lowering.generate(index, sizes.add(slices, one), [&](ValueRange point) {
    Value count = countAhead(point);
    return isScanned ? count : markAt(point.front());
  });
  if (isScanned)
    offsets = prefixSums(offsets, 0, lowering);
  auto sourceOf = [&lowering, offsets, one](Value position) -> Value {
    return arith::SubIOp::create(lowering.builder, upperBound(offsets, {}, position, lowering),
                                 one);
  };
  return {isScanned ? lowering.load(offsets, slices, index) : markAt(slices), sourceOf, offsets};
}

Repeats findRepeats(graph::RepeatInterleaveOp op, Value slices, Lowering &lowering) {
  Value counts = op.getCounts();
  if (counts.getType().isIndex())
    return repeatEvenly(lowering.scalars.lookup(counts), slices, lowering);
  Tensor tensor = lowering.tensor(counts);
  if (!tensor.shape.empty()) {
    // Bad marks could give any total, which must then not be what sizes the result.
    Value marks = op.getTotal() && !lowering.isSpread ? idioms::findDifferenced(counts) : Value();
    return repeatEach(tensor, marks ? lowering.tensor(marks) : Tensor(), slices, lowering);
  }
  return repeatEvenly(lowering.load(tensor, {}, lowering.builder.getIndexType()), slices, lowering);
}

void lowerRepeatInterleave(graph::RepeatInterleaveOp op, Lowering &lowering) {
  Tensor input = lowering.tensor(op.getInput());
  Repeats repeats = findRepeats(op, input.shape[op.getInputAxis()], lowering);
  Value size =
      lowering.toSize(op.getTotal() ? lowering.scalars.lookup(op.getTotal()) : repeats.total);
  if (op.getTotal() && size != repeats.total)
    lowering.check(arith::CmpIOp::create(lowering.builder, CmpIPredicate::eq, repeats.total, size),
                   "the counts add up to {value}, but the total is given as {limit}", repeats.total,
                   size);
  Tensor sources = lowering.generate(lowering.builder.getIndexType(), size, [&](ValueRange point) {
    return repeats.sourceOf(point.front());
  });
  lowering.define(op.getResult(), gather(input, sources, op.getInputAxis(), lowering));
  if (op.getOffsets())
    lowering.define(op.getOffsets(), repeats.offsets);
}

} // namespace

Tensor prefixSums(const Tensor &terms, size_t axis, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  ArrayRef<Value> shape = terms.shape;
  if (!isOneInteger(sizes.product(shape.drop_front(axis + 1))))
    return ColumnScan(terms, axis, lowering).emit();
  Tensor widened = convertAll(terms, widenedTypeOf(elementOf(terms)), lowering);
  Tensor sums = scanRows(widened, sizes.product(shape.take_front(axis)), shape[axis], lowering);
  return convertAll(sums, elementOf(terms), lowering);
}

void addPrefixSumRules(Rules &rules) {
  rules.add(lowerCumsum);
  rules.add(lowerRepeatInterleave);
}

} // namespace sluice
