#include "passes/lowering/Placement.h"

#include "dialects/graph/ops/Callback.h"
#include "dialects/graph/ops/Embedding.h"
#include "dialects/graph/ops/Indexing.h"
#include "dialects/graph/ops/KeyValue.h"
#include "dialects/graph/ops/Sparse.h"
#include "passes/lowering/ControlFlow.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Scalars.h"

#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;
using sluice::graph::GraphDialect;
using sluice::stream::Place;

namespace sluice {
namespace {

bool isState(Value value) { return isa<graph::StateType>(value.getType()); }

/// The device that holds a tensor, or the element or the count that a scalar is computed from.
std::optional<Place> deviceOf(Value value, const Lowering &lowering) {
  llvm::SetVector<Value> sources;
  if (SmallVector<Tensor> parts = lowering.partsOf(value); !parts.empty())
    sources.insert(parts.front().buffer);
  else if (Value scalar = lowering.scalars.lookupOrNull(value))
    sources.insert(scalar);
  for (size_t next = 0; next < sources.size(); ++next) {
    auto buffer = dyn_cast<stream::BufferType>(sources[next].getType());
    if (buffer && !buffer.getHost())
      return buffer.getPlace();
    if (Operation *op = sources[next].getDefiningOp(); op && !buffer)
      sources.insert_range(op->getOperands());
  }
  return std::nullopt;
}

std::optional<Place> firstDeviceOf(ArrayRef<Value> values, function_ref<bool(Value)> counts,
                                   const Lowering &lowering) {
  for (Value value : values)
    if (std::optional<Place> device = counts(value) ? deviceOf(value, lowering) : std::nullopt)
      return device;
  return std::nullopt;
}

/// A branch or a loop has no attribute of its own, so it goes with the first op in it that does.
std::optional<Place> askedPlace(Operation *op) {
  if (isa<graph::CallbackOp>(op))
    return Place::Host;
  if (!isControlFlow(op)) {
    std::optional<Place> declared = declaredPlace(op->getAttrDictionary());
    // A device can deliver a pull to the host.
    bool isDelivered = declared == Place::Host && isa<graph::KvPullOp, graph::RowSparsePullOp>(op);
    return isDelivered ? std::nullopt : declared;
  }
  std::optional<Place> device;
  op->walk([&](Operation *nested) {
    std::optional<Place> declared = declaredPlace(nested->getDiscardableAttrDictionary());
    if (!device && declared != Place::Host)
      device = declared;
  });
  return device;
}

/// An op follows a state that lives on a device, then its attribute, then its first tensor on a
/// device, then the branch or loop around it, and then its scalars. Only the attribute sends it to
/// the host, since that stops the host.
Place choosePlace(Operation *op, Lowering &lowering) {
  if (!lowering.isSpread)
    return Place::FirstDevice;
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  if (isControlFlow(op))
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
  auto follow = [&](function_ref<bool(Value)> counts) {
    return firstDeviceOf(inputs.getArrayRef(), counts, lowering);
  };
  auto isStored = [](Value value) { return !isScalar(value.getType()); };
  if (std::optional<Place> home = isa<tensor::ExtractOp>(op) ? follow(isStored) : follow(isState))
    return *home;
  if (std::optional<Place> asked = askedPlace(op))
    return *asked;
  if (std::optional<Place> followed = follow(isStored))
    return *followed;
  if (auto around =
          dyn_cast<stream::CommandOpInterface>(lowering.builder.getInsertionBlock()->getParentOp()))
    return stream::placeOfStream(around.getStream());
  // Scalar math runs inside the kernels that use it.
  if (isScalarOp(op))
    return Place::FirstDevice;
  return follow([](Value) { return true; }).value_or(Place::FirstDevice);
}

/// These touch no element, or few enough that reading pinned memory beats copying it, or would
/// only copy it again.
bool leavesInPlace(Operation *op, Value operand, Place home) {
  if (isState(operand) ||
      isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::DimOp, tensor::ExtractOp, graph::DimOp,
          graph::IndexArrayOp, graph::UnpackOp>(op))
    return true;
  if (home != Place::Host || !isa<TensorType>(operand.getType()))
    return false;
  bool gathers = isa<graph::BooleanMaskOp, graph::EmbeddingBagOp, graph::EmbeddingOp, graph::TakeOp,
                     tensor::ExtractSliceOp>(op);
  return isa<graph::KvInitOp>(op) || (gathers && operand == op->getOperand(0));
}

} // namespace

std::optional<Place> declaredPlace(DictionaryAttr attributes) {
  if (!attributes)
    return std::nullopt;
  if (attributes.contains(GraphDialect::hostAttribute))
    return Place::Host;
  if (auto device = attributes.getAs<IntegerAttr>(GraphDialect::deviceAttribute))
    return static_cast<Place>(device.getValue().getSExtValue());
  return std::nullopt;
}

bool isSpread(func::FuncOp graph) {
  bool spread = false;
  auto note = [&](DictionaryAttr attributes) {
    spread |= declaredPlace(attributes).value_or(Place::FirstDevice) != Place::FirstDevice;
  };
  for (unsigned index = 0; index < graph.getNumArguments(); ++index)
    note(graph.getArgAttrDict(index));
  for (unsigned index = 0; index < graph.getNumResults(); ++index)
    note(graph.getResultAttrDict(index));
  graph.walk([&](Operation *op) {
    note(op->getDiscardableAttrDictionary());
    spread |= isa<graph::CallbackOp>(op);
  });
  return spread;
}

void placeOp(Operation *op, Lowering &lowering) {
  lowering.place = choosePlace(op, lowering);
  // The ops of a branch, a loop or an updater are placed one by one.
  if (isControlFlow(op))
    return;
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  if (!isa<graph::KvPushOp>(op))
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
  for (Value input : inputs)
    for (const Tensor &part : lowering.partsOf(input))
      if (!leavesInPlace(op, input, stream::placeOf(part.buffer)))
        lowering.bring(part, lowering.place);
}

} // namespace sluice
