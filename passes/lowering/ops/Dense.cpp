#include "dialects/graph/ops/Dense.h"

#include "passes/lowering/Rules.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/RowReductions.h"
#include "runtime/library/Signature.h"

using namespace mlir;

namespace sluice {
namespace {

constexpr StringLiteral boundPassed = "the size is {limit}, but was promised to be at most {value}";

/// Whether the op may count on a size that it was given being whole, or being on the host.
bool reliesOnReadback(Operation &op, Sizes &sizes) {
  if (updatesState(op) || isa<stream::IfOp, stream::WhileOp, stream::CallbackOp>(op))
    return true;
  auto call = dyn_cast<stream::CallOp>(op);
  if (!call)
    return false;
  uint32_t onHost = runtime::Registered<runtime::Signature>::find(call.getKernel())->hostExtents;
  return llvm::any_of(llvm::enumerate(call.getExtents()), [&](auto extent) {
    return (onHost >> extent.index() & 1) && !sizes.isOnHost(extent.value());
  });
}

/// Gives a capacity to a size that was made with none, so that it need not be read back after all.
/// Returns the scalar that it was made of, which it may now fall short of; else the size itself.
Value capUnbounded(Value size, Value limit, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Emitter &builder = lowering.builder;
  auto &unbounded = lowering.memo.unbounded;
  auto made = llvm::find_if(unbounded, [&](const auto &entry) { return entry.second == size; });
  if (made == unbounded.end())
    return size;
  auto extent = size.getDefiningOp<stream::ExtentOp>();
  Value capacity = sizes.capacity(limit);
  Block *block = builder.getInsertionBlock();
  if (extent.getCapacity() || extent->getBlock() != block || !sizes.isOnHost(capacity) ||
      std::any_of(extent->getIterator(), block->end(),
                  [&](Operation &op) { return reliesOnReadback(op, sizes); }))
    return size;

  Value count = sizes.min(sizes.atLeast(made->first, 0), capacity);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(extent);
  llvm::SaveAndRestore maker(lowering.place, stream::placeOf(extent.getCount()));
  extent->setOperands({lowering.hold(count).buffer, capacity});
  sizes.forgetCapacities();
  return made->first;
}

/// Makes a size of any `index` scalar, with the capacity of the size `limit` and so with no host
/// sync. Fails the step if it is negative or above the limit, and is then in [0, limit] anyway.
Value assumeBound(Value scalar, Value limit, Lowering &lowering) {
  if (Value whole = capUnbounded(scalar, limit, lowering); whole != scalar)
    lowering.requireAtLeast(limit, whole, boundPassed);
  Value size = toSizeAtMost(scalar, limit, boundPassed, lowering);
  // A loop's capacities are only on trial, so there the size shows its limit even if they imply it.
  auto loop = lowering.builder.getInsertionBlock()->getParent()->getParentOfType<stream::WhileOp>();
  return loop && size == scalar && !lowering.sizes.isOnHost(size) ? lowering.sizes.min(size, limit)
                                                                  : size;
}

void lowerAssumeBound(graph::AssumeBoundOp op, Lowering &lowering) {
  Value limit = lowering.toSize(lowering.scalars.lookup(op.getLimit()), "the limit");
  if (op.getType().isIndex())
    return lowering.scalars.map(
        op.getResult(), assumeBound(lowering.scalars.lookup(op.getInput()), limit, lowering));
  Tensor input = lowering.tensor(op.getInput());
  Values shape = input.shape;
  Value &size = shape[graph::axisFromFront(op.getAxis().value_or(0), std::ssize(shape))];
  size = assumeBound(size, limit, lowering);
  lowering.define(op, crop(input, shape, lowering));
}

} // namespace

void addDenseRules(Rules &rules) {
  rules.add(lowerAssumeBound);
  addRowReductionRules(rules);
}

} // namespace sluice
