#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Node.h"

#include <cmath>
#include <numeric>

namespace sluice::onnx {
namespace {

// Each of these keeps the reduced axes, with a size of 1.

Tensor total(Reduction op, const Tensor &x, const Axes &axes) {
  Integers sizes = x.shape();
  for (int64_t axis : axes)
    sizes[axis] = 1;
  return x.shaped(x.graph().reduce(op, x.value, {axes, /*keepDims=*/true}), sizes);
}

/// In ONNX, an empty axis has one too: the value that any other would beat.
Tensor extreme(Reduction op, const Tensor &x, const Axes &axes) {
  if (x.dtype() == DType::Bool)
    return total(op == Reduction::Max ? Reduction::Any : Reduction::All, x, axes);
  Value worst = x.graph().cast(op == Reduction::Max ? -HUGE_VAL : HUGE_VAL, x.dtype());
  Tensor filled = x;
  for (int64_t axis : axes)
    if (x.staticShape()[axis] <= 0)
      filled = pad(filled, axis, 0, isLess(x.dim(axis), 1), worst);
  return total(op, filled, axes);
}

Tensor sum(const Tensor &x, const Axes &axes) { return total(Reduction::Sum, x, axes); }

/// Exact also for a sum that is near 1: the terms that are 1 would swallow the small ones.
Tensor logOfSumOfExps(const Tensor &x, const Axes &axes) {
  Tensor isOne = apply(Binary::Equal, x, 0), ones = sum(cast(isOne, x.dtype()), axes);
  Tensor others = sum(where(isOne, 0, apply(Unary::Exp, x)), axes);
  return where(ones < 1, apply(Unary::Log, others), apply(Unary::Log1p, others + (ones - 1)));
}

Tensor logSumExp(const Tensor &x, const Axes &axes) {
  Tensor largest = extreme(Reduction::Max, x, axes);
  Tensor shift = where(apply(Unary::IsFinite, largest), largest, 0);
  return apply(Unary::Log, sum(apply(Unary::Exp, x - shift), axes)) + shift;
}

/// `after(reduce(before(x)))`, where `reduce` may take the axes one at a time.
struct Recipe {
  std::function<Tensor(const Tensor &, const Axes &)> reduce;
  std::optional<Unary> before = {}, after = {};
  /// For shape arithmetic.
  Integer (*fold)(const Integer &, const Integer &) = nullptr;
};

Integers axesToReduce(Node &node) {
  Integers axes = node.list("axes", 1).value_or(Integers());
  if (std::ssize(axes) > node.input(0).rank())
    fail("cannot reduce {} axes of {}", axes.size(), node.input(0).value);
  if (node.flag("noop_with_empty_axes") || !axes.empty())
    return axes;
  Axes all = firstAxes(node.input(0).rank());
  return {all.begin(), all.end()};
}

Tensor reduce(const Recipe &recipe, const Tensor &input, const Integers &axes, bool keepsAxes) {
  Tensor x = widen(input);
  if (recipe.before)
    x = apply(*recipe.before, x);
  if (std::optional<Axes> known = allKnown(axes))
    x = recipe.reduce(x, distinctAxes(known, x.rank()));
  else
    for (const Integer &axis : axes)
      x = alongAxis(x, axis,
                    [&](const Tensor &all, int64_t one) { return recipe.reduce(all, {one}); });
  x = cast(recipe.after ? apply(*recipe.after, x) : x, input.dtype());
  if (recipe.fold && input.elements && !input.elements->empty() && x.staticShape() == Shape{1})
    x = x.withElements([&](const Point &) {
      return std::accumulate(input.elements->begin() + 1, input.elements->end(),
                             input.elements->front(), recipe.fold);
    });
  return keepsAxes ? x : dropAxes(x, axes);
}

Tensor reduceSum(Node &node) {
  Tensor x = node.input(0);
  Integers axes = axesToReduce(node);
  bool keepsAxes = node.flag("keepdims", true);
  Tensor y = reduce({.reduce = sum, .fold = operator+}, x, axes, keepsAxes);
  if (x.exponent && floats.has(x.exponent->dtype()))
    y.logarithm = [=] { return reduce({logOfSumOfExps}, *x.exponent, axes, keepsAxes); };
  return y;
}

Tensor findExtreme(Node &node, Reduction op) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node.integer("axis", 0), x.rank());
  bool takesLast = node.flag("select_last_index");
  Tensor found = total(op, takesLast ? x.like(node.g.flip(x.value, Axes{axis})) : x, {axis});
  if (takesLast)
    found = Tensor(x.dim(axis) - 1) - found;
  return node.flag("keepdims", true) ? found : dropAxes(found, {axis});
}

