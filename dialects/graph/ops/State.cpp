#include "dialects/graph/ops/State.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/State.cpp.inc"

void GraphDialect::addStateOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/State.cpp.inc"
      >();
}
