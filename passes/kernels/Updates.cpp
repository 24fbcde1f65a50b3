#include "passes/kernels/Updates.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

/// How many ops a put is delayed by at most, which keeps the search linear.
constexpr unsigned longestDelay = 256;

/// Whether the op neither sees the put's effect, nor has one that could cancel or change it.
bool isIndifferent(Operation &op, Put put) {
  auto stopIfConcerned = [&](Operation *inner) {
    auto call = dyn_cast<stream::CallOp>(inner);
    bool isConcerned = isa<stream::CheckOp, stream::CallbackOp, stream::ClearOp>(inner) ||
                       (call && call.getFirstCheck()) ||
                       llvm::is_contained(inner->getOperands(), put.state());
    return isConcerned ? WalkResult::interrupt() : WalkResult::advance();
  };
  return !op.walk(stopIfConcerned).wasInterrupted() && !changes(op, put.updates()) &&
         !changes(op, put.ids());
}

} // namespace

bool Put::joins(Put other) const {
  return call->getBlock() == other.call->getBlock() && ids() == other.ids() &&
         count() == other.count() && hasIdsInRange() == other.hasIdsInRange() &&
         stream::CallOp(call).getErrors() == other.call.getErrors();
}

bool changes(Operation &op, Value buffer) {
  auto stopIfWriting = [&](Operation *inner) {
    auto store = dyn_cast<stream::StoreOp>(inner);
    bool writes = store ? store.getBuffer() == buffer : stream::writes(*inner, buffer);
    return writes ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op.walk(stopIfWriting).wasInterrupted();
}

SmallVector<Put> putsOf(Operation *plan) {
  SmallVector<Put> puts;
  plan->walk([&](stream::CallOp call) {
    if (call.getKernel() != "put" || call.getStream() != 0)
      return;
    Put put{call};
    auto errors = call.getErrors() ? call.getErrors().getDefiningOp<stream::ErrorsOp>() : nullptr;
    if (isa<BlockArgument>(put.state()) && isOneInteger(call.getExtents().front()) &&
        !(errors && errors.getPinned()))
      puts.push_back(put);
  });
  return puts;
}

void gatherPuts(Operation *plan) {
  SmallVector<Put> puts = putsOf(plan);
  for (size_t next = puts.size(); next-- > 1;) {
    Put put = puts[next - 1], follower = puts[next];
    if (!put.joins(follower))
      continue;
    Operation *op = put.call->getNextNode();
    for (unsigned seen = 0; op != follower.call && seen < longestDelay && isIndifferent(*op, put);
         ++seen)
      op = op->getNextNode();
    if (op == follower.call)
      put.call->moveBefore(op);
  }
}

} // namespace sluice
