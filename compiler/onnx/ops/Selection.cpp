#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

namespace sluice::onnx {
namespace {

Tensor flatten(const Tensor &x) { return reshape(x, {product(x.shape())}); }

Tensor nonzero(const Tensor &x) { return {*x.context, x.graph().nonzero(x.value)}; }

Tensor compress(Node &node) {
  std::optional<int64_t> given = node.optionalInteger("axis");
  Tensor x = given ? node.input(0) : flatten(node.input(0)), condition = node.input(1);
  require(condition.value, "the condition", bools, {1, 1});
  int64_t axis = axisOf(given.value_or(0), x.rank());
  // Otherwise the condition may be shorter than the axis.
  if (axis == 0 && node.context.mustBeEqual(condition.sizes[0], x.sizes[0]))
    return x.resized(node.g.booleanMask(x.value, condition.value), 0);
  return take(x, dropAxes(nonzero(condition), {1}), axis);
}

Tensors unique(Node &node) {
  Tensor x = node.input(0);
  std::optional<int64_t> axis = node.optionalInteger("axis");
  bool isSorted = node.flag("sorted", true), isWhole = !isSorted || node.outputCount() > 1;
  Values all = node.g.unique(x.value, {axis, isWhole, isWhole, isWhole});
  Tensor items = axis ? x.resized(all[0], *axis) : Tensor(node.context, all[0]);
  if (!isWhole)
    return {items};
  Integers count{items.dim(axis.value_or(0))};
  Tensor first = x.shaped(all[1], count), counts = x.shaped(all[3], count);
  Tensor inverse = x.shaped(all[2], {axis ? x.dim(*axis) : product(x.shape())});
  if (isSorted)
    return {items, first, inverse, counts};
  Tensor order = first.like(node.g.argsort(first.value));
  return {take(items, order, axis.value_or(0)), take(first, order, 0),
          take(order.like(node.g.argsort(order.value)), inverse, 0), take(counts, order, 0)};
}

Tensors topK(Node &node) {
  node.ignore("sorted");
  Tensor x = node.input(0);
  Integer k = node.input(1).integer();
  int64_t axis = node.integer("axis", -1);
  auto [values, indices] = node.g.topK(x.value, k.value, {axis, !node.flag("largest", true)});
  return {x.resized(values, axis, k.symbol), x.resized(indices, axis, k.symbol)};
}

/// The low corner and then the high one. Overlaps do not depend on which axis is x.
Tensor cornersOf(const Tensor &boxes, bool isCentred) {
  Tensor first = slice(boxes, 2, 0, 2), second = slice(boxes, 2, 2, 4);
  if (isCentred) {
    Tensor half = second / 2;
    second = first + half;
    first = first - half;
  }
  Values both{apply(Binary::Minimum, first, second).value,
              apply(Binary::Maximum, first, second).value};
  return boxes.like(boxes.graph().concat(both, 2));
}

Tensor nonMaxSuppression(Node &node) {
  Graph &g = node.g;
  Tensor boxes = node.input(0), scores = node.input(1);
  require(boxes.value, "the boxes", floats, {3, 3});
  require(scores.value, "the scores", floats, {3, 3});
  Integer batch = scores.dim(0), classes = scores.dim(1), count = scores.dim(2);
  // Each class of each image is suppressed by itself.
  boxes = cornersOf(reshape(boxes, {batch, count, 4}), node.flag("center_point_box"));
  boxes = broadcastTo(addAxes(boxes, {1}), {batch, classes, count, 4});
  boxes = reshape(boxes, {batch * classes, count, 4});
  scores = reshape(scores, {batch * classes, count});
  Integer limit = node.optionalInput(2) ? max(node.input(2).integer(), 0) : 0;
  NmsOptions options{.scores = scores.value, .limit = limit.value};
  if (std::optional<Tensor> least = node.optionalInput(4))
    options.valid = (reshape(*least, {}) < scores).value;
  Value overlap = node.optionalInput(3) ? reshape(node.input(3), {}).value : 0.0;
  Tensor kept = addAxes({node.context, g.nms(boxes.value, overlap, options).first}, {1});
  Integer boxCount = max(count, 1), classCount = max(classes, 1);
  Tensor list = apply(Binary::FloorDivide, kept, boxCount);
  return kept.like(g.concat({apply(Binary::FloorDivide, list, classCount).value,
                             apply(Binary::Remainder, list, classCount).value,
                             apply(Binary::Remainder, kept, boxCount).value},
                            1));
}

} // namespace

void addSelection(Ops &ops) {
  ops["Compress"] = compress;
  ops["NonMaxSuppression"] = nonMaxSuppression;
  ops["NonZero"] = [](Node &node) { return transpose(nonzero(node.input(0)), {1, 0}); };
  ops["TopK"] = topK;
  ops["Unique"] = unique;
}

} // namespace sluice::onnx
