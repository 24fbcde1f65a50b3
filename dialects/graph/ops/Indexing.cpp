#include "dialects/graph/ops/Indexing.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Indexing.cpp.inc"

void GraphDialect::addIndexingOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Indexing.cpp.inc"
      >();
}

namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void addStateEffects(Operation *op, Effects &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<StateType>(operand.get().getType()))
      continue;
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

/// For an op that changes a state in place, or gives a new tensor.
LogicalResult verifyWritten(Operation *op, Type target) {
  if (isa<StateType>(target))
    return op->getNumResults() == 0 ? success()
                                    : op->emitOpError("changes a state, and so has no result");
  if (op->getNumResults() == 0)
    return op->emitOpError("needs a result of type ") << target;
  return verifyResult(op, target);
}

/// Returns the type of the selection, in which one axis stands for those of the mask.
FailureOr<RankedTensorType> verifyMask(Operation *op, RankedTensorType source,
                                       RankedTensorType mask, int64_t start = 0) {
  int64_t first = axisFromFront(start, source.getRank());
  if (first < 0 || first > source.getRank() - mask.getRank())
    return op->emitOpError("a mask of rank ")
           << mask.getRank() << " that starts at axis " << start << " does not fit in " << source;
  ArrayRef<int64_t> covered = source.getShape().slice(first, mask.getRank());
  if (!mayMatch(mask, mask.clone(covered)))
    return op->emitOpError("mask must have the shape of the axes that it covers, ")
           << mask.clone(covered) << ", got " << mask;
  SmallVector<int64_t> shape(source.getShape().take_front(first));
  shape.push_back(ShapedType::kDynamic);
  llvm::append_range(shape, source.getShape().drop_front(first + mask.getRank()));
  return source.clone(shape);
}

LogicalResult verifyOperand(Operation *op, StringRef name, Type actual, Type expected) {
  if (mayMatch(actual, expected))
    return success();
  return op->emitOpError(name) << " must be " << expected << ", got " << actual;
}

} // namespace

LogicalResult NonzeroOp::verify() {
  int64_t rank = getInput().getType().getRank();
  return verifyResult(*this, getType().clone({ShapedType::kDynamic, rank}));
}

LogicalResult TakeOp::verify() {
  RankedTensorType source = getSource().getType();
  if (failed(verifyAxis(*this, static_cast<int64_t>(getAxis()), source.getRank())))
    return failure();
  int64_t axis = getSourceAxis();
  SmallVector<int64_t> shape(source.getShape().take_front(axis));
  llvm::append_range(shape, getIndices().getType().getShape());
  llvm::append_range(shape, source.getShape().drop_front(axis + 1));
  return verifyResult(*this, source.clone(shape));
}

LogicalResult BooleanMaskOp::verify() {
  FailureOr<RankedTensorType> kept = verifyMask(*this, getSource().getType(), getMask().getType());
  return failed(kept) ? failure() : verifyResult(*this, *kept);
}

SmallVector<int64_t> IndexArrayOp::getListedAxes() {
  if (std::optional<ArrayRef<int64_t>> axes = getAxes())
    return llvm::to_vector(*axes);
  return llvm::to_vector(llvm::seq(getInput().getType().getRank()));
}

LogicalResult IndexArrayOp::verify() {
  SmallVector<int64_t> shape(getInput().getType().getShape()), axes = getListedAxes();
  for (int64_t axis : axes)
    if (failed(verifyAxis(*this, axis, std::ssize(shape))))
      return failure();
  shape.push_back(std::ssize(axes));
  return verifyResult(*this, getType().clone(shape));
}

void BooleanMaskGradOp::getEffects(Effects &effects) { addStateEffects(*this, effects); }

LogicalResult BooleanMaskGradOp::verify() {
  RankedTensorType gradient = getGradient().getType();
  if (!getTarget()) {
    SmallVector<int64_t> shape(getMask().getType().getShape());
    llvm::append_range(shape, gradient.getShape().drop_front());
    return verifyWritten(*this, gradient.clone(shape));
  }
  Type target = getTarget().getType();
  FailureOr<RankedTensorType> kept = verifyMask(*this, denseTypeOf(target), getMask().getType());
  if (failed(kept) || failed(verifyOperand(*this, "gradient", gradient, *kept)))
    return failure();
  if (gradient.getElementType().isInteger(1))
    return emitOpError("cannot sum elements of type i1");
  return verifyWritten(*this, target);
}

void BooleanMaskAssignOp::getEffects(Effects &effects) { addStateEffects(*this, effects); }

LogicalResult BooleanMaskAssignOp::verify() {
  Type target = getTarget().getType();
  FailureOr<RankedTensorType> kept = verifyMask(*this, denseTypeOf(target), getMask().getType(),
                                                static_cast<int64_t>(getStartAxis()));
  if (failed(kept))
    return failure();
  RankedTensorType value = denseTypeOf(getValue().getType());
  auto broadcasts = [](int64_t size, int64_t full) { return size == 1 || mayBeEqual(size, full); };
  if (value.getElementType() != kept->getElementType() || value.getRank() > kept->getRank() ||
      !llvm::all_of_zip(value.getShape(), kept->getShape().take_back(value.getRank()), broadcasts))
    return emitOpError("value must broadcast to the selection, ")
           << *kept << ", got " << getValue().getType();
  return verifyWritten(*this, target);
}

void ScatterOp::getEffects(Effects &effects) { addStateEffects(*this, effects); }

LogicalResult ScatterOp::verify() {
  RankedTensorType target = denseTypeOf(getTarget().getType()), indices = getIndices().getType();
  FailureOr<int64_t> axis = verifyAxis(*this, static_cast<int64_t>(getAxis()), target.getRank());
  if (failed(axis))
    return failure();
  SmallVector<int64_t> shape(target.getShape());
  if (indices.getRank() == 1) {
    shape[*axis] = indices.getDimSize(0);
  } else if (indices.getRank() == target.getRank()) {
    for (auto [other, size, own] : llvm::enumerate(shape, indices.getShape())) {
      if (std::cmp_not_equal(other, *axis) && ShapedType::isStatic(size) && own > size)
        return emitOpError("indices must be no longer than the target on axis ")
               << other << ", which is " << size << ", got " << own;
      size = own;
    }
  } else {
    return emitOpError("indices must have rank 1 or the target's rank, ")
           << target.getRank() << ", got " << indices.getRank();
  }
  if (failed(verifyOperand(*this, "updates", getUpdates().getType(), target.clone(shape))))
    return failure();

  Type element = target.getElementType();
  if ((getKind() == ScatterKind::Add && element.isInteger(1)) ||
      (getKind() != ScatterKind::Set && !element.isIntOrIndexOrFloat()))
    return emitOpError("has no ") << stringifyEnum(getKind()) << " for elements of type "
                                  << element;
  if (getAtomic() && getKind() != ScatterKind::Add)
    return emitOpError("can be atomic only with add, got ") << stringifyEnum(getKind());
  return verifyWritten(*this, getTarget().getType());
}
