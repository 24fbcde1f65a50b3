#pragma once

#include "dialects/graph/Graph.h"
#include "passes/lowering/Lowering.h"

namespace sluice {

/// The row-major positions of the true elements, whose count stays on the device.
Tensor findTrue(const Tensor &mask, Lowering &lowering);

/// Likewise for the nonzero elements of a graph's tensor, which are found once.
Tensor findNonzero(mlir::Value value, Lowering &lowering);

/// Takes slices along `axis`. `resolve`, if given, turns an element of `indices` into a position.
Tensor gather(const Tensor &source, const Tensor &indices, size_t axis, Lowering &lowering,
              llvm::function_ref<mlir::Value(mlir::Value)> resolve = {});

inline Tensor takeRows(const Tensor &source, const Tensor &positions, Lowering &lowering) {
  return gather(source, positions, 0, lowering);
}

/// The position that an index names on an axis. In mode `clip` it has yet to be clamped.
mlir::Value resolveIndex(Emitter &builder, mlir::Value index, mlir::Value length,
                         graph::IndexMode mode);

/// Whether a graph's indices are in [-length, length) when `user` runs, or a check has failed.
bool areInRange(mlir::Value indices, mlir::Value length, mlir::Operation *user, Lowering &lowering);

/// Inside a nest: the element of a vector before `position`, or `atFront` if there is none.
mlir::Value previousIndex(const Tensor &indices, mlir::Value position, int64_t atFront,
                          Lowering &lowering);

/// Fails the step unless each id is in [0, rows).
void checkIds(const Tensor &ids, mlir::Value rows, llvm::StringRef message, Lowering &lowering);

/// The first `count` indices of a vector as i64, which is how sparse values and kernels hold them.
Tensor asStoredIndices(const Tensor &indices, mlir::Value count, Lowering &lowering);

} // namespace sluice
