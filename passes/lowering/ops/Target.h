#pragma once

#include "dialects/graph/Graph.h"
#include "passes/lowering/Lowering.h"

namespace sluice {

/// A call of `put`, or with a kind, of `scatter`. Both tensors are [outer, length, inner].
LibraryCall callOn(const Tensor &target, const Tensor &ids, const Tensor &updates,
                   graph::ScatterKind kind, Sizes &sizes);

/// The tensor or the state that an op writes, once. It is seen as [outer, length, inner], where the
/// middle stands for the axes in [first, end).
class Target {
public:
  /// For an op with no result, `whole` is a state.
  Target(mlir::Operation *op, Tensor whole, size_t first, size_t end, Lowering &lowering)
      : op(op), whole(std::move(whole)), first(first), end(end), shape(this->whole.shape),
        lowering(lowering) {}

  mlir::Value length() const { return slicesOf(shape, end)[1]; }

  /// Holds updates to the target's shape, with one slice for each id, and sees them likewise. All
  /// three then have sizes that fit their buffers, even if they disagree.
  Tensor fit(Tensor updates, Tensor &ids);

  /// To set, the ids in range must be distinct.
  void write(const Tensor &ids, const Tensor &updates,
             graph::ScatterKind kind = graph::ScatterKind::Set) const;

  /// The slices that the ids name, with each element changed by `change`.
  Tensor
  gather(const Tensor &ids, mlir::Type element,
         llvm::function_ref<mlir::Value(mlir::Value held, mlir::ValueRange point)> change) const;

  /// The ids are distinct, so this needs no atomics. The addition is in the type of the terms.
  void add(const Tensor &ids, llvm::function_ref<mlir::Value(mlir::ValueRange point)> termAt) const;

private:
  bool isState() const { return op->getNumResults() == 0; }
  Values slicesOf(mlir::ValueRange axes, size_t middleEnd) const;

  mlir::Operation *op;
  Tensor whole;
  size_t first, end;
  Values shape;
  Lowering &lowering;
};

} // namespace sluice
