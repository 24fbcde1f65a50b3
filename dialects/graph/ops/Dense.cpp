#include "dialects/graph/ops/Dense.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Dense.cpp.inc"

void GraphDialect::addDenseOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Dense.cpp.inc"
      >();
}

LogicalResult LayerNormOp::verify() {
  RankedTensorType input = getInput().getType();
  FailureOr<int64_t> axis = verifyAxis(*this, static_cast<int64_t>(getAxis()), input.getRank());
  if (failed(axis))
    return failure();
  if (double epsilon = getEpsilon().convertToDouble(); !(epsilon >= 0))
    return emitOpError("epsilon must be at least 0, got ") << epsilon;
  for (auto [name, parameter] : {std::pair("weight", getWeight()), std::pair("bias", getBias())}) {
    if (!parameter)
      continue;
    RankedTensorType expected = parameter.getType().clone(input.getShape().drop_front(*axis));
    if (!mayMatch(parameter.getType(), expected))
      return emitOpError(name) << " must have the shape of the normalized axes, " << expected
                               << ", got " << parameter.getType();
  }
  return verifyResult(*this, input);
}

template <typename Op>
static LogicalResult verifyArgReduction(Op op) {
  SmallVector<int64_t> shape;
  if (IntegerAttr given = op.getAxisAttr()) {
    llvm::append_range(shape, op.getInput().getType().getShape());
    FailureOr<int64_t> axis = verifyAxis(op, given.getInt(), std::ssize(shape));
    if (failed(axis))
      return failure();
    shape.erase(shape.begin() + *axis);
  }
  return verifyResult(op, op.getType().clone(shape));
}

LogicalResult ArgmaxOp::verify() { return verifyArgReduction(*this); }

LogicalResult ArgminOp::verify() { return verifyArgReduction(*this); }

LogicalResult AssumeBoundOp::verify() {
  if (!getAxisAttr())
    return success();
  auto tensor = dyn_cast<RankedTensorType>(getType());
  if (!tensor)
    return emitOpError("takes an axis only for a tensor, got ") << getType();
  return verifyAxis(*this, getAxisAttr().getInt(), tensor.getRank());
}
