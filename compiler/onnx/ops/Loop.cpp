#include "compiler/onnx/ops/ControlFlow.h"

#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Scope.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

/// Scan outputs need their room before the loop starts. So a loop is written once to learn their
/// types, once more to count rounds and sizes, and then to fill them. The compiler removes each of
/// these loops whose results are not needed.
class Loop {
public:
  explicit Loop(Node &node)
      : node(node), g(node.g), body(node.subgraph("body")),
        limit(node.optionalInput(0) ? node.input(0).integer() : INT64_MAX) {
    for (size_t index = 2; index < node.inputCount(); ++index)
      initial.push_back(node.input(index));
    for (const Tensor &each : initial)
      lasting.push_back(each.sizes);
    if (body.n_input != initial.size() + 2 || body.n_output < initial.size() + 1)
      fail("the body must take a counter, a condition and {} values, and give all but the first",
           initial.size());
  }

  Tensors translate() {
    Tensors samples;
    auto sample = [&](const Value &, const Values &, const Tensors &scanned) {
      samples = scanned;
      return Values();
    };
    Outcome plain;
    for (std::optional<std::pair<Symbols, Growth>> assumed;
         assumed != std::pair(lasting, growth);) {
      assumed = {lasting, growth};
      plain = write({}, sample);
    }
    if (samples.empty())
      return plain.carried;
    Outcome filled =
        write(makeRoom(samples), [&](const Value &round, Values all, const Tensors &scanned) {
          for (size_t index = 0; index < all.size(); ++index)
            all[index] = g.scatter(all[index], g.reshape(round, {1}),
                                   g.expandDims(scanned[index].value, {0}));
          return all;
        });
    return spliced(tensorsOf(node.context, filled.extra), 0, 0, filled.carried);
  }

private:
  using Symbols = std::vector<std::vector<Symbol>>;
  /// By carried value and axis.
  template <typename T>
  using ByAxis = std::map<std::pair<size_t, int64_t>, T>;
  using Growth = ByAxis<Symbol>;
  struct Outcome {
    Value rounds;
    Tensors carried;
    Values extra;
  };
  /// Gives the next values of what a loop carries beside the model's own.
  using Step =
      llvm::function_ref<Values(const Value &round, const Values &extra, const Tensors &scanned)>;

  /// Of `samples`, only the types and the symbols outlive their loop.
  Values makeRoom(const Tensors &samples) {
    Values initialSizes;
    for (const Tensor &sample : samples)
      initialSizes.insert(initialSizes.end(), sample.rank(), 0);
    auto measure = [&](const Value &, const Values &, const Tensors &scanned) {
      Values sizes;
      for (const Tensor &each : scanned)
        sizes = spliced(g.shape(each.value), 0, 0, sizes);
      return sizes;
    };
    Outcome measured = write(initialSizes, measure);
    Values room;
    size_t next = 0;
    for (const Tensor &sample : samples) {
      Values sizes{mayStopEarly ? measured.rounds : max(limit, 0).value};
      for (int64_t axis = 0; axis < sample.rank(); ++axis, ++next) {
        std::optional<Integer> known = node.scope.findSize(sample.sizes[axis]);
        sizes.push_back(known ? known->value : measured.extra[next]);
      }
      room.push_back(g.full(sizes, false, sample.dtype()));
    }
    return room;
  }

  /// The counter and the condition, with the rank that the body declares.
  Tensor asDeclared(const Tensor &scalar, size_t input) const {
    return reshape(scalar, Integers(declaredShape(*body.input[input]).value_or(Shape()).size(), 1));
  }

  /// A size that the body declares is checked, so that the loop need not treat it as changing.
  Tensor keepDeclaredSizes(const Tensor &next, size_t index) const {
    std::optional<Shape> declared = declaredShape(*body.output[index + 1]);
    if (!declared || std::ssize(*declared) != next.rank() || initial[index].rank() != next.rank())
      return next;
    Integers sizes = next.shape();
    for (int64_t axis = 0; axis < next.rank(); ++axis)
      if (int64_t size = (*declared)[axis];
          size != dynamic && size == initial[index].staticShape()[axis] && !sizes[axis].known())
        sizes[axis] = size;
    return reshape(next, sizes);
  }

  /// `state` is the counter, the condition, the carried values and then the extra ones.
  Tensors carriedIn(const Values &state) const {
    Tensors carried = tensorsOf(node.context, between(state, 2, 2 + std::ssize(initial)));
    for (size_t index = 0; index < carried.size(); ++index)
      for (int64_t axis = 0; axis < carried[index].rank(); ++axis)
        if (!lasting[index][axis].empty() && initial[index].staticShape()[axis] == dynamic)
          carried[index].sizes[axis] = lasting[index][axis];
    return carried;
  }

