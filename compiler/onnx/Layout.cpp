#include "compiler/onnx/Layout.h"

#include "compiler/onnx/Arithmetic.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

/// A slice whose step is known only at run time is a gather.
Tensor sliceByIndices(const Tensor &x, int64_t axis, const Integer &start, const Integer &end,
                      const Integer &given) {
  Integer isZero = isEqual(given, 0), step = given + isZero, isBack = isLess(step, 0);
  Integer length = x.dim(axis), last = length - isBack;
  auto clamp = [&](const Integer &bound, const Integer &least) {
    return min(max(bound + isLess(bound, 0) * length, least), last);
  };
  Integer first = clamp(start, 0), count = max(0 - (first - clamp(end, 0 - isBack)) / step, 0);
  count.value = x.graph().assumeBound(count.value, length.value);
  return take(checked(x, isZero, "a step must not be 0"),
              positions(*x.context, count) * step + first, axis);
}

/// For each axis, whether it is among `axes`, and how many earlier ones are not.
std::pair<Integers, Integers> markAxes(const Integers &axes, int64_t rank) {
  Integers isMarked = byAxis(axes, Integers(axes.size(), 1), rank, 0), earlier{0};
  for (const Integer &mark : isMarked)
    earlier.push_back(earlier.back() + negation(mark));
  return {isMarked, earlier};
}

} // namespace

Integer restOf(Integers all, const Integers &sizes) {
  Integers others;
  for (const Integer &size : sizes) {
    if (auto same = std::ranges::find(all, size.symbol, &Integer::symbol); same != all.end())
      all.erase(same);
    else if (!size.is(-1))
      others.push_back(size);
  }
  auto open = std::ranges::partition(all, [](const Integer &size) { return !size.context; });
  Integer fixed = product({all.begin(), open.begin()}), divisor = product(others);
  if ((fixed / divisor * divisor).is(fixed))
    return fixed / divisor * product({open.begin(), open.end()});
  return product(all) / divisor;
}

Tensor reshape(const Tensor &x, const Integers &sizes) {
  // The builder can tell that a size is the operand's own only if it comes from the operand.
  Integers own = x.shape(), given = sizes;
  for (Integer &size : given)
    if (auto same = std::ranges::find(own, size.symbol, &Integer::symbol); same != own.end()) {
      size = *same;
      own.erase(same);
    }
  Value value = x.graph().reshape(x.value, valuesOf(given));
  if (auto open = std::ranges::find(given, "-1", &Integer::symbol); open != given.end())
    *open = restOf(x.shape(), sizes);
  Tensor result = x.shaped(value, given);
  result.number = x.number;
  size_t next = 0;
  return x.elements ? result.withElements([&](const Point &) { return x.elements->at(next++); })
                    : result;
}

Tensor asMatrix(const Tensor &x, int64_t axis) {
  axis = axis == x.rank() ? axis : axisOf(axis, x.rank());
  Integers sizes = x.shape();
  return reshape(x, {product(between(sizes, 0, axis)), product(between(sizes, axis, x.rank()))});
}

Tensor transpose(const Tensor &x, const Axes &order) {
  Integers sizes;
  for (int64_t axis : order)
    sizes.push_back(x.dim(axis));
  Tensor result = x.shaped(x.graph().transpose(x.value, order), sizes);
  if (!x.elements)
    return result;
  return result.withElements([&](const Point &point) {
    Point source(point.size());
    for (size_t axis = 0; axis < point.size(); ++axis)
      source[axisOf(order[axis], x.rank())] = point[axis];
    return x.at(source);
  });
}

Tensor take(const Tensor &x, const Tensor &indices, int64_t axis, IndexMode mode) {
  axis = axisOf(axis, x.rank());
  bool isKnown = indices.elements && allKnown(*indices.elements);
  Value chosen = isKnown && indices.rank() == 0 ? indices.integer().value : indices.value;
  Integers sizes = indices.shape();
  sizes = spliced(x.shape(), axis, axis + 1, sizes);
  Tensor result = x.shaped(x.graph().take(x.value, chosen, {axis, mode}), sizes);
  if (!x.elements || !isKnown || mode != IndexMode::Raise)
    return result;
  return result.withElements([&](const Point &point) {
    int64_t end = axis + indices.rank(), length = x.staticShape()[axis];
    int64_t index = *indices.at(between(point, axis, end)).known();
    if (index < -length || index >= length)
      fail("index {} is out of range for an axis of size {}", index, length);
    return x.at(spliced(point, axis, end, {index < 0 ? index + length : index}));
  });
}

