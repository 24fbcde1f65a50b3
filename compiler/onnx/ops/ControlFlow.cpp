#include "compiler/onnx/ops/ControlFlow.h"

#include "compiler/onnx/Layout.h"
#include "compiler/onnx/Scope.h"

#include <algorithm>
#include <utility>

namespace sluice::onnx {
namespace {

Value withRank(const Tensor &x, int64_t rank) {
  Axes leading = firstAxes(rank - x.rank());
  return leading.empty() ? x.value : x.graph().expandDims(x.value, leading);
}

Tensors branch(Node &node) {
  Tensor truth = truthOf(node.input(0));
  const GraphProto &ifTrue = node.subgraph("then_branch"), &ifFalse = node.subgraph("else_branch");
  if (truth.elements && truth.integer().known())
    return node.scope.runSubgraph(truth.integer().is(0) ? ifFalse : ifTrue);
  Tensors first, second;
  // The first branch is written before the ranks of the second are known. If one of those is
  // higher, both are written again, and the compiler removes the first try.
  std::vector<int64_t> ranks;
  auto isHigher = [&](size_t index) { return second[index].rank() > ranks[index]; };
  auto writeFirst = [&] {
    first = node.scope.runSubgraph(ifTrue);
    ranks.resize(first.size());
    Values values;
    for (size_t index = 0; index < first.size(); ++index) {
      ranks[index] = std::max(ranks[index], first[index].rank());
      values.push_back(withRank(first[index], ranks[index]));
    }
    return values;
  };
  bool isFinal = false;
  auto writeSecond = [&] {
    second = node.scope.runSubgraph(ifFalse);
    Values values = valuesIn(second);
    for (size_t index = 0; index < std::min(second.size(), ranks.size()); ++index) {
      values[index] = isHigher(index)
                          ? node.g.full(Values(ranks[index], 0), false, second[index].dtype())
                          : withRank(second[index], ranks[index]);
      isFinal = isFinal && !isHigher(index);
      ranks[index] = std::max(ranks[index], second[index].rank());
    }
    return values;
  };
  Tensors results;
  while (!std::exchange(isFinal, true))
    results = tensorsOf(node.context, node.g.cond(truth.value, writeFirst, writeSecond));
  for (size_t index = 0; index < results.size(); ++index) {
    results[index].optionalAxes =
        ranks[index] - std::min(first[index].leastRank(), second[index].leastRank());
    for (int64_t axis = 0; axis < results[index].rank() && results[index].optionalAxes == 0; ++axis)
      if (first[index].sizes[axis] == second[index].sizes[axis])
        results[index].sizes[axis] = first[index].sizes[axis];
  }
  return results;
}

} // namespace

Values valuesIn(const Tensors &tensors) {
  Values values;
  for (const Tensor &tensor : tensors)
    values.push_back(tensor.value);
  return values;
}

Tensors tensorsOf(Context &context, const Values &values) {
  context.check();
  Tensors tensors;
  for (const Value &value : values)
    tensors.emplace_back(context, value);
  return tensors;
}

Tensor truthOf(const Tensor &condition) {
  require(condition.value, "the condition", bools);
  return reshape(condition, {});
}

void addControlFlow(Ops &ops) {
  ops["If"] = branch;
  ops["Loop"] = loop;
}

} // namespace sluice::onnx
