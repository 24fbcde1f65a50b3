#include "dialects/graph/ops/Sorting.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Sorting.cpp.inc"

void GraphDialect::addSortingOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Sorting.cpp.inc"
      >();
}

static RankedTensorType tensorTypeOf(Value value) {
  return cast<RankedTensorType>(value.getType());
}

static RankedTensorType positionsLike(RankedTensorType type) {
  return cast<RankedTensorType>(type.clone(IntegerType::get(type.getContext(), 64)));
}

static RankedTensorType withSize(RankedTensorType type, int64_t axis, int64_t size) {
  SmallVector<int64_t> shape(type.getShape());
  shape[axis] = size;
  return type.clone(shape);
}

template <typename Op>
static LogicalResult verifyInputAxis(Op op) {
  return verifyAxis(op, op.getAxis(), tensorTypeOf(op.getInput()).getRank());
}

/// The input's type, with the size that the first result claims on the axis. An operand sets that
/// size, so the claim is checked when the step runs.
template <typename Op>
static RankedTensorType resizedInputOf(Op op) {
  RankedTensorType input = tensorTypeOf(op.getInput()), result = tensorTypeOf(op->getResult(0));
  int64_t axis = op.getInputAxis();
  return withSize(input, axis,
                  axis < result.getRank() ? result.getDimSize(axis) : ShapedType::kDynamic);
}

static LogicalResult verifyValuesAndOrder(Operation *op, RankedTensorType values) {
  return success(succeeded(verifyResult(op, values, 0)) &&
                 succeeded(verifyResult(op, positionsLike(values), 1)));
}

LogicalResult SortOp::verify() {
  if (failed(verifyInputAxis(*this)))
    return failure();
  return verifyValuesAndOrder(*this, tensorTypeOf(getInput()));
}

LogicalResult ArgsortOp::verify() {
  if (failed(verifyInputAxis(*this)))
    return failure();
  return verifyResult(*this, positionsLike(tensorTypeOf(getInput())));
}

LogicalResult TopKOp::verify() {
  if (failed(verifyInputAxis(*this)))
    return failure();
  return verifyValuesAndOrder(*this, resizedInputOf(*this));
}

LogicalResult CumsumOp::verify() {
  if (failed(verifyInputAxis(*this)))
    return failure();
  RankedTensorType input = tensorTypeOf(getInput());
  if (isa<FloatType>(input.getElementType()))
    return verifyResult(*this, input);
  Type asked = getType().getElementType();
  return verifyResult(*this, asked.isSignlessInteger(32) ? input.clone(asked)
                                                         : Type(positionsLike(input)));
}

LogicalResult SearchSortedOp::verify() {
  RankedTensorType sequence = tensorTypeOf(getSequence()), values = tensorTypeOf(getValues());
  if (sequence.getElementType() != values.getElementType())
    return emitOpError("sequence and values must have one element type, got ")
           << sequence.getElementType() << " and " << values.getElementType();
  if (sequence.getRank() > 1 && (values.getRank() != sequence.getRank() ||
                                 !llvm::all_of_zip(sequence.getShape().drop_back(),
                                                   values.getShape().drop_back(), mayBeEqual)))
    return emitOpError("sequences and values must have equal sizes but for the last, got ")
           << sequence << " and " << values;
  return verifyResult(*this, positionsLike(values));
}

LogicalResult RepeatInterleaveOp::verify() {
  if (failed(verifyInputAxis(*this)))
    return failure();
  int64_t slices = tensorTypeOf(getInput()).getDimSize(getInputAxis());
  auto counts = dyn_cast<RankedTensorType>(getCounts().getType());
  int64_t given = counts && counts.getRank() == 1 ? counts.getDimSize(0) : 1;
  if (given != 1 && !mayBeEqual(given, slices))
    return emitOpError("needs one count, or one for each of the ")
           << slices << " slices, got " << given;
  if (getOffsets() && (!counts || counts.getRank() != 1))
    return emitOpError("gives offsets only for a vector of counts, got ") << getCounts().getType();
  return verifyResult(*this, resizedInputOf(*this));
}

LogicalResult UniqueOp::verify() {
  RankedTensorType input = tensorTypeOf(getInput());
  RankedTensorType distinct = input.clone({ShapedType::kDynamic}), perItem = distinct;
  if (getAxis()) {
    FailureOr<int64_t> axis = verifyAxis(*this, *getAxis(), input.getRank());
    if (failed(axis))
      return failure();
    distinct = withSize(input, *axis, ShapedType::kDynamic);
    perItem = input.clone({input.getDimSize(*axis)});
  } else if (input.hasStaticShape()) {
    perItem = input.clone({input.getNumElements()});
  }
  if (failed(verifyResult(*this, distinct)))
    return failure();
  for (OpResult result : llvm::drop_begin(getOperation()->getOpResults())) {
    RankedTensorType expected = result == getInverse() ? perItem : withRows(perItem);
    if (failed(verifyResult(*this, positionsLike(expected), result.getResultNumber())))
      return failure();
  }
  return success();
}
