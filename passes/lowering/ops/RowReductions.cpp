#include "passes/lowering/ops/RowReductions.h"

#include "dialects/graph/ops/Dense.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Reductions.h"
#include "passes/lowering/Shapes.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>

using namespace mlir;

namespace sluice {
namespace {

/// Sees a shape as rows that run along the consecutive axes in [first, end).
class RowView {
public:
  using TermsAt = function_ref<Values(ValueRange point, Value position)>;
  using Finish = function_ref<Values(ValueRange totals)>;

  RowView(ArrayRef<Value> shape, size_t first, size_t end, Lowering &lowering)
      : shape(shape), first(first), end(end), lowering(lowering) {}

  Value length() const { return lowering.sizes.product(rowShape()); }

  /// Takes `count` totals of each row, and stores what `finish` makes of each.
  template <typename Op>
  SmallVector<Tensor> reduce(Type type, size_t count, TermsAt termsAt, Finish finish = {}) const {
    Combiner combiner = makeCombiner(lowering.builder, Op::getOperationName(), type);
    Values rows = rowOf(shape);
    SmallVector<Tensor> results;
    while (results.size() < count)
      results.push_back(lowering.allocate(type, rows));
    auto termsInRow = [&](ValueRange row, Value position) {
      Values point(row);
      llvm::append_range(point, pointAt(lowering.builder, position, rowShape()));
      std::rotate(point.begin() + first, point.begin() + row.size(), point.end());
      return termsAt(point, position);
    };
    auto store = [&](ValueRange row, ValueRange totals) {
      Values values = finish ? finish(totals) : Values(totals);
      for (auto [value, result] : llvm::zip_equal(values, results))
        lowering.store(value, result, row);
    };
    lowerReduction({rows, length(), SmallVector<Operation *>(count, *combiner),
                    llvm::all_of(llvm::drop_begin(shape, end), isOneInteger), termsInRow, store},
                   lowering);
    return results;
  }

  /// The total of the row in which the point lies.
  Value load(const Tensor &totals, ValueRange point) const {
    return lowering.load(totals, rowOf(point), elementOf(totals));
  }

private:
  ArrayRef<Value> rowShape() const { return ArrayRef(shape).slice(first, end - first); }

  Values rowOf(Values point) const {
    point.erase(point.begin() + first, point.begin() + end);
    return point;
  }