  void forgetChangedSizes(const Tensor &next, size_t index) {
    for (int64_t axis = 0; axis < std::min(next.rank(), initial[index].rank()); ++axis)
      if (initial[index].staticShape()[axis] == dynamic &&
          !node.context.mustBeEqual(next.sizes[axis], lasting[index][axis]))
        lasting[index][axis].clear();
  }

  /// Notes the axes to which a round adds a length that is known before the loop.
  void noteGrowth(const Tensor &carried, const Tensor &next, size_t index) {
    for (int64_t axis = 0; axis < std::min(next.rank(), carried.rank()); ++axis)
      if (auto added = node.context.addedTo(carried.sizes[axis], next.sizes[axis]);
          added && node.scope.findSize(*added))
        growth[{index, axis}] = *added;
  }

  /// The lengths that those axes reach if the loop runs to its trip count.
  ByAxis<Value> boundGrowth() const {
    ByAxis<Value> bounds;
    if (limit.known() > INT32_MAX)
      return bounds;
    for (const auto &[place, added] : growth) {
      Integer all = max(limit, 0) * *node.scope.findSize(added);
      bounds[place] = (initial[place.first].dim(place.second) + all).value;
    }
    return bounds;
  }

  /// The same tensor with `bound` as the capacity of an axis, so that no round needs more.
  Value withRoom(const Value &x, int64_t axis, const Value &bound) const {
    // The compiler follows no size through a selection, and so takes the promised capacity.
    Value length = g.cast(g.dim(x, axis), DType::Int64);
    Value hidden = g.where(g.binary(Binary::Less, length, 0), 0, length);
    return g.take(x, g.arange(0, g.assumeBound(hidden, bound)), {axis});
  }

  Outcome write(const Values &extra, Step step) {
    Context &context = node.context;
    int64_t count = std::ssize(initial);
    Tensor truth = cast(tensorOf(context, Integer(1)), DType::Bool);
    std::optional<Tensor> condition = node.optionalInput(1);
    Tensor entered = truthOf(condition.value_or(truth));
    ByAxis<Value> bounds = boundGrowth();
    auto isTrue = [](const Tensor &x) { return x.elements && x.integer().is(1); };
    auto goesOn = [&](const Values &state) {
      return g.binary(Binary::LogicalAnd, g.binary(Binary::Less, state[0], limit.value), state[1]);
    };
    auto round = [&](const Values &state) {
      Tensors inputs{asDeclared({context, state[0]}, 0), asDeclared(truth, 1)};
      inputs = spliced(carriedIn(state), 0, 0, inputs);
      Tensors outputs = node.scope.runSubgraph(body, inputs);
      std::ranges::for_each(outputs, withFixedRank);
      Tensor continues = truthOf(outputs.front());
      mayStopEarly = !isTrue(entered) || !isTrue(continues);
      Values next{g.binary(Binary::Add, state[0], 1), continues.value};
      for (int64_t index = 0; index < count; ++index) {
        forgetChangedSizes(outputs[index + 1], index);
        noteGrowth(inputs[index + 2], outputs[index + 1], index);
        next.push_back(keepDeclaredSizes(outputs[index + 1], index).value);
      }
      for (const auto &[place, bound] : bounds)
        next[place.first + 2] = g.assumeBound(next[place.first + 2], bound, place.second);
      Values others = step(state[0], between(state, 2 + count, std::ssize(state)),
                           between(outputs, 1 + count, std::ssize(outputs)));
      return spliced(others, 0, 0, next);
    };
    Values state = spliced(valuesIn(initial), 0, 0, {g.cast(0, DType::Int64), entered.value});
    for (const auto &[place, bound] : bounds)
      state[place.first + 2] = withRoom(state[place.first + 2], place.second, bound);
    state = g.whileLoop(spliced(extra, 0, 0, state), goesOn, round);
    return {state[0], carriedIn(state), between(state, 2 + count, std::ssize(state))};
  }

  Node &node;
  Graph &g;
  const GraphProto &body;
  Integer limit;
  Tensors initial;
  /// The sizes that the carried values have in every round, or empty symbols. They are assumed
  /// until the body changes one, and then it is written again.
  Symbols lasting;
  Growth growth;
  bool mayStopEarly = true;
};

} // namespace

Tensors loop(Node &node) { return Loop(node).translate(); }

} // namespace sluice::onnx
