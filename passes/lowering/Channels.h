#pragma once

#include "passes/lowering/Lowering.h"

namespace sluice {

/// Memory that takes one value out of a branch, or around a loop. It is written more than once, so
/// only copies touch it until the branch or loop has ended.
class Channel {
public:
  struct Axis {
    /// The size, or its capacity if it varies.
    mlir::Value size;
    bool varies = false;
  };
  using Layout = llvm::SmallVector<Axis>;

  /// One that holds `tensor` and nothing of another shape.
  static Layout layoutOf(const Tensor &tensor);

  /// Makes room in the layout for `tensor`, with sizes that are known ahead of `scope`. Says
  /// whether that changed the layout, and fails if there are no such sizes. If it can, it makes
  /// enough room for any values of the extents that are `growing`.
  static mlir::FailureOr<bool> widen(Layout &layout, const Tensor &tensor, mlir::Operation *scope,
                                     mlir::ValueRange growing, Sizes &sizes);

  Channel(mlir::Type element, Layout layout, Lowering &lowering);

  /// The tensors may be snapshots of these same channels.
  static void write(llvm::ArrayRef<Channel> channels, llvm::ArrayRef<Tensor> tensors,
                    Lowering &lowering);

  /// The value for one round of a loop.
  Tensor snapshot(Lowering &lowering) const;
  /// The value once nothing writes it any more.
  Tensor result(Lowering &lowering) const;

private:
  Layout layout;
  Tensor storage;
  /// For each axis that varies, a tensor of rank 0.
  llvm::SmallVector<Tensor> counts;
};

} // namespace sluice
