#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Slices.h"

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

/// Where the indices point on an axis, counted from its front, and checked.
Value positionsOn(Graph &graph, const Value &x, int64_t axis, const Value &indices,
                  IndexMode mode) {
  requireInRange(indices, x, axis, mode);
  return graph.take(graph.arange(0, graph.dim(x, axis)), indices, {.mode = mode});
}

/// Positions on consecutive axes of `x`, as positions on those axes merged.
Value mergePositions(Graph &graph, const Value &x, int64_t first, const Values &positions) {
  broadcastShapes(positions);
  Value merged = positions.front();
  for (int64_t each = 1; each < std::ssize(positions); ++each) {
    merged = graph.binary(Binary::Multiply, merged, graph.dim(x, first + each));
    merged = graph.binary(Binary::Add, merged, positions[each]);
  }
  return merged;
}

/// One array of indices that stands for several, once the axes that they index are merged.
Value mergeIndices(Graph &graph, const Value &x, int64_t first, const Values &indices,
                   IndexMode mode) {
  if (indices.empty() || first + std::ssize(indices) > rankOf(x))
    fail("cannot index {} axes from axis {} on of shape {}", indices.size(), first, axesOf(x));
  if (indices.size() == 1)
    return indices.front();
  Values positions;
  for (const Value &each : indices)
    positions.push_back(positionsOn(graph, x, first + std::ssize(positions), each, mode));
  return mergePositions(graph, x, first, positions);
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
    // A slice needs no check at run time.
    if (ids.literal() && size != dynamic && options.mode == IndexMode::Raise)
      return sliceAt(w, source, {axis}, *integerOf(Sizes(w).fromFront(ids, size)));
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
    Values positions;
    for (int64_t each = 0; each < rank; ++each) {
      int64_t size = axesOf(x)[each], given = axesOf(ids)[each];
      if (each != chosen && size != 1 && given != 1 && !mayEqual(size, given))
        fail("indices of shape {} do not match shape {} on axis {}", axesOf(ids), axesOf(x), each);
      positions.push_back(each == chosen ? positionsOn(*this, x, each, ids, IndexMode::Raise)
                                         : expandDims(arange(0, dim(x, each)),
                                                      spliced(firstAxes(rank), each, each + 1)));
    }
    Value merged = mergePositions(*this, x, 0, positions);
    return take(mergeAxes(*this, w, source, 0, rank), merged);
  });
}

Value Graph::gather(const Value &x, const Values &indices, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("index", at, [&] {
    Value source = dense(w, x, "x", anyDType, {1});
    int64_t first = axisOf(axis, rankOf(x));
    Value merged = mergeIndices(*this, x, first, indices, IndexMode::Raise);
    return take(mergeAxes(*this, w, source, first, first + std::ssize(indices)), merged, {first});
  });
}

Value Graph::put(const Value &target, const Values &indices, const Value &value,
                 const ScatterOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("put", at, [&] {
    updatable(w, target, {1});
    int64_t first = axisOf(options.axis, rankOf(target)), end = first + std::ssize(indices);
    Value merged = mergeIndices(*this, target, first, indices, options.mode);
    merged = indexArrayOf(w, merged, "indices");
    requireInRange(merged, target, first, options.mode);
    Values sizes = shape(target);
    Value updates =
        assigned(*this, w, value, dtypeOf(target), spliced(sizes, first, end, shape(merged)));
    updates = mergeAxes(*this, w, updates, first, first + rankOf(merged));
    merged = reshape(merged, {-1});
    ScatterOptions along = options;
    along.axis = first;
    if (indices.size() == 1)
      return scatter(target, merged, updates, along);
    Value flat = scatter(mergeAxes(*this, w, target, first, end), merged, updates, along);
    return sliceAssign(target, {}, reshape(flat, sizes));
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
