#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Slices.h"
#include "compiler/builder/Term.h"

#include <algorithm>

namespace sluice::builder {
namespace {

/// Fails for a literal that is out of range on a static axis.
void requireInRange(const Value &index, const Value &x, int64_t axis, IndexMode mode) {
  std::optional<int64_t> position = integerOf(index);
  int64_t size = axesOf(x)[axis];
  if (mode == IndexMode::Raise && position && size != dynamic &&
      (*position < -size || *position >= size))
    fail("index {} is out of bounds for axis {} with size {}", *position, axis, size);
}

/// `x`, with the axes in [first, end) as one.
Value mergeAxes(Graph &graph, Writer &w, const Value &x, int64_t first, int64_t end) {
  Values sizes = graph.shape(x);
  return graph.reshape(x,
                       spliced(sizes, first, end, {Sizes(w).product(between(sizes, first, end))}));
}

/// An index from the data, counted from the front. One that stays out of range is left as it is, so
/// that the failed check quotes it.
Value positionOf(Graph &graph, Writer &w, const Value &given, const Value &length, IndexMode mode) {
  Term index(w, given, length.type()), size(w, length), zero = size.like(0);
  if (mode == IndexMode::Wrap)
    return graph.binary(Binary::Remainder, index.value(), length);
  if (mode == IndexMode::Clip)
    return index.min(size - size.like(1)).max(zero).value();
  Term moved = index + size, isNegative = index < zero;
  return (isNegative & (zero <= moved)).select(moved, index).value();
}

/// The elements of `x` at coordinates that broadcast together. Those of the axes in [first, end)
/// come from the data. It is one loop nest, where a `take` would need more for its indices.
Value elementsAt(Graph &graph, Writer &w, const Value &x, const Values &coordinates, int64_t first,
                 int64_t end, IndexMode mode = IndexMode::Raise) {
  Values sizes = graph.shape(x);
  return map(w, coordinates, [&](const Values &point) {
    std::string names = listed(firstAxes(rankOf(x)), [&](int64_t axis) {
      Value position = axis >= first && axis < end
                           ? positionOf(graph, w, point[axis], sizes[axis], mode)
                           : point[axis];
      return w.nameOf(convert(w, position, weakType(Category::Integer)));
    });
    return w.emit({dtypeOf(x)},
                  text("tensor.extract {}[{}] : {}", w.nameOf(x), names, Writer::typeOf(x)));
  });
}

/// `x`, with `count` more axes of size 1 at its end.
Value followedByOnes(Graph &graph, const Value &x, int64_t count) {
  return rankOf(x) == 0 ? x : graph.reshape(x, spliced(Values(count, 1), 0, 0, graph.shape(x)));
}

/// Each position of an axis, followed by `count` axes of size 1.
Value positionsOn(Graph &graph, const Value &x, int64_t axis, int64_t count) {
  return followedByOnes(graph, graph.arange(0, graph.dim(x, axis)), count);
}

/// Arrays that index the axes of `x` from `first` on.
Values indicesFor(Writer &w, const Value &x, int64_t first, Values indices, IndexMode mode) {
  if (indices.empty() || first + std::ssize(indices) > rankOf(x))
    fail("cannot index {} axes from axis {} on of shape {}", indices.size(), first, axesOf(x));
  for (Value &each : indices) {
    each = indexArrayOf(w, each, "indices");
    requireInRange(each, x, first++, mode);
  }
  broadcastShapes(indices);
  return indices;
}

/// The shape of `x[mask]`, for a mask that starts at an axis.
Shape selectionOf(const Value &x, const Value &mask, int64_t startAxis) {
  int64_t first = startAxis < 0 ? startAxis + rankOf(x) : startAxis;
  if (first < 0 || first > rankOf(x) - rankOf(mask))
    fail("a mask of shape {} that starts at axis {} does not fit in shape {}", axesOf(mask),
         startAxis, axesOf(x));
  requireShape(mask, "the mask", between(axesOf(x), first, first + rankOf(mask)));
  return spliced(axesOf(x), first, first + rankOf(mask), {dynamic});
}

Value finishUpdate(Op &op, const Value &target) {
  if (!isState(target))
    return op.result({dtypeOf(target), axesOf(target)});
  op.finish();
  return target;
}

/// The shape that the updates of a scatter must have.
Shape updatesOf(const Value &target, const Value &indices, int64_t axis) {
  if (rankOf(indices) == 1)
    return spliced(axesOf(target), axis, axis + 1, axesOf(indices));
  if (rankOf(indices) != rankOf(target))
    fail("the indices must have 1 dimension or the target's {}, got shape {}", rankOf(target),
         axesOf(indices));
  for (int64_t other = 0; other < rankOf(target); ++other)
    if (int64_t size = axesOf(target)[other];
        other != axis && size != dynamic && axesOf(indices)[other] > size)
      fail("indices of shape {} are longer than the target's {} on axis {}", axesOf(indices),
           axesOf(target), other);
  return axesOf(indices);
}

} // namespace

Value Graph::nonzero(const Value &x, const Location &at) {
  Writer &w = *writer;
  return w.op("nonzero", at, [&] {
    return Op(w, "graph.nonzero")
        .arrays(dense(w, x, "x"))
        .result({DType::Int64, {dynamic, rankOf(x)}});
  });
}

Value Graph::take(const Value &x, const Value &indices, const TakeOptions &options,
                  const Location &at) {
  Writer &w = *writer;
  return w.op("take", at, [&] {
    Value source = dense(w, x, "x", anyDType, {1}), ids = indexArrayOf(w, indices, "indices");
    int64_t axis = axisOf(options.axis, rankOf(x)), size = axesOf(x)[axis];
    requireInRange(ids, x, axis, options.mode);
    // A slice needs no check at run time, and a reshape no kernel.
    if (ids.literal() && size != dynamic && options.mode == IndexMode::Raise)
      return size == 1 ? squeeze(source, Axes{axis})
                       : sliceAt(w, source, {axis}, *integerOf(Sizes(w).fromFront(ids, size)));
    Values sizes = shape(ids);
    sizes = spliced(shape(source), axis, axis + 1, sizes);
    Op op(w, "graph.take");
    op.arrays(source).arrays(ids).integer("axis", axis).choice("mode", options.mode);
    return withShortAxes(op.result({dtypeOf(x), staticShape(sizes)}), sizes);
  });
}

Value Graph::takeAlongAxis(const Value &x, const Value &indices, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("take_along_axis", at, [&] {
    int64_t rank = rankOf(x);
    Value source = dense(w, x, "x", anyDType, {1});
    Value ids = indexArrayOf(w, indices, "indices", {rank, rank});
    int64_t chosen = axisOf(axis, rank);
    Values coordinates;
    for (int64_t each = 0; each < rank; ++each) {
      int64_t size = axesOf(x)[each], given = axesOf(ids)[each];
      if (each != chosen && size != 1 && given != 1 && !mayEqual(size, given))
        fail("indices of shape {} do not match shape {} on axis {}", axesOf(ids), axesOf(x), each);
      coordinates.push_back(each == chosen ? ids : positionsOn(*this, x, each, rank - 1 - each));
    }
    return elementsAt(*this, w, source, coordinates, chosen, chosen + 1);
  });
}

Value Graph::gather(const Value &x, const Values &indices, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("index", at, [&] {
    Value source = dense(w, x, "x", anyDType, {1});
    int64_t rank = rankOf(x), first = axisOf(axis, rank), end = first + std::ssize(indices);
    Values given = indicesFor(w, x, first, indices, IndexMode::Raise), coordinates;
    if (given.size() == 1)
      return take(source, given.front(), {first});
    int64_t gained = std::ssize(broadcastShapes(given)) - (end - first);
    for (int64_t each = 0; each < rank; ++each)
      coordinates.push_back(
          each >= first && each < end
              ? followedByOnes(*this, given[each - first], rank - end)
              : positionsOn(*this, x, each, rank - 1 - each + (each < first ? gained : 0)));
    return elementsAt(*this, w, source, coordinates, first, end);
  });
}

Value Graph::put(const Value &target, const Values &indices, const Value &value,
                 const ScatterOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("put", at, [&] {
    updatable(w, target, {1});
    int64_t first = axisOf(options.axis, rankOf(target)), end = first + std::ssize(indices);
    Values given = indicesFor(w, target, first, indices, options.mode), sizes = shape(target);
    ScatterOptions along = options;
    along.axis = first;
    if (isState(target) && given.size() > 1) {
      // Only the slices that the first indices name are copied out and back.
      Value named = take(arange(0, sizes[first]), given.front(), {.mode = options.mode});
      Value ids = reshape(named, {-1});
      given.front() = 0;
      if (rankOf(named) > 0) {
        Values distinct = unique(named, {.inverse = true});
        ids = assumeBound(distinct[0], sizes[first]);
        given.front() = reshape(distinct[1], shape(named));
      }
      return scatter(target, ids, put(take(target, ids, {first}), given, value, along),
                     {.axis = first});
    }
    Value merged = given.front();
    w.admit(value);
    // A scatter compares the sizes itself, and the compiler can then see where the updates are
    // from.
    if (given.size() == 1 && rankOf(merged) == 1 && rankOf(value) == rankOf(target) &&
        Writer::nodeOf(value).shortAxes.empty())
      return scatter(target, merged, value, along);
    if (given.size() > 1) {
      // Several arrays become one, of positions on their axes merged.
      Values indexed = between(sizes, first, end);
      Value positions = reshape(arange(0, Sizes(w).product(indexed)), indexed);
      merged = elementsAt(*this, w, positions, given, 0, end - first, options.mode);
    }
    Value updates =
        assigned(*this, w, value, dtypeOf(target), spliced(sizes, first, end, shape(merged)));
    updates = mergeAxes(*this, w, updates, first, first + rankOf(merged));
    merged = reshape(merged, {-1});
    if (given.size() == 1)
      return scatter(target, merged, updates, along);
    return reshape(scatter(mergeAxes(*this, w, target, first, end), merged, updates, along), sizes);
  });
}

Value Graph::scatter(const Value &target, const Value &indices, const Value &updates,
                     const ScatterOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("scatter", at, [&] {
    updatable(w, target, {1});
    Value ids = indexArrayOf(w, indices, "indices");
    int64_t axis = axisOf(options.axis, rankOf(target));
    Value given = cast(dense(w, updates, "the updates"), dtypeOf(target));
    Shape expected = updatesOf(target, ids, axis);
    if (!std::ranges::equal(axesOf(given), expected, mayEqual) ||
        (axesOf(given) != expected && std::ranges::count(axesOf(given), 1) > 0)) {
      Values sizes = shape(ids);
      sizes = rankOf(ids) == 1 ? spliced(shape(target), axis, axis + 1, sizes) : sizes;
      given = broadcastTo(given, sizes);
    }
    ScatterKind kind = options.kind;
    if (kind != ScatterKind::Set)
      require(target, "the target", reals);
    if (options.atomic && kind != ScatterKind::Add)
      fail("only a sum can be atomic");
    if (kind == ScatterKind::Add && dtypeOf(target) == DType::Bool)
      kind = ScatterKind::Max;
    return finishUpdate(Op(w, "graph.scatter")
                            .arrays(Values{target, ids, given})
                            .choice("kind", kind)
                            .integer("axis", axis)
                            .choice("mode", options.mode)
                            .flag("atomic", options.atomic && kind == ScatterKind::Add),
                        target);
  });
}

Value Graph::booleanMask(const Value &x, const Value &mask, const Location &at) {
  Writer &w = *writer;
  return w.op("boolean_mask", at, [&] {
    Values operands{dense(w, x, "x"), dense(w, mask, "the mask", bools)};
    return Op(w, "graph.boolean_mask")
        .arrays(operands)
        .result({dtypeOf(x), selectionOf(x, mask, 0)});
  });
}

Value Graph::booleanMaskAssign(const Value &target, const Value &mask, const Value &value,
                               int64_t startAxis, const Location &at) {
  Writer &w = *writer;
  return w.op("boolean_mask_assign", at, [&] {
    Values operands{updatable(w, target), dense(w, mask, "the mask", bools)};
    Value given = cast(dense(w, value, "the value"), dtypeOf(target));
    requireBroadcast(given, selectionOf(target, mask, startAxis));
    return finishUpdate(Op(w, "graph.boolean_mask_assign")
                            .arrays(operands)
                            .values(given)
                            .integer("start_axis", startAxis),
                        target);
  });
}

Value Graph::booleanMaskGrad(const Value &gradient, const Value &mask,
                             const std::optional<Value> &target, const Location &at) {
  Writer &w = *writer;
  return w.op("boolean_mask_grad", at, [&] {
    Values operands{dense(w, gradient, "the gradient", anyDType, {1}),
                    dense(w, mask, "the mask", bools)};
    Op op(w, "graph.boolean_mask_grad");
    if (!target)
      return op.arrays(operands).result(
          {dtypeOf(gradient), spliced(axesOf(gradient), 0, 1, axesOf(mask))});
    require(updatable(w, *target), "the target", numbers);
    requireShape(gradient, "the gradient", selectionOf(*target, mask, 0));
    operands[0] = cast(operands[0], dtypeOf(*target));
    return finishUpdate(op.arrays(operands).arrays(target), *target);
  });
}

Value Graph::indexArray(const Value &x, const std::optional<Axes> &axes, const Location &at) {
  Writer &w = *writer;
  return w.op("index_array", at, [&] {
    Value input = dense(w, x, "x");
    Axes chosen = axes.value_or(firstAxes(rankOf(x)));
    for (int64_t &axis : chosen)
      axis = axisOf(axis, rankOf(x));
    Shape shape = axesOf(x);
    shape.push_back(std::ssize(chosen));
    return Op(w, "graph.index_array")
        .arrays(input)
        .integers("axes", chosen)
        .result({DType::Int64, shape});
  });
}

} // namespace sluice::builder