  Values shape;
  size_t first, end;
  Lowering &lowering;
};

LogicalResult lowerSoftmax(linalg::SoftmaxOp op, Lowering &lowering) {
  Type element = getElementTypeOrSelf(op.getInput()), wide = widenedTypeOf(element);
  if (!op.hasPureTensorSemantics() || !isa<FloatType>(element) || op->getNumResults() != 1 ||
      op->getResult(0).getType() != op.getOutput().getType() ||
      element != getElementTypeOrSelf(op.getOutput()))
    return op.emitOpError("needs tensors of one float type, got ") << op->getOperandTypes();
  Emitter &builder = lowering.builder;
  Tensor input = lowering.tensor(op.getInput());
  equateShapes(input.shape, lowering.tensor(op.getOutput()).shape, lowering);
  RowView rows(input.shape, op.getDimension(), op.getDimension() + 1, lowering);

  Tensor largest = rows.reduce<arith::MaxNumFOp>(wide, 1, [&](ValueRange point, Value) {
    return Values{loadAs(wide, input, point, lowering)};
  })[0];
  Tensor powers = lowering.generate(wide, input.shape, [&](ValueRange point) {
    Value x = loadAs(wide, input, point, lowering);
    // A 16-bit result has no use for the last bits of an f32.
    return math::ExpOp::create(
        builder, arith::SubFOp::create(builder, x, rows.load(largest, point)),
        element == wide ? arith::FastMathFlags::none : arith::FastMathFlags::afn);
  });
  // A sum lies between 1 and the row's length, so its reciprocal is safe.
  Tensor scales = rows.reduce<arith::AddFOp>(
      wide, 1, [&](ValueRange point, Value) { return Values{lowering.load(powers, point, wide)}; },
      [&](ValueRange sums) {
        Value one = constantOf(builder, builder.getFloatAttr(wide, 1), wide);
        return Values{arith::DivFOp::create(builder, one, sums[0])};
      })[0];
  auto shareAt = [&](ValueRange point) {
    Value power = lowering.load(powers, point, wide);
    return convertElement(builder, multiplyElements(builder, power, rows.load(scales, point)),
                          element);
  };
  lowering.define(op->getResult(0), lowering.generate(element, input.shape, shareAt));
  return success();
}

void lowerLayerNorm(graph::LayerNormOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor input = lowering.tensor(op.getInput());
  Type element = elementOf(input), wide = widenedTypeOf(element);
  Values shape = input.shape;
  size_t axis = graph::axisFromFront(op.getAxis(), std::ssize(shape));
  for (Value parameter : op->getOperands().drop_front())
    for (auto [size, own] :
         llvm::zip_equal(llvm::drop_begin(shape, axis), lowering.tensor(parameter).shape))
      size = lowering.equate(size, own);
  RowView rows(shape, axis, shape.size(), lowering);
  auto number = [&](double value) {
    return constantOf(builder, builder.getFloatAttr(wide, value), wide);
  };
  auto meanOf = [&](Value sum) -> Value {
    return arith::DivFOp::create(builder, sum, convertElement(builder, rows.length(), wide));
  };

  Tensor means = rows.reduce<arith::AddFOp>(
      wide, 1,
      [&](ValueRange point, Value) { return Values{loadAs(wide, input, point, lowering)}; },
      [&](ValueRange sums) { return Values{meanOf(sums[0])}; })[0];
  auto deviationAt = [&](ValueRange point) -> Value {
    Value x = loadAs(wide, input, point, lowering);
    return arith::SubFOp::create(builder, x, rows.load(means, point));
  };
  // The mean of the deviations is what the first mean lost to rounding.
  SmallVector<Tensor> errorsAndScales = rows.reduce<arith::AddFOp>(
      wide, 2,
      [&](ValueRange point, Value) {
        Value deviation = deviationAt(point);
        return Values{deviation, multiplyElements(builder, deviation, deviation)};
      },
      [&](ValueRange sums) {
        // A 16-bit result has no use for the last bits, and its kernel no time for divisions.
        bool isExact = element == wide;
        auto share = [&](Value sum) {
          return isExact ? meanOf(sum) : multiplyElements(builder, sum, meanOf(number(1)));
        };
        Value error = share(sums[0]), square = share(sums[1]);
        Value variance =
            arith::SubFOp::create(builder, square, multiplyElements(builder, error, error));
        variance = arith::MaximumFOp::create(builder, variance, number(0));
        variance = addElements(builder, variance, number(op.getEpsilon().convertToDouble()));
        if (!isExact)
          return Values{error, math::RsqrtOp::create(builder, variance)};
        Value deviation = math::SqrtOp::create(builder, variance);
        return Values{error, arith::DivFOp::create(builder, number(1), deviation)};
      });

  auto elementAt = [&](ValueRange point) {
    auto parameterAt = [&](Value parameter) {
      return loadAs(wide, lowering.tensor(parameter), point.drop_front(axis), lowering);
    };
    Value y = deviationAt(point);
    y = arith::SubFOp::create(builder, y, rows.load(errorsAndScales[0], point));
    y = multiplyElements(builder, y, rows.load(errorsAndScales[1], point));
    if (op.getWeight())
      y = multiplyElements(builder, y, parameterAt(op.getWeight()));
    if (op.getBias())
      y = addElements(builder, y, parameterAt(op.getBias()));
    return convertElement(builder, y, element);
  };
  lowering.define(op, lowering.generate(element, shape, elementAt));
}

/// Finds the best value, and then the least position that holds it. Both can be taken in any order.
template <typename Op, typename BestFloat, typename BestInteger>
void lowerArgReduction(Op op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor input = lowering.tensor(op.getInput());
  if (!op.getAxis())
    input.shape = {lowering.sizes.product(input.shape)};
  size_t axis = graph::axisFromFront(op.getAxis().value_or(0), std::ssize(input.shape));
  RowView rows(input.shape, axis, axis + 1, lowering);
  lowering.requireAtLeast(rows.length(), lowering.sizes.constant(1), "the axis must not be empty");

  bool isFloat = isa<FloatType>(elementOf(input));
  // Bools and bytes compare as signed numbers once they are wider.
  Type type = elementOf(input).getIntOrFloatBitWidth() <= 8 ? builder.getI32Type()
                                                            : widenedTypeOf(elementOf(input));
  auto elementAt = [&](ValueRange point, Value) {
    return Values{loadAs(type, input, point, lowering)};
  };
  Tensor best = isFloat ? rows.reduce<BestFloat>(type, 1, elementAt)[0]
                        : rows.reduce<BestInteger>(type, 1, elementAt)[0];
  auto positionIfBest = [&](ValueRange point, Value position) {
    Value x = loadAs(type, input, point, lowering), wanted = rows.load(best, point), isBest;
    if (isFloat) {
      Value isEqual = arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, x, wanted);
      Value isNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, x, x);
      isBest = arith::OrIOp::create(builder, isEqual, isNan);
    } else {
      isBest = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, x, wanted);
    }
    return Values{arith::SelectOp::create(builder, isBest, position, rows.length())};
  };
  Tensor positions = rows.reduce<arith::MinSIOp>(builder.getIndexType(), 1, positionIfBest)[0];
  positions.indexBound = rows.length();
  lowering.define(op, positions);
}

} // namespace

void addRowReductionRules(Rules &rules) {
  rules.add(lowerArgReduction<graph::ArgmaxOp, arith::MaximumFOp, arith::MaxSIOp>);
  rules.add(lowerArgReduction<graph::ArgminOp, arith::MinimumFOp, arith::MinSIOp>);
  rules.add(lowerLayerNorm);
  rules.add(lowerSoftmax);
}

} // namespace sluice
