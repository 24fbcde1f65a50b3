#pragma once

#include "passes/kernels/Nests.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/IR/OwningOpRef.h>

namespace sluice::codegen {

/// A copy of a kernel in the form that both back ends start from: scalars, the nests of its
/// errands, and last its own nest. That has rank 1, and the others at most 1.
class KernelSource {
public:
  explicit KernelSource(mlir::func::FuncOp kernel);

  mlir::func::FuncOp function() const { return *copy; }
  stream::ForEachOp nest() const { return flatNest; }
  /// The op that gives the nest its point in its original shape; null if nothing uses that.
  stream::CoordinatesOp point() const;
  /// Whether the offset is that of the lane loop's element, in a buffer of the nest's rows.
  bool isOwnElement(mlir::Value offset, mlir::scf::ParallelOp loop) const;

  /// Adds a function with the kernel's parameters and then `extra`, and leaves the builder in it.
  mlir::func::FuncOp declare(Emitter &builder, mlir::ModuleOp module, llvm::StringRef name,
                             mlir::TypeRange extra = {}) const;

  /// Emits the scalars at the builder, and returns what they and the parameters became.
  mlir::IRMapping emitScalars(Emitter &builder) const;

  /// The bounds of a loop.
  struct Share {
    mlir::Value begin, end, step;
  };

  /// Emits the errands of rank 0 for the one thread in which `isChosen` holds, and of each other
  /// one, this thread's share.
  void emitErrands(Emitter &builder, mlir::IRMapping scalars, mlir::Value isChosen,
                   llvm::function_ref<Share(mlir::Value total)> shareOf) const;

private:
  mlir::OwningOpRef<mlir::func::FuncOp> copy;
  stream::ForEachOp flatNest;
};

/// The reductions that end a lane loop.
mlir::scf::ReduceOp reductionsOf(mlir::scf::ParallelOp loop);

/// Emits one step of a reduction.
mlir::Value applyReduction(Emitter &builder, mlir::Region &reduction, mlir::Value left,
                           mlir::Value right);

/// Emits the ops that the value comes from, back to those that are mapped.
mlir::Value recompute(Emitter &builder, mlir::Value value, mlir::IRMapping &mapping);

/// Gives the uses of an op's one result to `value`, and erases the op.
void replace(mlir::Operation *op, mlir::Value value);

/// Of one element.
int64_t bytesOf(mlir::Value buffer);

using LoopBody = llvm::function_ref<Values(mlir::Value index, mlir::ValueRange carried)>;

/// Emits an `scf.for`, and returns its results.
Values emitLoop(Emitter &builder, mlir::Value begin, mlir::Value end, mlir::Value step,
                mlir::ValueRange carried, LoopBody body);

} // namespace sluice::codegen
