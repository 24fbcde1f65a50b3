#include "passes/Passes.h"

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_FORWARDCOPIES
#include "passes/Passes.h.inc"

namespace {

bool canForward(stream::CopyOp copy) {
  Value source = copy.getSource(), target = copy.getTarget();
  if (!target.getDefiningOp<stream::AllocOp>() || source.getType() != target.getType())
    return false;
  Operation *lastUser = copy;
  for (Operation *user : target.getUsers()) {
    if (user == copy)
      continue;
    Operation *outer = copy->getBlock()->findAncestorOpInBlock(*user);
    if (!outer || !isa<stream::CommandOpInterface>(user) || stream::writes(*user, target))
      return false;
    lastUser = lastUser->isBeforeInBlock(outer) ? outer : lastUser;
  }
  return std::none_of(copy->getIterator(), std::next(lastUser->getIterator()),
                      [&](Operation &op) { return stream::writes(op, source); });
}

struct ForwardCopiesPass : impl::ForwardCopiesBase<ForwardCopiesPass> {
  void runOnOperation() override {
    SmallVector<stream::CopyOp> copies;
    getOperation().walk([&](stream::CopyOp copy) { copies.push_back(copy); });
    for (stream::CopyOp copy : copies) {
      if (!canForward(copy))
        continue;
      Value source = copy.getSource(), target = copy.getTarget();
      copy.erase();
      target.replaceAllUsesWith(source);
      target.getDefiningOp()->erase();
    }
  }
};

} // namespace
} // namespace sluice
