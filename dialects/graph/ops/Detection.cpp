#include "dialects/graph/ops/Detection.h"

#include "dialects/graph/TypeRules.h"

#include <llvm/Support/CheckedArithmetic.h>
#include <mlir/IR/TypeUtilities.h>

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Detection.cpp.inc"

void GraphDialect::addDetectionOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Detection.cpp.inc"
      >();
}

namespace {

constexpr int64_t dynamic = ShapedType::kDynamic;

/// Holds an operand, if it is there, to a shape. Sizes that it gives fill the shape's open ones.
LogicalResult verifyShape(Operation *op, StringRef name, Value operand,
                          MutableArrayRef<int64_t> shape) {
  if (!operand)
    return success();
  auto type = cast<RankedTensorType>(operand.getType());
  if (failed(verifyCompatibleShape(type.getShape(), shape)))
    return op->emitOpError(name) << " must be " << type.clone(shape) << ", got " << type;
  for (auto [size, given] : llvm::zip_equal(shape, type.getShape()))
    size = size == dynamic ? given : size;
  return success();
}

LogicalResult verifyAnchorFactors(Operation *op, StringRef name, ArrayAttr factors) {
  auto isUsable = [](const APFloat &factor) {
    return factor.isFiniteNonZero() && !factor.isNegative();
  };
  if (!factors.empty() && llvm::all_of(factors.getAsValueRange<FloatAttr>(), isUsable))
    return success();
  return op->emitOpError(name) << " must be one or more positive, finite numbers, got " << factors;
}

template <typename Op>
LogicalResult verifyProposal(Op op, int64_t images) {
  if (failed(verifyAnchorFactors(op, "scales", op.getScales())) ||
      failed(verifyAnchorFactors(op, "ratios", op.getRatios())))
    return failure();
  auto anchors = static_cast<int64_t>(op.getScales().size() * op.getRatios().size());
  SmallVector<int64_t> map{images, 2 * anchors, dynamic, dynamic};
  if (failed(verifyShape(op, "cls", op.getCls(), map)))
    return failure();
  map[1] = 4 * anchors;
  if (failed(verifyShape(op, "deltas", op.getDeltas(), map)))
    return failure();
  if (map[2] == 0 || map[3] == 0)
    return op.emitOpError("the feature map must not be empty, got ")
           << op.getCls().getType() << " and " << op.getDeltas().getType();
  SmallVector<int64_t> info{map[0], 3};
  if (failed(verifyShape(op, "im_info", op.getImInfo(), info)))
    return failure();

  images = info[0];
  int64_t rows = images == dynamic
                     ? dynamic
                     : llvm::checkedMul<int64_t>(images, op.getPostN()).value_or(dynamic);
  auto verifyOptional = [&](Value result, ArrayRef<int64_t> shape) {
    return !result || succeeded(verifyResult(op, cast<ShapedType>(result.getType()).clone(shape),
                                             cast<OpResult>(result).getResultNumber()));
  };
  return success(verifyOptional(op.getRois(), {rows, 5}) &&
                 verifyOptional(op.getScores(), {rows, 1}) &&
                 verifyOptional(op.getCounts(), images));
}

} // namespace

Type sluice::graph::overlapTypeOf(Type boxes) {
  Type element = getElementTypeOrSelf(boxes);
  return element.isF64() ? element : Float32Type::get(boxes.getContext());
}

LogicalResult NmsOp::verify() {
  ArrayRef<int64_t> boxes = getBoxes().getType().getShape();
  if (boxes.back() != 4)
    return emitOpError("the last axis of boxes must be 4, got ") << getBoxes().getType();
  SmallVector<int64_t> shape(boxes.drop_back());
  MutableArrayRef<int64_t> batch = MutableArrayRef(shape).drop_back();
  bool hasMask = getValid() && getValid().getType().getElementType().isInteger(1);
  if (failed(verifyShape(*this, "scores", getScores(), shape)) ||
      failed(verifyShape(*this, "valid", getValid(), hasMask ? MutableArrayRef(shape) : batch)) ||
      failed(verifyShape(*this, "classes", getClasses(), shape)) ||
      failed(verifyResult(*this, getKept().getType().clone(ArrayRef(dynamic)), 0)))
    return failure();
  return verifyResult(*this, getCounts().getType().clone(ArrayRef<int64_t>(batch)), 1);
}

LogicalResult MultiProposalOp::verify() { return verifyProposal(*this, dynamic); }

LogicalResult ProposalOp::verify() { return verifyProposal(*this, 1); }
