#include "passes/lowering/ops/Detection.h"

#include "dialects/graph/ops/Detection.h"
#include "passes/idioms/Matching.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Sorting.h"
#include "runtime/library/Suppression.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;

/// A constant needs no kernel to fill its buffer.
Value bufferOf(Value scalar, Lowering &lowering) {
  Attribute known;
  if (!matchPattern(scalar, m_Constant(&known)))
    return lowering.hold(scalar).buffer;
  return stream::ConstantOp::create(
      lowering.builder, stream::BufferType::get(scalar.getType(), lowering.place),
      DenseElementsAttr::get(RankedTensorType::get({}, scalar.getType()), known));
}

/// Brings the operands of `graph.nms` into the kernel's form. One image is a batch of 1.
class NmsLowering {
public:
  NmsLowering(graph::NmsOp op, Lowering &lowering)
      : op(op), lowering(lowering), builder(lowering.builder), sizes(lowering.sizes),
        isBatch(op.getBoxes().getType().getRank() == 3) {}

  void emit() {
    Tensor boxes = batchOf(op.getBoxes());
    shape = {boxes.shape[0], boxes.shape[1]};
    for (Value operand : Values{op.getScores(), op.getValid(), op.getClasses()})
      if (operand)
        for (auto [size, given] : llvm::zip(shape, batchOf(operand).shape))
          size = lowering.equate(size, given);
    if (op.getScores() && !idioms::descendsAlongRows(op.getScores()))
      order =
          sortRows(crop(batchOf(op.getScores()), shape, lowering), Direction::Descending, lowering)
              .order;

    Value threshold = lowering.scalars.lookup(op.getThreshold());
    Candidates candidates{arrange(boxes, threshold.getType()), threshold, findMostKept()};
    if (op.getValid())
      candidates.validity = findValidity();
    if (op.getClasses())
      candidates.classes = arrange(batchOf(op.getClasses()), builder.getI64Type());
    Survivors survivors = suppress(candidates, lowering);

    lowering.define(op.getKept(), order.buffer ? unsort(survivors.positions) : survivors.positions);
    lowering.define(op.getCounts(),
                    Tensor{survivors.counts.buffer, isBatch ? Values{shape[0]} : Values()});
  }

private:
  Tensor batchOf(Value value) {
    Tensor tensor = lowering.tensor(value);
    if (!isBatch)
      tensor.shape.insert(tensor.shape.begin(), sizes.constant(1));
    return tensor;
  }

  /// Which box of its image stands at a point of the walk.
  Value boxAt(ValueRange point) {
    return order.buffer ? lowering.clamp(loadIndex(order, point.take_front(2), lowering), shape[1])
                        : point[1];
  }

  /// In the order of the walk.
  Tensor arrange(const Tensor &source, Type element) {
    Values wanted = shape;
    if (source.shape.size() == 3)
      wanted.push_back(sizes.constant(4));
    if (!order.buffer && source.shape == wanted && elementOf(source) == element)
      return source;
    return lowering.generate(element, wanted, [&](ValueRange point) {
      Values from{point[0], boxAt(point)};
      // A size on the device that should be 4 may have failed its check.
      if (point.size() == 3)
        from.push_back(source.shape[2] == wanted[2] ? point[2]
                                                    : lowering.clamp(point[2], source.shape[2]));
      return convertElement(builder, lowering.load(source, from, elementOf(source)), element);
    });
  }

  Tensor findValidity() {
    Tensor valid = batchOf(op.getValid());
    if (elementOf(valid).isInteger(1))
      return arrange(valid, builder.getI1Type());
    lowering.nest(shape[0], [&](ValueRange image) {
      Value count = loadIndex(valid, image, lowering);
      lowering.check(arith::CmpIOp::create(builder, CmpIPredicate::ule, count, shape[1]),
                     "the number of valid boxes must be in [0, {limit}], got {value}", count,
                     shape[1]);
    });
    return lowering.generate(builder.getI1Type(), shape, [&](ValueRange point) -> Value {
      Value box = boxAt(point);
      return arith::CmpIOp::create(builder, CmpIPredicate::slt, box,
                                   loadIndex(valid, point[0], lowering));
    });
  }

  Value findMostKept() {
    if (!op.getLimit())
      return shape[1];
    Value limit = lowering.scalars.lookup(op.getLimit()), zero = sizes.constant(0);
    lowering.requireAtLeast(limit, zero, "the limit must not be negative, got {value}");
    if (sizes.capacity(limit))
      return sizes.min(sizes.atLeast(limit, 0), shape[1]);
    Value most =
        arith::MinSIOp::create(builder, arith::MaxSIOp::create(builder, limit, zero), shape[1]);
    return lowering.countIn(lowering.hold(most).buffer, shape[1]);
  }

  Tensor unsort(const Tensor &positions) {
    Tensor kept = lowering.generate(builder.getIndexType(), positions.shape, [&](ValueRange rank) {
      Values point = pointAt(
          builder, lowering.clamp(loadIndex(positions, rank, lowering), positions.indexBound),
          shape);
      return offsetOf(builder, {point[0], boxAt(point)}, shape);
    });
    kept.indexBound = positions.indexBound;
    return kept;
  }

  graph::NmsOp op;
  Lowering &lowering;
  Emitter &builder;
  Sizes &sizes;
  bool isBatch;
  /// B and P.
  Values shape;
  /// Unset if the boxes are in order.
  Tensor order;
};

void lowerNms(graph::NmsOp op, Lowering &lowering) { NmsLowering(op, lowering).emit(); }

} // namespace

Survivors suppress(const Candidates &candidates, Lowering &lowering) {
  using namespace runtime::nms_option;
  Emitter &builder = lowering.builder;
  Sizes &sizes = lowering.sizes;
  Type i64 = builder.getI64Type();
  auto bufferOrFiller = [&](const Tensor &tensor, Type element) {
    return tensor.buffer ? tensor.buffer : bufferOf(zeroOf(builder, element), lowering);
  };
  int64_t options = (candidates.validity.buffer ? hasValidity : 0) |
                    (candidates.classes.buffer ? hasClasses : 0) |
                    (candidates.isInclusive ? isInclusive : 0);
  Value images = candidates.boxes.shape[0], boxes = candidates.boxes.shape[1];
  Value mostKept = sizes.min(candidates.mostKept, boxes), room = sizes.mul(images, mostKept);
  Value positions = lowering.allocate(i64, room).buffer, total = lowering.allocateCount();
  Tensor counts = lowering.allocate(i64, images), starts = lowering.allocate(i64, images);
  lowering.call(
      {"nms",
       {candidates.boxes.buffer, bufferOrFiller(candidates.validity, builder.getI1Type()),
        bufferOrFiller(candidates.classes, i64), bufferOf(candidates.threshold, lowering)},
       {positions, counts.buffer, starts.buffer, total},
       {images, boxes, mostKept, sizes.constant(options)}});
  return {{positions, {lowering.countIn(total, room)}, sizes.mul(images, boxes)}, counts, starts};
}

void addDetectionRules(Rules &rules) {
  rules.add(lowerNms);
  addProposalRules(rules);
}

} // namespace sluice