Tensor slice(const Tensor &x, int64_t axis, const Integer &start, const Integer &end,
             const Integer &step) {
  axis = axisOf(axis, x.rank());
  if (!step.known())
    return sliceByIndices(x, axis, start, end, step);
  Integer length = x.dim(axis);
  bool isToEnd = step.known() > 0 && (end.is(length) || end.is(INT64_MAX));
  if (start.is(0) && isToEnd && step.is(1))
    return x;
  // Unlike Python, ONNX moves a start before the front onto the first element, also going back.
  Integer first = step.known() < 0 && start.known() < -1 ? max(start, 0 - length) : start;
  std::vector<Slice> slices(axis);
  slices.push_back({first.value, isToEnd ? std::nullopt : std::optional(end.value), *step.known()});
  Symbol size = x.context->symbolFor(
      text("slice {} {} {} {}", length.symbol, start.symbol, end.symbol, step.symbol));
  Tensor result = x.resized(x.graph().slice(x.value, slices), axis, size);
  if (!x.elements || !first.known())
    return result;
  first = max(first + isLess(first, 0) * length, 0);
  first = min(first, length - isLess(step, 0));
  return result.withElements([&](Point point) {
    point[axis] = *(first + step * point[axis]).known();
    return x.at(point);
  });
}

Tensor pad(const Tensor &x, int64_t axis, const Integer &before, const Integer &after,
           const Value &fill) {
  if (before.is(0) && after.is(0))
    return x;
  std::vector<Padding> paddings(x.rank());
  paddings[axisOf(axis, x.rank())] = {before.value, after.value};
  Symbol size = (x.dim(axis) + before + after).symbol;
  return x.resized(x.graph().pad(x.value, paddings, fill), axis, size);
}

Tensor checked(const Tensor &x, const Integer &isWrong, std::string_view rule) {
  if (isWrong.is(0))
    return x;
  if (isWrong.known())
    fail("{}", rule);
  return x.like(x.context->stating(rule, [&] { return take(addAxes(x, {0}), isWrong, 0).value; }));
}

Integers fromFront(const Integers &axes, int64_t rank) {
  if (std::optional<Axes> known = allKnown(axes)) {
    Axes distinct = distinctAxes(known, rank);
    return {distinct.begin(), distinct.end()};
  }
  Integers counted;
  for (const Integer &axis : axes)
    counted.push_back(axis.known() ? axisOf(*axis.known(), rank)
                                   : take(positions(*axis.context, rank), axis, 0).integer());
  return counted;
}

Integers byAxis(const Integers &axes, const Integers &values, int64_t rank,
                const Integer &otherwise) {
  if (axes.size() != values.size())
    fail("needs one value for each of {} axes, got {}", axes.size(), values.size());
  Integers counted = fromFront(axes, rank), all(rank, otherwise);
  for (int64_t axis = 0; axis < rank; ++axis)
    for (size_t index = 0; index < axes.size(); ++index)
      all[axis] = select(isEqual(counted[index], axis), values[index], all[axis]);
  return all;
}

Tensor dropAxes(const Tensor &x, const Integers &axes) {
  if (std::ssize(axes) > x.rank())
    fail("cannot drop {} axes of {}", axes.size(), x.value);
  auto [isDropped, earlier] = markAxes(axes, x.rank());
  Integers sizes(x.rank() - axes.size(), 1);
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    for (int64_t kept = 0; kept < std::ssize(sizes); ++kept) {
      Integer isSource = negation(isDropped[axis]);
      isSource = isSource * isEqual(earlier[axis], kept);
      sizes[kept] = select(isSource, x.dim(axis), sizes[kept]);
    }
  return reshape(x, sizes);
}

Tensor addAxes(const Tensor &x, const Integers &axes) {
  requireRank(x.rank() + axes.size());
  Integers own = x.shape(), sizes(own.size() + axes.size(), 1);
  auto [isAdded, earlier] = markAxes(axes, std::ssize(sizes));
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    for (int64_t source = 0; source < x.rank(); ++source)
      sizes[axis] = select(isEqual(earlier[axis], source), own[source], sizes[axis]);
    sizes[axis] = select(isAdded[axis], 1, sizes[axis]);
  }
  return reshape(x, sizes);
}

Tensor alongAxis(const Tensor &x, const Integer &given,
                 llvm::function_ref<Tensor(const Tensor &, int64_t)> op) {
  Integer axis = fromFront({given}, x.rank()).front();
  if (axis.known())
    return op(x, *axis.known());
  // Any axis is the middle one of three.
  Integers sizes = x.shape(), three(3, 1);
  for (int64_t each = 0; each < x.rank(); ++each) {
    three[0] = three[0] * select(isLess(each, axis), sizes[each], 1);
    three[1] = select(isEqual(each, axis), sizes[each], three[1]);
    three[2] = three[2] * select(isLess(axis, each), sizes[each], 1);
  }
  Tensor result = op(reshape(x, three), 1);
  if (Integer length = result.dim(1); !length.is(three[1]))
    for (int64_t each = 0; each < x.rank(); ++each)
      sizes[each] = select(isEqual(each, axis), length, sizes[each]);
  return reshape(result, sizes);
}

} // namespace sluice::onnx
