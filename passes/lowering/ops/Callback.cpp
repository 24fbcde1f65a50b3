#include "dialects/graph/ops/Callback.h"

#include "passes/lowering/Rules.h"
#include "passes/lowering/Shapes.h"

using namespace mlir;

namespace sluice {
namespace {

void lowerCallback(graph::CallbackOp op, Lowering &lowering) {
  SmallVector<Tensor> reads, writes;
  for (Value input : op.getInputs())
    reads.push_back(lowering.asTensor(input));
  ValueRange sizes = op.getSizes();
  for (Type type : op.getResultTypes()) {
    RankedTensorType dense = graph::denseTypeOf(type);
    writes.push_back(
        lowering.allocate(dense.getElementType(), shapeOf(dense.getShape(), sizes, lowering)));
    sizes = sizes.drop_front(dense.getNumDynamicDims());
  }
  lowering.callBack(op.getCallee(), reads, writes);
  for (auto [result, tensor] : llvm::zip_equal(op.getResults(), writes))
    lowering.bind(result, tensor);
}

} // namespace

void addCallbackRules(Rules &rules) { rules.add(lowerCallback); }

} // namespace sluice
