#include "compiler/builder/Sizes.h"
#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

namespace sluice::onnx {
namespace {

/// Arrays that broadcast together, and index the leading axes of a tensor.
using Coordinates = Values;

Tensor indicesOf(const Node &node) {
  Tensor indices = node.input(1);
  require(indices.value, "the indices", integers, {1});
  return indices;
}

/// Each element's own coordinates on the first `count` axes.
Coordinates ownCoordinates(Context &context, const Integers &sizes, int64_t count) {
  Coordinates all;
  for (int64_t axis = 0; axis < count; ++axis)
    all.push_back(positions(context, sizes.at(axis), std::ssize(sizes) - 1 - axis).value);
  return all;
}

Coordinates coordinatesAlong(const Tensor &data, const Tensor &indices, int64_t axis) {
  require(indices.value, "the indices", integers, {data.rank(), data.rank()});
  return spliced(ownCoordinates(*data.context, indices.shape(), data.rank()), axis, axis + 1,
                 {indices.value});
}

/// What the tuples along the last axis of some indices name, after `batchRank` shared axes.
struct Tuples {
  Tuples(const Tensor &source, const Tensor &indices, int64_t batchRank)
      : data(source), sizes(between(indices.shape(), 0, indices.rank() - 1)) {
    int64_t depth = indices.staticShape().back();
    if (batchRank < 0 || batchRank >= indices.rank() || depth == dynamic ||
        depth > data.rank() - batchRank)
      fail("cannot index {} by tuples of {}, with {} batch axes", data.value, indices.value,
           batchRank);
    Graph &g = data.graph();
    coordinates = ownCoordinates(*data.context, sizes, batchRank);
    for (int64_t column = 0; column < depth; ++column)
      coordinates.push_back(g.take(indices.value, column, {-1}));
    if (depth == 0) {
      data = addAxes(data, {batchRank});
      coordinates.push_back(g.full(valuesOf(sizes), 0, DType::Int64));
    }
    sizes = spliced(data.shape(), 0, std::ssize(coordinates), sizes);
  }

