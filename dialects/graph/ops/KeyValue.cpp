#include "dialects/graph/ops/KeyValue.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/KeyValue.cpp.inc"

void GraphDialect::addKeyValueOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/KeyValue.cpp.inc"
      >();
}

static LogicalResult verifyFitsEntry(Operation *op, StateType entry, Type value) {
  if (mayMatch(entry, value))
    return success();
  return op->emitOpError("a value must have the shape and element type of the entry, ")
         << entry << ", got " << value;
}

LogicalResult KvInitOp::verify() {
  return verifyFitsEntry(*this, getEntry().getType(), getValue().getType());
}

LogicalResult KvPushOp::verify() {
  StateType entry = getEntry().getType();
  Type sum = inferSum(*this, getValues().getTypes());
  if (!sum || failed(verifyFitsEntry(*this, entry, sum)))
    return failure();
  if (getUpdater().empty())
    return success();
  TypeRange received(getUpdater().getArguments());
  if (received.size() != 2 || !denseTypeOf(received[0]) || !canStandFor(received[0], sum) ||
      received[1] != entry)
    return emitOpError("updater must take the sum and the entry, ")
           << sum << " and " << entry << ", got (" << received << ")";
  return success();
}

LogicalResult RowSparsePullOp::verify() {
  RankedTensorType table = getEntry().getType().getDense();
  if (table.getRank() == 0)
    return emitOpError("entry must have rank 1 or more, got 0");
  return verifyResult(*this, RowSparseType::get(getContext(), table));
}
