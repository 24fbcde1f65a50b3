#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

Tensor shapeOf(Node &node) {
  Tensor x = node.input(0);
  auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  int64_t start = clamp(node.integer("start", 0)), end = clamp(node.integer("end", x.rank()));
  return tensorOf(node.context, between(x.shape(), start, std::max(start, end)));
}

/// Whether it may be a 0 or a -1 that stands for another size. The size of a tensor is taken for
/// itself, as are sums, products and quotients of such, so that they keep their symbols and bounds.
bool mayBeSpecial(const Integer &size) {
  return size.known() || size.isSelected || !size.isNonNegative();
}

Tensor reshapeAsAsked(Node &node) {
  Tensor x = node.input(0);
  Integers asked = node.input(1).integers(), own = x.shape(), copied = asked;
  if (!node.flag("allowzero"))
    for (size_t axis = 0; axis < std::min(asked.size(), own.size()); ++axis)
      if (mayBeSpecial(asked[axis]))
        copied[axis] = max(isEqual(asked[axis], 0) * own[axis] + min(asked[axis], 0), asked[axis]);
  if (std::ranges::count(asked, "-1", &Integer::symbol) > 0)
    return reshape(x, copied);
  // The compiler bounds a quotient only if its divisor is not negative.
  Integers sizes = copied, divisors;
  for (const Integer &size : copied)
    divisors.push_back(max(size, 0));
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis)
    if (Integer isRest = isEqual(asked[axis], -1); !isRest.is(0))
      sizes[axis] = max(isRest * restOf(own, spliced(divisors, axis, axis + 1, {-1})), sizes[axis]);
  return reshape(x, sizes);
}

Tensor squeeze(Node &node) {
  Tensor x = node.input(0);
  std::optional<Integers> axes = node.list("axes", 1);
  if (axes)
    return dropAxes(x, *axes);
  // The rank cannot depend on the sizes, so a dynamic axis stays, and must not be 1.
  Integers kept = x.shape();
  std::erase_if(kept, [](const Integer &size) { return size.is(1); });
  Integer isWrong = 0;
  for (const Integer &size : kept)
    isWrong = max(isEqual(size, 1), isWrong);
  return checked(reshape(x, kept), isWrong, "needs axes if a dynamic axis is 1");
}

Tensor unsqueeze(Node &node) {
  std::optional<Integers> axes = node.list("axes", 1);
  if (!axes)
    fail("needs axes");
  return addAxes(node.input(0), *axes);
}

Tensor permute(Node &node) {
  Axes reversed = firstAxes(node.input(0).rank());
  std::ranges::reverse(reversed);
  return transpose(node.input(0), node.numbers("perm").value_or(reversed));
}

Tensor expand(Node &node) {
  Tensor x = node.input(0);
  Integers asked = node.input(1).integers();
  Integers sizes = broadcastSizes(x.shape(), asked);
  Integer isWrong = 0;
  for (auto want = asked.rbegin(), size = sizes.rbegin(); want != asked.rend(); ++want, ++size)
    if (!want->is(1) && !node.context.mustBeEqual(want->symbol, size->symbol))
      isWrong = max(negation(max(isEqual(*want, *size), isEqual(*want, 1))), isWrong);
  return broadcastTo(checked(x, isWrong, "the sizes must broadcast"), sizes);
}

Tensor concat(Node &node) {
  Tensors parts = node.alikeInputs();
  int64_t axis = axisOf(node.integer("axis"), parts.front().rank());
  Values values;
  Integer length = 0;
  for (const Tensor &part : parts) {
    values.push_back(part.value);
    length = length + part.dim(axis);
  }
  Tensor result = parts.front().resized(node.g.concat(values, axis), axis, length.symbol);
  auto isSmall = [](const Tensor &part) { return part.elements || part.ceiling; };
  auto isOpen = [](const Tensor &part) { return std::ranges::count(part.staticShape(), dynamic); };
  if (std::ranges::none_of(parts, isSmall) || std::ranges::any_of(parts, isOpen))
    return result;
  return result.withElements([&](Point point) {
    auto part = parts.begin();
    for (; point[axis] >= part->staticShape()[axis]; ++part)
      point[axis] -= part->staticShape()[axis];
    // One size from the data should not hide the others.
    if (!part->elements)
      part->elements = part->integers();
    return part->at(point);
  });
}

Tensor tile(Node &node) {
  Tensor x = node.input(0);
  Integers repeats = node.input(1).integers();
  if (std::ssize(repeats) != x.rank())
    fail("needs a count for each of {} axes, got {}", x.rank(), repeats.size());
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (!repeats[axis].is(1))
      x = take(x, positions(node.context, x.dim(axis) * repeats[axis]), axis, IndexMode::Wrap);
  Tensor given = node.input(0);
  if (!given.elements)
    return x;
  return x.withElements([&](Point point) {
    std::ranges::transform(point, given.staticShape(), point.begin(), std::modulus());
    return given.at(point);
  });
}

Integer blockSizeOf(Node &node) {
  require(node.input(0).value, "the input", anyDType, {4, 4});
  int64_t size = node.integer("blocksize");
  if (size < 1 || size > INT32_MAX)
    fail("blocksize must be positive and below 2^31, got {}", size);
  return size;
}

bool isDepthFirst(Node &node) { return node.choice("mode", {"DCR", "CRD"}) == "DCR"; }

Tensor depthToSpace(Node &node) {
  Integer block = blockSizeOf(node);
  Tensor x = node.input(0);
  Integers s = x.shape();
  Integer depth = s[1] / (block * block);
  x = isDepthFirst(node)
          ? transpose(reshape(x, {s[0], block, block, depth, s[2], s[3]}), {0, 3, 4, 1, 5, 2})
          : transpose(reshape(x, {s[0], depth, block, block, s[2], s[3]}), {0, 1, 4, 2, 5, 3});
  return reshape(x, {s[0], depth, s[2] * block, s[3] * block});
}

Tensor spaceToDepth(Node &node) {
  Integer block = blockSizeOf(node);
  Integers s = node.input(0).shape();
  Integer height = s[2] / block, width = s[3] / block;
  Tensor x = transpose(reshape(node.input(0), {s[0], s[1], height, block, width, block}),
                       isDepthFirst(node) ? Axes{0, 3, 5, 1, 2, 4} : Axes{0, 1, 3, 5, 2, 4});
  return reshape(x, {s[0], s[1] * block * block, height, width});
}

} // namespace

void addShapes(Ops &ops) {
  ops["Concat"] = concat;
  ops["DepthToSpace"] = depthToSpace;
  ops["Expand"] = expand;
  ops["Flatten"] = [](Node &node) { return asMatrix(node.input(0), node.integer("axis", 1)); };
  ops["Identity"] = [](Node &node) { return node.input(0); };
  ops["Reshape"] = reshapeAsAsked;
  ops["Shape"] = shapeOf;
  ops["Size"] = [](Node &node) { return tensorOf(node.context, product(node.input(0).shape())); };
  ops["SpaceToDepth"] = spaceToDepth;
  ops["Squeeze"] = squeeze;
  ops["Tile"] = tile;
  ops["Transpose"] = permute;
  ops["Unsqueeze"] = unsqueeze;
}

} // namespace sluice::onnx
