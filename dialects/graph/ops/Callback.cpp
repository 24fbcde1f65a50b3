#include "dialects/graph/ops/Callback.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Callback.cpp.inc"

void GraphDialect::addCallbackOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Callback.cpp.inc"
      >();
}

LogicalResult CallbackOp::verify() {
  if (getCallee().empty() || getCallee().contains('\0'))
    return emitOpError("needs a name that is not empty and has no NUL");
  size_t open = 0;
  for (Type type : getResultTypes())
    open += denseTypeOf(type).getNumDynamicDims();
  if (getSizes().size() != open)
    return emitOpError("needs a size for each of the ")
           << open << " dynamic axes of its results, got " << getSizes().size();
  if ((*this)->hasAttr(GraphDialect::deviceAttribute))
    return emitOpError("runs on the host, so it cannot be placed on a device");
  return success();
}
