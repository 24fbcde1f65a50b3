#include "passes/kernels/Simplify.h"

#include "dialects/stream/Stream.h"
#include "passes/analysis/Sizes.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Dominance.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Transforms/CSE.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

namespace sluice {
namespace {

void fold(Operation *function) {
  auto config = GreedyRewriteConfig().setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  // With no patterns, stopping early leaves valid IR that is merely less folded.
  (void)applyPatternsGreedily(function, FrozenRewritePatternSet(), config);
}

/// Upstream's folders wrap, which would give a huge tensor a small buffer. So while this lives, an
/// operand of each fixed size that overflows is an argument of the function, and not a constant.
class HiddenOverflows {
public:
  explicit HiddenOverflows(Block &body) : body(body) {
    DenseMap<Value, int64_t> fixed;
    body.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto constant = dyn_cast<arith::ConstantIndexOp>(op))
        fixed[constant] = constant.value();
      auto isFixed = [&](Value operand) { return fixed.contains(operand); };
      if (std::optional<SizeOp> kind = sizeOpOf(op);
          kind && llvm::all_of(op->getOperands(), isFixed)) {
        int64_t left = fixed.at(op->getOperand(0)), right = fixed.at(op->getOperand(1));
        if (SizeResult result = evaluate(*kind, left, right); result.overflows)
          hide(op->getOpOperand(0), left);
        else
          fixed[op->getResult(0)] = result.number;
      }
      return isa<stream::ForEachOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
  }

  ~HiddenOverflows() {
    auto builder = OpBuilder::atBlockBegin(&body);
    for (int64_t number : llvm::reverse(numbers)) {
      BlockArgument argument = body.getArguments().back();
      if (!argument.use_empty())
        argument.replaceAllUsesWith(
            arith::ConstantIndexOp::create(builder, argument.getLoc(), number));
      body.eraseArgument(argument.getArgNumber());
    }
  }

private:
  void hide(OpOperand &operand, int64_t number) {
    operand.set(body.addArgument(operand.get().getType(), operand.getOwner()->getLoc()));
    numbers.push_back(number);
  }

  Block &body;
  SmallVector<int64_t> numbers;
};

/// Whether the op does nothing but write the buffer.
bool onlyFills(Operation *user, Value buffer) {
  if (auto call = dyn_cast<stream::CallOp>(user))
    return !call.getFirstCheck() && llvm::equal(call.getWrites(), ValueRange(buffer));
  auto copy = dyn_cast<stream::CopyOp>(user);
  return isa<stream::StoreOp, stream::ClearOp>(user) || (copy && copy.getSource() != buffer);
}

bool eraseUnreadWrites(Operation *function) {
  SmallVector<Operation *> unread;
  function->walk([&](stream::AllocOp alloc) {
    if (llvm::all_of(alloc->getUsers(), [&](Operation *user) { return onlyFills(user, alloc); }))
      llvm::append_range(unread, alloc->getUsers());
  });
  for (Operation *write : unread)
    write->erase();
  return !unread.empty();
}

} // namespace

void mergeEqualOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
}

void simplify(Operation *function) {
  if (function->getRegion(0).empty())
    return;
  HiddenOverflows hidden(function->getRegion(0).front());
  // Merging makes shapes equal, which lets offsets fold, which lets loads merge.
  do {
    fold(function);
    mergeEqualOps(function);
    fold(function);
    mergeEqualOps(function);
  } while (eraseUnreadWrites(function));
}

} // namespace sluice
