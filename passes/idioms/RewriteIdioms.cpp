#include "passes/Passes.h"
#include "passes/idioms/Rewrites.h"
#include "passes/lowering/Placement.h"

#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Iterators.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_REWRITEIDIOMS
#include "passes/Passes.h.inc"

namespace idioms {

Value GraphBuilder::index(int64_t number) { return arith::ConstantIndexOp::create(*this, number); }

Value GraphBuilder::dim(Value tensor, int64_t axis) {
  int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(axis);
  return ShapedType::isStatic(size) ? index(size) : tensor::DimOp::create(*this, tensor, axis);
}

Value GraphBuilder::reshape(Value tensor, ValueRange sizes) {
  auto shape = llvm::map_to_vector(sizes, [](Value size) {
    int64_t number = getConstantIntValue(size).value_or(-1);
    return number < 0 ? ShapedType::kDynamic : number;
  });
  return tensor::ReshapeOp::create(*this, cast<ShapedType>(tensor.getType()).clone(shape), tensor,
                                   tensor::FromElementsOp::create(*this, sizes));
}

Value GraphBuilder::flatten(Value tensor) {
  Value count = index(1);
  for (int64_t axis = 0; axis < cast<ShapedType>(tensor.getType()).getRank(); ++axis)
    count = createOrFold<arith::MulIOp>(count, dim(tensor, axis));
  return reshape(tensor, count);
}

Value GraphBuilder::castTo(Type type, Value tensor) {
  return type == tensor.getType() ? tensor : tensor::CastOp::create(*this, type, tensor);
}

Value GraphBuilder::filledLike(Value like, Value number) {
  auto type = cast<ShapedType>(like.getType());
  SmallVector<Value> sizes;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      sizes.push_back(dim(like, axis));
  return tensor::SplatOp::create(*this, arith::IndexCastOp::create(*this, getI64Type(), number),
                                 type.clone(getI64Type()), sizes);
}

} // namespace idioms

namespace {

void eraseUnused(Operation *function) {
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != function && isOpTriviallyDead(op))
      op->erase();
  });
}

struct RewriteIdiomsPass : impl::RewriteIdiomsBase<RewriteIdiomsPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<tensor::TensorDialect>();
  }

  void runOnOperation() override {
    // Lowering refuses such a function. In a block that is never reached, values may form a cycle.
    if (!getOperation().getBody().hasOneBlock())
      return;
    // New ops would not run where those that they replace were asked to.
    auto stopIfPlaced = [](Operation *op) {
      return declaredPlace(op->getDiscardableAttrDictionary()) ? WalkResult::interrupt()
                                                               : WalkResult::advance();
    };
    if (getOperation().walk(stopIfPlaced).wasInterrupted())
      return;
    eraseUnused(getOperation());
    apply(idioms::sumAtRepeats);
    apply(idioms::sumAtInverse);
    apply(idioms::gatherByMask);
    apply(idioms::addByMask);
    apply(idioms::limitSuppression);
    apply(idioms::suppressInPlace);
    if (auto suppressions = all<graph::NmsOp>(); !suppressions.empty()) {
      idioms::batchSuppressions(suppressions);
      eraseUnused(getOperation());
    }
  }

  template <typename Op>
  SmallVector<Op> all() {
    SmallVector<Op> ops;
    getOperation().walk([&](Op op) { ops.push_back(op); });
    return ops;
  }

  /// A rewrite may erase the op that it is given, and no other of its kind.
  template <typename Op>
  void apply(void (*rewrite)(Op)) {
    SmallVector<Op> ops = all<Op>();
    llvm::for_each(ops, rewrite);
    if (!ops.empty())
      eraseUnused(getOperation());
  }
};

} // namespace
} // namespace sluice