Tensor cumulativeSum(Node &node) {
  bool isExclusive = node.flag("exclusive"), isReversed = node.flag("reverse");
  Graph &g = node.g;
  Tensor input = node.input(0);
  Tensor y = alongAxis(input, node.input(1).integer(), [&](const Tensor &x, int64_t axis) {
    Axes flipped(isReversed ? 1 : 0, axis);
    Tensor sums = x.like(g.cumsum(g.flip(x.value, flipped), axis));
    if (isExclusive)
      sums = slice(pad(sums, axis, 1, 0), axis, 0, -1);
    return cast(x.like(g.flip(sums.value, flipped)), x.dtype());
  });
  if (!input.elements || input.rank() != 1)
    return y;
  return y.withElements([&](const Point &point) {
    auto own = input.elements->begin() + point[0];
    Integer first = isExclusive ? 0 : *own;
    return isReversed ? std::accumulate(own + 1, input.elements->end(), first)
                      : std::accumulate(input.elements->begin(), own, first);
  });
}

/// Before opset 13, a softmax runs over its axis and all later ones.
Tensor normalize(Node &node, Tensor (*alongOne)(const Tensor &, int64_t)) {
  Tensor x = node.input(0);
  require(x.value, "the input", floats);
  bool isOld = node.context.opset < 13;
  int64_t axis = axisOf(node.integer("axis", isOld ? 1 : -1), x.rank());
  if (!isOld || axis == x.rank() - 1)
    return alongOne(x, axis);
  Tensor rows = alongOne(asMatrix(x, axis), 1);
  return reshape(rows, x.shape());
}

Tensor lessLargest(const Tensor &x, int64_t axis) {
  return widen(x) - extreme(Reduction::Max, widen(x), {axis});
}

Tensor softmax(const Tensor &x, int64_t axis) {
  if (x.dtype() != DType::Float16)
    return x.like(x.graph().softmax(x.value, axis));
  // ONNX defines it by ops that round the terms and their sum. Only its overflow is avoided.
  auto round = [&](const Tensor &wide) { return widen(cast(wide, x.dtype())); };
  Tensor terms = round(apply(Unary::Exp, lessLargest(x, axis)));
  Tensor exact = sum(terms, {axis}), rounded = round(exact);
  return cast(terms / where(apply(Unary::IsInf, rounded), exact, rounded), x.dtype());
}

Tensor logSoftmax(const Tensor &x, int64_t axis) {
  Tensor shifted = lessLargest(x, axis);
  return cast(shifted - logOfSumOfExps(shifted, {axis}), x.dtype());
}

Tensors layerNorm(Node &node) {
  Tensor x = widen(node.input(0));
  int64_t axis = axisOf(node.integer("axis", -1), x.rank());
  double epsilon = node.real("epsilon", 1e-5F);
  DType stashed = elementType(node.integer("stash_type", 1));
  Tensor y = x.like(node.g.layerNorm(x.value, {.axis = axis, .epsilon = epsilon}));
  y = y * stretch(node.input(1), x.shape());
  if (std::optional<Tensor> bias = node.optionalInput(2))
    y = y + stretch(*bias, x.shape());
  Tensors outputs{cast(y, node.input(0).dtype())};
  if (node.outputCount() > 1) {
    Axes axes = between(firstAxes(x.rank()), axis, x.rank());
    Tensor mean = total(Reduction::Mean, x, axes);
    Tensor variance = total(Reduction::Mean, apply(Unary::Square, x - mean), axes);
    outputs.push_back(cast(mean, stashed));
    outputs.push_back(cast(apply(Unary::Rsqrt, variance + epsilon), stashed));
  }
  return outputs;
}

} // namespace

void addReductions(Ops &ops) {
  auto add = [&](const char *name, const Recipe &recipe) {
    ops[name] = [recipe](Node &node) {
      return reduce(recipe, node.input(0), axesToReduce(node), node.flag("keepdims", true));
    };
  };
  add("ReduceL1", {sum, Unary::Abs});
  add("ReduceL2", {sum, Unary::Square, Unary::Sqrt});
  add("ReduceLogSum", {.reduce = sum, .after = Unary::Log});
  add("ReduceLogSumExp", {logSumExp});
  add("ReduceMax", {.reduce = std::bind_front(extreme, Reduction::Max), .fold = max});
  add("ReduceMean", {std::bind_front(total, Reduction::Mean)});
  add("ReduceMin", {.reduce = std::bind_front(extreme, Reduction::Min), .fold = min});
  add("ReduceProd", {.reduce = std::bind_front(total, Reduction::Prod), .fold = operator*});
  ops["ReduceSum"] = reduceSum;
  add("ReduceSumSquare", {sum, Unary::Square});
  ops["ArgMax"] = [](Node &node) { return findExtreme(node, Reduction::ArgMax); };
  ops["ArgMin"] = [](Node &node) { return findExtreme(node, Reduction::ArgMin); };
  ops["CumSum"] = cumulativeSum;
  ops["LayerNormalization"] = layerNorm;
  ops["LogSoftmax"] = [](Node &node) { return normalize(node, logSoftmax); };
  ops["Softmax"] = [](Node &node) { return normalize(node, softmax); };
}

} // namespace sluice::onnx
