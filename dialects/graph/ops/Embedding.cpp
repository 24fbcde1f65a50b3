#include "dialects/graph/ops/Embedding.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Embedding.cpp.inc"

void GraphDialect::addEmbeddingOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Embedding.cpp.inc"
      >();
}

namespace {

RankedTensorType denseOf(Value value) { return denseTypeOf(value.getType()); }

/// The shape of the ids, and then one row of the table.
RankedTensorType lookupType(RankedTensorType table, Value ids) {
  SmallVector<int64_t> shape(denseOf(ids).getShape());
  shape.push_back(table.getShape().back());
  return table.clone(shape);
}

/// The rows of the result: dynamic if an operand gives them, and else as its type has them.
FailureOr<int64_t> verifyRowCount(Operation *op, Value count, StringRef keyword) {
  int64_t declared = denseOf(op->getResult(0)).getDimSize(0);
  if (!count && ShapedType::isDynamic(declared))
    return op->emitOpError("needs `") << keyword << "`, since the result's first size is dynamic";
  return count ? ShapedType::kDynamic : declared;
}

FailureOr<int64_t> verifyOffsets(Operation *op, Value offsets) {
  int64_t length = denseOf(offsets).getDimSize(0);
  if (length == 0)
    return op->emitOpError("offsets must have at least one element, got 0");
  return ShapedType::isDynamic(length) ? length : length - 1;
}

LogicalResult verifyPadding(Operation *op, IntegerAttr padding, int64_t rows) {
  int64_t limit = ShapedType::isDynamic(rows) ? INT64_MAX : rows;
  if (padding && (padding.getInt() < 0 || padding.getInt() >= limit))
    return op->emitOpError("padding must be a row of the table, got ")
           << padding.getInt()
           << (ShapedType::isStatic(rows) ? " for " + std::to_string(rows) + " rows" : "");
  return success();
}

/// Returns the number of bags.
template <typename Op>
FailureOr<int64_t> verifyBags(Op op, Type element) {
  RankedTensorType ids = denseOf(op.getIds());
  if (static_cast<bool>(op.getOffsets()) != (ids.getRank() == 1))
    return op.emitOpError("takes offsets with a vector of ids, and none with a matrix, got ")
           << ids;
  if (Value weights = op.getWeights()) {
    if (op.getMode() != Pooling::Sum)
      return op.emitOpError("takes weights only in mode sum, got ") << stringifyEnum(op.getMode());
    if (!mayMatch(weights.getType(), ids.clone(element)))
      return op.emitOpError("weights must be ")
             << ids.clone(element) << ", got " << weights.getType();
  }
  return op.getOffsets() ? verifyOffsets(op, op.getOffsets()) : ids.getDimSize(0);
}

template <typename Op>
LogicalResult verifyGradient(Op op, RankedTensorType expected, int64_t rows) {
  RankedTensorType gradient = denseOf(op.getGradient());
  if (!mayMatch(gradient, expected))
    return op.emitOpError("gradient must be ") << expected << ", got " << gradient;
  RankedTensorType table = gradient.clone({rows, gradient.getShape().back()});
  return success(succeeded(verifyPadding(op, op.getPaddingAttr(), rows)) &&
                 succeeded(verifyResult(op, RowSparseType::get(op.getContext(), table))));
}

} // namespace

LogicalResult EmbeddingOp::verify() {
  RankedTensorType table = denseOf(getTable());
  if (table.getRank() != 2)
    return emitOpError("table must be a matrix, got ") << getTable().getType();
  return verifyResult(*this, lookupType(table, getIds()));
}

LogicalResult EmbeddingGradOp::verify() {
  RankedTensorType gradient = denseOf(getGradient());
  int64_t rank = denseOf(getIds()).getRank() + 1;
  if (gradient.getRank() != rank)
    return emitOpError("gradient must have rank ") << rank << ", got " << gradient.getRank();
  FailureOr<int64_t> rows = verifyRowCount(*this, getRows(), "rows");
  return failed(rows) ? failure() : verifyGradient(*this, lookupType(gradient, getIds()), *rows);
}

LogicalResult EmbeddingBagOp::verify() {
  RankedTensorType table = denseOf(getTable());
  FailureOr<int64_t> bags = verifyBags(*this, table.getElementType());
  if (failed(bags) || failed(verifyPadding(*this, getPaddingAttr(), table.getDimSize(0))))
    return failure();
  return verifyResult(*this, withRows(table, *bags));
}

LogicalResult EmbeddingBagGradOp::verify() {
  RankedTensorType gradient = denseOf(getGradient());
  FailureOr<int64_t> bags = verifyBags(*this, gradient.getElementType());
  if (failed(bags))
    return failure();
  if (static_cast<bool>(getTable()) != (getMode() == Pooling::Max))
    return emitOpError("takes the table in mode max, and in no other, got ")
           << stringifyEnum(getMode());
  if (getTable()) {
    if (getRows())
      return emitOpError("takes no `rows` beside the table");
    RankedTensorType table = denseOf(getTable());
    return verifyGradient(*this, withRows(table, *bags), table.getDimSize(0));
  }
  FailureOr<int64_t> rows = verifyRowCount(*this, getRows(), "rows");
  return failed(rows) ? failure() : verifyGradient(*this, withRows(gradient, *bags), *rows);
}

LogicalResult SegmentSumOp::verify() {
  RankedTensorType input = denseOf(getInput());
  if (static_cast<bool>(getIds()) == static_cast<bool>(getOffsets()))
    return emitOpError("takes either ids or `offsets`");
  if (getOffsets() && getSegments())
    return emitOpError("takes no `segments` beside offsets");
  int64_t ids = getIds() ? denseOf(getIds()).getDimSize(0) : ShapedType::kDynamic;
  if (!mayBeEqual(ids, input.getDimSize(0)))
    return emitOpError("needs an id for each of the ")
           << input.getDimSize(0) << " rows, got " << ids;
  FailureOr<int64_t> segments = getOffsets() ? verifyOffsets(*this, getOffsets())
                                             : verifyRowCount(*this, getSegments(), "segments");
  return failed(segments) ? failure() : verifyResult(*this, withRows(input, *segments));
}
