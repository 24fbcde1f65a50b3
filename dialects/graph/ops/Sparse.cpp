#include "dialects/graph/ops/Sparse.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Sparse.cpp.inc"

namespace {

LogicalResult verifyRealNumbers(Operation *op, RowSparseType type) {
  Type element = type.getDense().getElementType();
  if (element.isInteger(1) || isa<ComplexType>(element))
    return op->emitOpError("elements must be integers or floats other than i1, got ") << element;
  return success();
}

LogicalResult verifyElementwise(Operation *op) {
  if (failed(verifyRealNumbers(op, cast<RowSparseType>(op->getOperand(0).getType()))))
    return failure();
  Type result = inferSum(op, op->getOperandTypes());
  return result ? verifyResult(op, result) : failure();
}

/// The dense type of the sums. Null after an error.
template <typename Op>
RankedTensorType inferSquareSum(Op op) {
  RankedTensorType input = op.getInput().getType().getDense();
  if (input.getRank() != 2) {
    op.emitOpError("input must have rank 2, got ") << input.getRank();
    return {};
  }
  if (failed(verifyRealNumbers(op, op.getInput().getType())) ||
      failed(verifyAxis(op, op.getAxisAttr().getInt(), 2)))
    return {};
  SmallVector<int64_t> shape(input.getShape());
  shape[op.getSummedAxis()] = 1;
  if (!op.getKeepdims())
    shape.erase(shape.begin() + op.getSummedAxis());
  return input.clone(shape);
}

} // namespace

void GraphDialect::addSparseOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Sparse.cpp.inc"
      ,
#define GET_OP_LIST
#include "dialects/graph/ops/SparseStorage.cpp.inc"
      >();
}

LogicalResult DotOp::verify() {
  RankedTensorType a = getA().getType().getDense(), b = denseTypeOf(getB().getType());
  if (a.getElementType() != b.getElementType())
    return emitOpError("operands must have one element type, got ")
           << a.getElementType() << " and " << b.getElementType();
  if (!isa<FloatType>(a.getElementType()))
    return emitOpError("elements must be floats, got ") << a.getElementType();
  if (b.getRank() != 1 && b.getRank() != 2)
    return emitOpError("the second operand must have rank 1 or 2, got ") << b.getRank();
  int64_t inner = a.getDimSize(getTransposed() ? 0 : 1);
  int64_t outer = a.getDimSize(getTransposed() ? 1 : 0);
  if (!mayBeEqual(inner, b.getDimSize(0)))
    return emitOpError("inner sizes must be equal, got ") << inner << " and " << b.getDimSize(0);
  RankedTensorType product = withRows(b, outer);
  if (getTransposed())
    return verifyResult(*this, RowSparseType::get(getContext(), product));
  return verifyResult(*this, product);
}

LogicalResult AddNOp::verify() {
  Type sum = inferSum(*this, getInputs().getTypes());
  return sum ? verifyResult(*this, sum) : failure();
}

LogicalResult RspAddOp::verify() { return verifyElementwise(*this); }
LogicalResult RspSubOp::verify() { return verifyElementwise(*this); }
LogicalResult RspMulOp::verify() { return verifyElementwise(*this); }

LogicalResult SparseRetainOp::verify() { return verifyResult(*this, getInput().getType()); }

LogicalResult CsrSliceOp::verify() {
  RankedTensorType input = getInput().getType().getDense();
  int64_t rows = getRowBegin() || getRowEnd() ? ShapedType::kDynamic : input.getDimSize(0);
  int64_t columns = getColumnBegin() || getColumnEnd() ? ShapedType::kDynamic : input.getDimSize(1);
  return verifyResult(*this, CsrType::get(getContext(), input.clone({rows, columns})));
}

LogicalResult SquareSumOp::verify() {
  RankedTensorType sums = inferSquareSum(*this);
  if (!sums)
    return failure();
  if (getSummedAxis() == 1 && getKeepdims())
    return verifyResult(*this, RowSparseType::get(getContext(), sums));
  return verifyResult(*this, sums);
}

LogicalResult SquareSumGradOp::verify() {
  RankedTensorType sums = inferSquareSum(*this);
  if (!sums)
    return failure();
  Type gradient = getGradient().getType();
  if (!mayMatch(gradient, sums))
    return emitOpError("gradient must have the shape and element type of the sum, ")
           << sums << ", got " << gradient;
  if (isa<RowSparseType>(gradient) && getSummedAxis() == 0)
    return emitOpError("gradient must be dense along axis 0, got ") << gradient;
  return verifyResult(*this, getInput().getType());
}