  Tensor data;
  /// Of all the named slices.
  Integers sizes;
  Coordinates coordinates;
};

/// No scatter multiplies. So the factors are sorted by position, and running products, doubled in
/// length each round, leave each position's whole product last, which is the update that stays.
Value multiplyAt(const Tensor &data, const Coordinates &coordinates, const Tensor &updates) {
  Graph &g = data.graph();
  Integer total = product(data.shape()), count = product(updates.shape());
  Value flat = reshape(data, {total}).value;
  Value all = reshape(positions(*data.context, total), data.shape()).value;
  auto [places, order] = g.sort(g.reshape(g.gather(all, coordinates), {count.value}));
  Value own = g.arange(0, count.value);
  auto goesOn = [&](const Values &round) { return g.binary(Binary::Less, round[0], count.value); };
  auto extend = [&](const Values &round) -> Values {
    Value earlier = g.binary(Binary::Subtract, own, round[0]);
    TakeOptions clipped{.mode = IndexMode::Clip};
    Value joins = g.binary(Binary::Equal, g.take(places, earlier, clipped), places);
    joins = g.binary(Binary::LogicalAnd, joins, g.binary(Binary::GreaterEqual, earlier, 0));
    Value factor = g.where(joins, g.take(round[1], earlier, clipped), true);
    return {g.binary(Binary::Multiply, round[0], 2), g.binary(Binary::Multiply, round[1], factor)};
  };
  Value factors = g.take(reshape(widen(updates), {count}).value, order);
  Value products = g.whileLoop({g.cast(1, DType::Int64), factors}, goesOn, extend)[1];
  products = g.binary(Binary::Multiply, products, g.take(flat, places));
  return g.reshape(g.scatter(flat, places, products), g.shape(data.value));
}

/// Follows `shape[i] = size` in shape arithmetic.
Tensor withEntriesSet(const Tensor &result, const Tensor &list, const Tensor &indices,
                      const Tensor &updates) {
  if (result.rank() != 1 || !list.elements || !indices.elements || !updates.elements ||
      !allKnown(*indices.elements))
    return result;
  Integers all = *list.elements;
  for (size_t i = 0; i < updates.elements->size(); ++i) {
    int64_t index = *indices.elements->at(i).known(), length = std::ssize(all);
    if (index < -length || index >= length)
      return result;
    all[index < 0 ? index + length : index] = updates.elements->at(i);
  }
  return result.withElements([&](const Point &point) { return all[point[0]]; });
}

using Scatter = llvm::function_ref<Value(const Value &target, const Value &updates, ScatterKind)>;

Tensor scatterAsAsked(Node &node, const Tensor &data, const Coordinates &coordinates,
                      const Integers &sizes, Scatter scatter) {
  Tensor updates = node.input(2);
  requireAlike({data, updates});
  requireShape(updates.value, "the updates", staticShape(valuesOf(sizes)));
  std::string_view how = node.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (how == "mul")
    return data.like(multiplyAt(data, coordinates, updates));
  if (how == "mean") {
    auto sum = [&](const Tensor &start, const Tensor &terms) {
      return data.like(scatter(start.value, terms.value, ScatterKind::Add));
    };
    Tensor one = tensorOf(node.context, Integer(1)), ones = broadcastTo(one, sizes);
    Tensor counts = sum(broadcastTo(one, data.shape()), ones);
    DType wide = floats.has(data.dtype()) ? workingType(data.dtype()) : DType::Int64;
    Tensor sums = sum(cast(data, wide), cast(updates, wide));
    Binary division = wide == DType::Int64 ? Binary::FloorDivide : Binary::Divide;
    return cast(apply(division, sums, cast(counts, wide)), data.dtype());
  }
  ScatterKind kind = how == "add"   ? ScatterKind::Add
                     : how == "max" ? ScatterKind::Max
                     : how == "min" ? ScatterKind::Min
                                    : ScatterKind::Set;
  Tensor result = data.like(scatter(data.value, updates.value, kind));
  return how == "none" ? withEntriesSet(result, node.input(0), node.input(1), updates) : result;
}

Tensor scatterElements(Node &node) {
  Tensor data = node.input(0), indices = indicesOf(node);
  int64_t axis = axisOf(node.integer("axis", 0), data.rank());
  auto scatter = [&](const Value &target, const Value &updates, ScatterKind kind) {
    return node.g.scatter(target, indices.value, updates, {kind, axis});
  };
  Coordinates coordinates = coordinatesAlong(data, indices, axis);
  return scatterAsAsked(node, data, coordinates, indices.shape(), scatter);
}

Tensor scatterSlices(Node &node) {
  Tuples tuples(node.input(0), indicesOf(node), 0);
  auto scatter = [&](const Value &target, const Value &updates, ScatterKind kind) {
    return node.g.put(target, tuples.coordinates, updates, {kind});
  };
  Tensor result = scatterAsAsked(node, tuples.data, tuples.coordinates, tuples.sizes, scatter);
  return reshape(result, node.input(0).shape());
}

Tensor scatterIntoCache(Node &node) {
  Tensor cache = node.input(0), update = node.input(1);
  requireAlike({cache, update});
  int64_t axis = axisOf(node.integer("axis", -2), cache.rank());
  Tensor places = positions(node.context, update.dim(axis), cache.rank() - 1 - axis);
  if (std::optional<Tensor> starts = node.optionalInput(2))
    places = places + reshape(*starts, spliced(Integers(cache.rank(), 1), 0, 1, {update.dim(0)}));
  bool wraps = node.choice("mode", {"linear", "circular"}) == "circular";
  return cache.like(
      node.g.scatter(cache.value, broadcastTo(places, update.shape()).value, update.value,
                     {.axis = axis, .mode = wraps ? IndexMode::Wrap : IndexMode::Raise}));
}

} // namespace

void addIndexing(Ops &ops) {
  ops["Gather"] = [](Node &node) {
    return take(node.input(0), node.input(1), node.integer("axis", 0));
  };
  ops["GatherElements"] = [](Node &node) {
    Tensor data = node.input(0), indices = indicesOf(node);
    int64_t axis = axisOf(node.integer("axis", 0), data.rank());
    if (data.rank() == 1 && indices.rank() == 1)
      return take(data, indices, 0);
    return indices.like(node.g.gather(data.value, coordinatesAlong(data, indices, axis)));
  };
  ops["GatherND"] = [](Node &node) {
    Tuples tuples(node.input(0), indicesOf(node), node.integer("batch_dims", 0));
    return tuples.data.shaped(node.g.gather(tuples.data.value, tuples.coordinates), tuples.sizes);
  };
  ops["Scatter"] = ops["ScatterElements"] = scatterElements;
  ops["ScatterND"] = scatterSlices;
  ops["TensorScatter"] = scatterIntoCache;
}

} // namespace sluice::onnx
