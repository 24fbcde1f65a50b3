#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

namespace sluice::onnx {
namespace {

/// The axes that an input or an attribute names, or else the first `count`.
Integers axesOrFirst(Node &node, size_t input, int64_t count) {
  Axes first = firstAxes(count);
  return node.list("axes", input).value_or(Integers(first.begin(), first.end()));
}

Tensor sliceAsAsked(Node &node) {
  Tensor x = node.input(0);
  Integers starts = node.input(1).integers(), ends = node.input(2).integers();
  Integers axes = axesOrFirst(node, 3, std::ssize(starts));
  Integers steps = node.optionalInput(4) ? node.input(4).integers() : Integers(axes.size(), 1);
  starts = byAxis(axes, starts, x.rank(), 0);
  ends = byAxis(axes, ends, x.rank(), INT64_MAX);
  steps = byAxis(axes, steps, x.rank(), 1);
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    x = slice(x, axis, starts[axis], ends[axis], steps[axis]);
  return x;
}

Integers lengthsOfParts(Node &node, const Integer &length) {
  int64_t count = node.outputCount();
  if (count == 0 || node.integer("num_outputs", count) != count)
    fail("num_outputs must be the number of outputs, which is {}", count);
  if (std::optional<Integers> given = node.list("split", 1))
    return *given;
  Integers lengths(count, (length + (count - 1)) / count);
  lengths.back() = max(length - lengths.front() * (count - 1), 0);
  return lengths;
}

Tensors split(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node.integer("axis", 0), x.rank());
  Integers lengths = lengthsOfParts(node, x.dim(axis)), bounds{0};
  Integer isWrong = 0;
  for (const Integer &length : lengths) {
    bounds.push_back(bounds.back() + length);
    isWrong = max(isLess(length, 0), isWrong);
  }
  isWrong = max(negation(isEqual(bounds.back(), x.dim(axis))), isWrong);
  x = checked(x, isWrong, "the parts must add up to the length of the axis");
  Tensors parts;
  for (const Integer &length : lengths) {
    Tensor part = slice(x, axis, bounds[parts.size()], bounds[parts.size() + 1]);
    // A reshape makes a fixed length static, and a symbol shows that others are equal.
    parts.push_back(length.known() ? reshape(part, spliced(part.shape(), axis, axis + 1, {length}))
                                   : part.resized(part.value, axis, length.symbol));
  }
  return parts;
}

Tensor padWithElements(const Tensor &whole, int64_t axis, const Integer &before,
                       const Integer &after, std::string_view mode) {
  if (before.is(0) && after.is(0))
    return whole;
  Integer start = max(0 - before, 0), end = max(whole.dim(axis) + min(after, 0), 0);
  Tensor x = slice(whole, axis, start, end);
  Integer length = x.dim(axis), added = max(before, 0);
  Tensor indices = positions(*x.context, length + added + max(after, 0)) - added;
  if (mode != "reflect")
    return take(x, indices, axis, mode == "edge" ? IndexMode::Clip : IndexMode::Wrap);
  Integer period = max(length * 2 - 2, 1);
  indices = apply(Binary::Remainder, indices, period);
  return take(x, apply(Binary::Minimum, indices, Tensor(period) - indices), axis);
}

Tensor padAsAsked(Node &node) {
  Tensor x = node.input(0);
  std::string_view mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
  Integers pads = node.input(1).integers(), axes = axesOrFirst(node, 3, x.rank());
  int64_t half = std::ssize(pads) / 2;
  Integers before = byAxis(axes, between(pads, 0, half), x.rank(), 0);
  Integers after = byAxis(axes, between(pads, half, std::ssize(pads)), x.rank(), 0);
  Tensor given = x, fill = node.hasInput(2) ? reshape(node.input(2), {})
                                            : cast(tensorOf(node.context, Integer(0)), x.dtype());
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    x = mode == "constant" ? pad(x, axis, before[axis], after[axis], fill.value)
                           : padWithElements(x, axis, before[axis], after[axis], mode);
  if (mode != "constant" || x.rank() != 1 || !given.elements || !fill.elements ||
      !before[0].known())
    return x;
  return x.withElements([&](const Point &point) {
    uint64_t source = static_cast<uint64_t>(point[0]) - *before[0].known();
    return source < given.elements->size() ? given.elements->at(source) : fill.integer();
  });
}

Tensor centerCropPad(Node &node) {
  Tensor x = node.input(0);
  Integers lengths = node.input(1).integers();
  Axes axes = distinctAxes(node.numbers("axes"), x.rank());
  if (axes.size() != lengths.size())
    fail("needs one size for each of {} axes, got {}", axes.size(), lengths.size());
  for (size_t index = 0; index < axes.size(); ++index) {
    Integer added = lengths[index] - x.dim(axes[index]), before = quotient(added, 2);
    x = pad(x, axes[index], before, added - before);
  }
  return x;
}

Tensor reverseSequence(Node &node) {
  Tensor x = node.input(0);
  require(node.input(1).value, "the lengths", integers, {1, 1});
  int64_t batch = node.integer("batch_axis", 1), time = node.integer("time_axis", 0);
  if (batch < 0 || batch > 1 || time != 1 - batch)
    fail("batch_axis and time_axis must be 0 and 1, got {} and {}", batch, time);
  Tensor lengths = addAxes(reshape(node.input(1), {x.dim(batch)}), {time});
  Tensor steps = addAxes(positions(node.context, x.dim(time)), {batch});
  Values coordinates(2, addAxes(positions(node.context, x.dim(batch)), {time}).value);
  coordinates[time] = where(steps < lengths, lengths - steps - 1, steps).value;
  return x.like(node.g.gather(x.value, coordinates));
}

} // namespace

void addSlicing(Ops &ops) {
  ops["CenterCropPad"] = centerCropPad;
  ops["Pad"] = padAsAsked;
  ops["ReverseSequence"] = reverseSequence;
  ops["Slice"] = sliceAsAsked;
  ops["Split"] = split;
}

} // namespace sluice::onnx
