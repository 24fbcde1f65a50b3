#include "passes/lowering/Channels.h"

using namespace mlir;

namespace sluice {
namespace {

bool isKnownAheadOf(Operation *scope, Value size) {
  return size && !scope->isAncestor(size.getParentBlock()->getParentOp());
}

Values shapeWith(const Channel::Layout &layout, ArrayRef<Tensor> counts, Lowering &lowering) {
  Values shape;
  for (const Channel::Axis &axis : layout)
    shape.push_back(axis.varies ? lowering.countIn(counts.consume_front().buffer, axis.size)
                                : axis.size);
  return shape;
}

Tensor duplicate(const Tensor &source, Lowering &lowering) {
  Tensor target = lowering.allocate(elementOf(source), source.shape);
  lowering.copy(source, target.buffer);
  return target;
}

} // namespace

Channel::Layout Channel::layoutOf(const Tensor &tensor) {
  return llvm::map_to_vector(tensor.shape, [](Value size) { return Axis{size}; });
}

FailureOr<bool> Channel::widen(Layout &layout, const Tensor &tensor, Operation *scope,
                               ValueRange growing, Sizes &sizes) {
  bool changed = false;
  for (auto [axis, size] : llvm::zip_equal(layout, tensor.shape)) {
    if (!axis.varies && axis.size == size && isKnownAheadOf(scope, size))
      continue;
    Value held = sizes.capacity(axis.size), needed = sizes.capacity(size);
    if (!isKnownAheadOf(scope, held) || !isKnownAheadOf(scope, needed))
      return failure();
    if (!growing.empty() && !sizes.isAtMost(needed, held))
      if (Value ceiling = sizes.capacityWithout(size, growing); isKnownAheadOf(scope, ceiling))
        needed = ceiling;
    Value capacity = sizes.isAtMost(needed, held) ? held : sizes.max(held, needed);
    changed |= !axis.varies || capacity != axis.size;
    axis = {capacity, /*varies=*/true};
  }
  return changed;
}

Channel::Channel(Type element, Layout layout, Lowering &lowering) : layout(std::move(layout)) {
  Values capacities;
  for (const Axis &axis : this->layout) {
    capacities.push_back(axis.size);
    if (axis.varies)
      counts.push_back({lowering.allocateCount(), {}});
  }
  storage = lowering.allocate(element, capacities);
}

void Channel::write(ArrayRef<Channel> channels, ArrayRef<Tensor> tensors, Lowering &lowering) {
  // All kernels first and then all copies, so that each kind can merge.
  SmallVector<std::pair<Tensor, Value>> copies;
  for (auto [channel, tensor] : llvm::zip_equal(channels, tensors)) {
    copies.emplace_back(lowering.bring(tensor, lowering.place), channel.storage.buffer);
    ArrayRef<Tensor> counts = channel.counts;
    for (auto [axis, size] : llvm::zip_equal(channel.layout, tensor.shape))
      if (axis.varies)
        copies.emplace_back(lowering.hold(size), counts.consume_front().buffer);
  }
  for (const auto &[source, target] : copies)
    lowering.copy(source, target);
}

Tensor Channel::snapshot(Lowering &lowering) const {
  SmallVector<Tensor> held;
  for (const Tensor &count : counts)
    held.push_back(duplicate(count, lowering));
  return duplicate({storage.buffer, shapeWith(layout, held, lowering)}, lowering);
}

Tensor Channel::result(Lowering &lowering) const {
  return {storage.buffer, shapeWith(layout, counts, lowering)};
}

} // namespace sluice
