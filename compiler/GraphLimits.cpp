#include "compiler/GraphLimits.h"

#include "compiler/Limits.h"
#include "dialects/graph/Graph.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace sluice {
namespace {

LogicalResult checkRanks(ValueRange values) {
  for (Value value : values)
    if (RankedTensorType type = graph::denseTypeOf(value.getType());
        type && type.getShape().size() > maxRank)
      return emitError(value.getLoc(), "a tensor may have at most ")
             << maxRank << " axes, got " << type.getRank();
  return success();
}

/// A function with its calls inlined.
struct Inlined {
  size_t ops = 0, depth = 0;
};

class Counter {
public:
  explicit Counter(ModuleOp module) : functions(module) {}

  /// A recursive call counts as one op, and is refused later.
  FailureOr<Inlined> count(func::FuncOp function, size_t callers = 0) {
    if (auto [known, isNew] = counted.try_emplace(function); !isNew)
      return known->second;
    Inlined all;
    WalkResult walk =
        function.walk([&](Operation *op) -> WalkResult { return add(op, callers, all); });
    if (walk.wasInterrupted() || failed(checkRanks(function.getBody().getArguments())))
      return failure();
    return counted[function] = all;
  }

private:
  LogicalResult add(Operation *op, size_t callers, Inlined &all) {
    ++all.ops;
    auto call = dyn_cast<func::CallOp>(op);
    if (auto callee = call ? functions.lookup<func::FuncOp>(call.getCallee()) : nullptr) {
      FailureOr<Inlined> inner = callers < maxDepth ? count(callee, callers + 1) : Inlined();
      if (failed(inner))
        return failure();
      all = {all.ops + inner->ops, std::max(all.depth, inner->depth + 1)};
      if (callers + all.depth > maxDepth)
        return emitError(op->getLoc(), "calls may be nested at most ") << maxDepth << " deep";
    }
    if (all.ops > maxOps)
      return emitError(op->getLoc(), "a program may have at most ")
             << maxOps << " ops with its calls inlined";
    return checkRanks(op->getResults());
  }

  SymbolTable functions;
  DenseMap<Operation *, Inlined> counted;
};

} // namespace

FailureOr<size_t> checkGraphLimits(ModuleOp module) {
  Counter counter(module);
  size_t most = 0;
  for (auto function : module.getOps<func::FuncOp>()) {
    FailureOr<Inlined> inlined = counter.count(function);
    if (failed(inlined))
      return failure();
    most = std::max(most, inlined->ops);
  }
  return most;
}

} // namespace sluice
