#include "dialects/graph/ops/Detection.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Detection.h"
#include "passes/lowering/ops/Real.h"
#include "passes/lowering/ops/Sorting.h"

#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

constexpr double defaultThreshold = 0.7;

/// Four corners for each anchor.
SmallVector<float> makeAnchors(double stride, ArrayAttr ratios, ArrayAttr scales) {
  SmallVector<float> corners;
  double centre = (stride - 1) / 2;
  for (auto ratio : ratios.getAsRange<FloatAttr>()) {
    double width =
        std::floor(std::sqrt(std::floor(stride * stride / ratio.getValueAsDouble())) + 0.5);
    double height = std::floor(width * ratio.getValueAsDouble() + 0.5);
    for (auto scale : scales.getAsRange<FloatAttr>())
      for (double sign : {-1, 1})
        for (double side : {width, height})
          corners.push_back(
              static_cast<float>(centre + sign * (side * scale.getValueAsDouble() - 1) / 2));
  }
  return corners;
}

/// The ends of a box along x or along y.
struct Span {
  Real low;
  Real high;

  Real length() const { return high - low + 1; }
};

/// Axis 0 is x and axis 1 is y, as in a box's corners and in its deltas.
template <typename Op>
class ProposalLowering {
public:
  ProposalLowering(Op op, Lowering &lowering)
      : op(op), lowering(lowering), builder(lowering.builder), sizes(lowering.sizes),
        f32(builder.getF32Type()), cls(lowering.tensor(op.getCls())),
        deltas(lowering.tensor(op.getDeltas())), info(lowering.tensor(op.getImInfo())) {}

  void emit() {
    placeAnchors();
    checkShapes();
    checkImageSizes();
    auto [boxes, costs] = decodeAll();

    Value candidates = costs.shape[1];
    auto most = static_cast<int32_t>(op.getPreN());
    Sorted best = most > 0 ? topOfRows(costs, sizes.constant(most), Direction::Ascending, lowering)
                           : sortRows(costs, Direction::Ascending, lowering);
    Values shape{images, best.order.shape[1], sizes.constant(4)};
    Tensor sorted = lowering.generate(f32, shape, [&](ValueRange point) {
      Value candidate =
          lowering.clamp(loadIndex(best.order, point.drop_back(), lowering), candidates);
      return lowering.load(boxes, {point[0], candidate, point[2]}, f32);
    });

    Value threshold = op.getThreshold() ? lowering.scalars.lookup(op.getThreshold())
                                        : Real::constant(builder, f32, defaultThreshold);
    Candidates walk{sorted, threshold, sizes.constant(op.getPostN()), /*isInclusive=*/true};
    defineResults(sorted, best.values, suppress(walk, lowering));
  }

private:
  /// Axis 1 is clamped unless it is fixed, since its check may be one that fails on the device.
  Real loadReal(const Tensor &tensor, Values point) {
    if (!getConstantIntValue(tensor.shape[1]))
      point[1] = lowering.clamp(point[1], tensor.shape[1]);
    return {builder, lowering.load(tensor, point, f32)};
  }

  Real asReal(Value index) {
    Value number = arith::IndexCastOp::create(builder, builder.getI64Type(), index);
    return {builder, convertElement(builder, number, f32)};
  }

  Real imageSide(Value image, int axis) {
    return loadReal(info, {image, sizes.constant(1 - axis)});
  }

  void placeAnchors() {
    SmallVector<float> corners = makeAnchors(op.getStride(), op.getRatios(), op.getScales());
    int64_t count = std::ssize(corners) / 4;
    auto table = DenseElementsAttr::get(RankedTensorType::get({count, 4}, f32), ArrayRef(corners));
    anchors = {
        stream::ConstantOp::create(builder, stream::BufferType::get(f32, lowering.place), table),
        {sizes.constant(count), sizes.constant(4)}};
  }

  void checkShapes() {
    images = lowering.equate(lowering.equate(cls.shape[0], deltas.shape[0]), info.shape[0]);
    if (std::is_same_v<Op, graph::ProposalOp>)
      images = lowering.equate(sizes.constant(1), images);
    lowering.equate(sizes.mul(anchors.shape[0], sizes.constant(2)), cls.shape[1]);
    lowering.equate(sizes.mul(anchors.shape[0], sizes.constant(4)), deltas.shape[1]);
    lowering.equate(sizes.constant(3), info.shape[1]);
    for (int axis : {0, 1})
      cells[axis] = lowering.equate(cls.shape[3 - axis], deltas.shape[3 - axis]);
    lowering.requireAtLeast(sizes.mul(cells[0], cells[1]), sizes.constant(1),
                            "the feature map must not be empty");
  }

  void checkImageSizes() {
    lowering.nest(images, [&](ValueRange image) {
      for (int axis : {1, 0}) {
        Real side = imageSide(image[0], axis);
        checkReal(side / op.getStride() < asReal(cells[axis]) + 1,
                  axis == 0 ? "an image of width {real} does not fit a map of {limit} columns"
                            : "an image of height {real} does not fit a map of {limit} rows",
                  side, cells[axis], lowering);
      }
    });
  }

