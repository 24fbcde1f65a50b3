#pragma once

#include "dialects/graph/Graph.h"

#include <optional>

/// What can be told of a graph's tensor from the ops around it. Each answers no if it cannot tell.
namespace sluice::idioms {

/// Null for a tensor with no rank.
inline mlir::RankedTensorType typeOf(mlir::Value value) {
  return graph::denseTypeOf(value.getType());
}

/// The tensor that has the same elements in the same order, before any reshapes.
mlir::Value withoutReshapes(mlir::Value tensor);

/// Whether two axes are equally long in every step that gets as far as both tensors.
bool haveSameSize(mlir::Value first, int64_t firstAxis, mlir::Value second, int64_t secondAxis);

/// Whether element `i` of an i64 vector is `i`.
bool isArange(mlir::Value vector);

/// `x`, if an i64 vector is `x[1 : n + 1] - x[:n]`; else null.
mlir::Value findDifferenced(mlir::Value vector);

/// Whether the integers ascend strictly, as far as they can be indices.
bool ascendsStrictly(mlir::Value vector);

/// Whether each row along the last axis is in the order of a descending `graph.sort`.
bool descendsAlongRows(mlir::Value tensor);

/// `whole[..., position, ...]`, with the position on one axis.
struct Section {
  mlir::Value whole;
  int64_t position;
};
std::optional<Section> asSection(mlir::Value part, int64_t axis);

/// An axis that some op has checked indices against.
struct IndexedAxis {
  mlir::Value tensor;
  int64_t axis;
  /// If so, indices are in [-size, size), and otherwise in [0, size).
  bool mayBeNegative;
  /// The op's use of the indices, which may be in another shape.
  mlir::OpOperand *use;
};
/// The checks that all of the indices have passed when `op` runs, unless the step has failed.
llvm::SmallVector<IndexedAxis> findEarlierChecks(mlir::Value indices, mlir::Operation *op);

} // namespace sluice::idioms
