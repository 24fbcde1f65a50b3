#include "dialects/graph/ops/KeyValue.h"
#include "passes/Passes.h"
#include "passes/kernels/Simplify.h"
#include "passes/lowering/Admission.h"
#include "passes/lowering/Boundary.h"
#include "passes/lowering/ControlFlow.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Placement.h"
#include "passes/lowering/Scalars.h"
#include "passes/lowering/ops/Linalg.h"
#include "passes/lowering/ops/OutputMaps.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/Math/IR/Math.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_LOWERTOSTREAM
#include "passes/Passes.h.inc"

namespace {

LogicalResult lowerElementwise(Operation *op, Lowering &lowering) {
  Values shape;
  for (Value operand : op->getOperands()) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    Values operandShape = lowering.tensor(operand).shape;
    if (shape.empty())
      shape = operandShape;
    for (auto [size, operandSize] : llvm::zip_equal(shape, operandShape))
      size = lowering.equate(size, operandSize);
  }
  for (OpResult result : op->getResults()) {
    Tensor tensor = lowering.generate(getElementTypeOrSelf(result), shape, [&](ValueRange point) {
      Values elements = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return isa<TensorType>(operand.getType())
                   ? lowering.load(lowering.tensor(operand), point, getElementTypeOrSelf(operand))
                   : lowering.scalars.lookup(operand);
      });
      Operation *scalar = lowering.builder.clone(*op);
      scalar->setOperands(elements);
      for (Value value : scalar->getResults())
        value.setType(getElementTypeOrSelf(value));
      return scalar->getResult(result.getResultNumber());
    });
    lowering.define(result, tensor);
  }
  return success();
}

Rules::Rule findRule(Operation *op, const Rules &rules) {
  if (isScalarOp(op))
    return [](Operation *scalar, Lowering &lowering) {
      lowerScalarOp(scalar, lowering);
      return success();
    };
  if (isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
      op->hasTrait<OpTrait::Elementwise>() && isa<TensorType>(op->getResultTypes().front()))
    return lowerElementwise;
  Rules::Rule rule = rules.find(op);
  return rule ? rule : findStructuredRule(op);
}

/// Argument sizes that are required to be equal become one value, so that their nests can fuse.
void unifyEqualSizes(func::FuncOp plan) {
  // Lower ranks replace higher ones. A constant 1 would leave unit axes in existing nests.
  auto rankOf = [](Value size) -> std::optional<unsigned> {
    if (auto argument = dyn_cast<BlockArgument>(size))
      return 1 + argument.getArgNumber();
    return getConstantIntValue(size).value_or(1) != 1 ? std::optional(0U) : std::nullopt;
  };
  llvm::EquivalenceClasses<Value> classes;
  for (auto require : plan.getOps<stream::RequireOp>())
    if (!require.getAtLeast() && rankOf(require.getValue()) && rankOf(require.getLimit()))
      classes.unionSets(require.getValue(), require.getLimit());
  for (BlockArgument size : plan.getArguments()) {
    if (!classes.contains(size))
      continue;
    Value best = size;
    for (Value member : classes.members(size))
      if (rankOf(member) < rankOf(best))
        best = member;
    if (Operation *constant = best.getDefiningOp(); constant && constant != &plan.front().front())
      constant->moveBefore(&plan.front().front());
    if (best != size)
      size.replaceUsesWithIf(
          best, [](OpOperand &use) { return !isa<stream::RequireOp>(use.getOwner()); });
  }
}

LogicalResult lowerBlock(Block &block, Lowering &lowering, const Rules &rules) {
  auto lowerInner = [&](Block &inner) { return lowerBlock(inner, lowering, rules); };
  for (Operation &op : block.without_terminator()) {
    if (isa<func::CallOp>(op))
      return op.emitError("a call must go to a function that has a body and is not recursive");
    Rules::Rule rule = findRule(&op, rules);
    if (!rule && !isControlFlow(&op))
      return op.emitOpError("is not supported");
    if (failed(admitOp(&op)))
      return failure();
    lowering.enter(&op);
    placeOp(&op, lowering);
    if (failed(rule ? rule(&op, lowering) : lowerControlFlow(&op, lowering, lowerInner)))
      return failure();
    auto push = dyn_cast<graph::KvPushOp>(op);
    if (push && !push.getUpdater().empty() && failed(lowerInner(push.getUpdater().front())))
      return failure();
  }
  return success();
}

LogicalResult lowerGraph(func::FuncOp graph, func::FuncOp plan, const Rules &rules) {
  Lowering lowering(plan, isSpread(graph));
  lowerArguments(graph, plan, lowering);
  if (failed(lowerBlock(graph.front(), lowering, rules)))
    return failure();
  lowerResults(graph, plan, lowering);
  for (Operation *op : lowering.abandoned)
    op->erase();
  // Placement has done its work, and would keep equal scalars from merging.
  plan.front().walk([](Operation *op) {
    if (!isa<stream::CallOp>(op))
      op->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  });
  if (failed(admitCalls(plan)) || failed(finishElements(plan)))
    return failure();
  unifyEqualSizes(plan);
  simplify(plan);
  return success();
}

struct LowerToStreamPass : impl::LowerToStreamBase<LowerToStreamPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<complex::ComplexDialect>();
  }

  void runOnOperation() override {
    Rules rules;
    for (auto graph : llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>())) {
      // A call to one that is left is refused, and later passes would take it for a kernel.
      if (!graph.isPublic()) {
        graph.erase();
        continue;
      }
      dropPromises(graph);
      if (failed(admitSignature(graph)) || failed(admitInits(graph)) ||
          failed(splitGenerics(graph)))
        return signalPassFailure();
      OpBuilder builder(graph);
      auto plan = func::FuncOp::create(builder, graph.getLoc(), graph.getName(),
                                       builder.getFunctionType({}, {}));
      plan.addEntryBlock();
      if (failed(lowerGraph(graph, plan, rules))) {
        plan.erase();
        return signalPassFailure();
      }
      graph.erase();
    }
  }
};

} // namespace
} // namespace sluice