  /// Steps 2 to 4, at a point (image, y, x, anchor).
  Span decode(ValueRange point, int axis) {
    Value firstChannel = arith::MulIOp::create(builder, point[3], sizes.constant(4));
    auto delta = [&](int number) {
      Value channel = arith::AddIOp::create(builder, firstChannel, sizes.constant(number));
      return loadReal(deltas, {point[0], channel, point[1], point[2]});
    };
    Real shift = asReal(point[2 - axis]) * op.getStride();
    auto corner = [&](int number) { return loadReal(anchors, {point[3], sizes.constant(number)}); };
    Span span{corner(axis) + shift, corner(axis + 2) + shift};
    if (op.getIouLoss()) {
      span = {span.low + delta(axis), span.high + delta(axis + 2)};
    } else {
      Real length = span.length();
      Real centre = delta(axis) * length + (span.low + (length - 1) * 0.5);
      Real reach = (delta(axis + 2).template apply<math::ExpOp>() * length - 1) * 0.5;
      span = {centre - reach, centre + reach};
    }
    Real edge = imageSide(point[0], axis) - 1;
    auto clip = [&](Real end) {
      end = edge.replacedIf(end < edge, end);
      return end.replacedIf(end < end.like(0), end.like(0));
    };
    return {clip(span.low), clip(span.high)};
  }

  /// Step 5.
  Value isPadding(ValueRange point, int axis) {
    Real strides = imageSide(point[0], axis) / op.getStride();
    return strides < asReal(point[2 - axis]) + 1;
  }

  /// The candidates' boxes, and their negated scores: an ascending sort puts NaN last.
  std::pair<Tensor, Tensor> decodeAll() {
    Values grid{images, cells[1], cells[0], anchors.shape[0]}, cornerGrid = grid;
    cornerGrid.push_back(sizes.constant(4));
    Tensor boxes = lowering.allocate(f32, cornerGrid);
    Tensor costs = lowering.generate(f32, grid, [&](ValueRange point) -> Value {
      auto either = [&](Value left, Value right) {
        return arith::OrIOp::create(builder, left, right);
      };
      std::array spans{decode(point, 0), decode(point, 1)};
      Real least = loadReal(info, {point[0], sizes.constant(2)}) * op.getMinSize();
      Value isSmall = either(spans[0].length() < least, spans[1].length() < least);
      Value isRejected = either(isSmall, either(isPadding(point, 0), isPadding(point, 1)));
      auto storeCorner = [&](int number, Real corner, double outward) {
        lowering.store(corner.replacedIf(isSmall, corner + least * outward), boxes,
                       {point[0], point[1], point[2], point[3], sizes.constant(number)});
      };
      for (int axis : {0, 1}) {
        storeCorner(axis, spans[axis].low, -0.5);
        storeCorner(axis + 2, spans[axis].high, 0.5);
      }
      Value channel = arith::AddIOp::create(builder, anchors.shape[0], point[3]);
      Real score = loadReal(cls, {point[0], channel, point[1], point[2]});
      return arith::NegFOp::create(builder, score.replacedIf(isRejected, score.like(-1)));
    });
    Value candidates = rowLengthOf(grid, sizes);
    return {{boxes.buffer, {images, candidates, sizes.constant(4)}},
            {costs.buffer, {images, candidates}}};
  }

  /// Step 9: where in its image's sorted boxes a row (image, j) is.
  Value survivorAt(ValueRange row, const Survivors &survivors, Value boxesPerImage) {
    Value rank =
        arith::RemUIOp::create(builder, row[1], loadIndex(survivors.counts, row[0], lowering));
    Value slot =
        arith::AddIOp::create(builder, loadIndex(survivors.starts, row[0], lowering), rank);
    Value position = loadIndex(survivors.positions,
                               lowering.clamp(slot, survivors.positions.shape[0]), lowering);
    Value imageStart = arith::MulIOp::create(builder, row[0], boxesPerImage);
    return lowering.clamp(arith::SubIOp::create(builder, position, imageStart), boxesPerImage);
  }

  void defineResults(const Tensor &boxes, const Tensor &costs, const Survivors &survivors) {
    Value each = sizes.constant(op.getPostN()), rows = sizes.mul(images, each);
    Tensor rois = lowering.allocate(f32, {images, each, sizes.constant(5)});
    Tensor scores = lowering.generate(f32, {images, each}, [&](ValueRange row) -> Value {
      Value box = survivorAt(row, survivors, boxes.shape[1]);
      lowering.store(asReal(row[0]), rois, {row[0], row[1], sizes.constant(0)});
      for (int corner = 0; corner < 4; ++corner)
        lowering.store(lowering.load(boxes, {row[0], box, sizes.constant(corner)}, f32), rois,
                       {row[0], row[1], sizes.constant(corner + 1)});
      return arith::NegFOp::create(builder, lowering.load(costs, {row[0], box}, f32));
    });
    lowering.define(op.getRois(), Tensor{rois.buffer, {rows, sizes.constant(5)}});
    if (op.getScores())
      lowering.define(op.getScores(), Tensor{scores.buffer, {rows, sizes.constant(1)}});
    if (op.getCounts())
      lowering.define(op.getCounts(), survivors.counts);
  }

  Op op;
  Lowering &lowering;
  Emitter &builder;
  Sizes &sizes;
  Type f32;
  Tensor cls, deltas, info, anchors;
  Value images;
  /// Of the feature map, along each axis.
  std::array<Value, 2> cells;
};

template <typename Op>
void lowerProposal(Op op, Lowering &lowering) {
  ProposalLowering<Op>(op, lowering).emit();
}

} // namespace

void addProposalRules(Rules &rules) {
  rules.add(lowerProposal<graph::MultiProposalOp>);
  rules.add(lowerProposal<graph::ProposalOp>);
}

} // namespace sluice
