#pragma once

#include "dialects/graph/ops/Detection.h"
#include "dialects/graph/ops/Indexing.h"

#include <mlir/IR/Builders.h>

/// Each rewrite does nothing unless it applies. Ops that it leaves unused cannot fail, and are for
/// the caller to erase.
namespace sluice::idioms {

/// `zeros.index_add(0, repeat_interleave(counts), x)` becomes a `segment_sum` at offsets.
void sumAtRepeats(graph::ScatterOp op);
/// `zeros.index_add(0, inverse, x)` and its `unique` become one row-sparse gradient.
void sumAtInverse(graph::ScatterOp op);

/// `x[where[:, 0], where[:, 1]]` with `where = nonzero(mask)` becomes `x[mask]`.
void gatherByMask(graph::NonzeroOp op);
/// `x[mask] = x[mask] + d` on a tensor becomes a `boolean_mask_grad` into it.
void addByMask(graph::BooleanMaskAssignOp op);

/// `nms(...)[:k]` stops at `k`.
void limitSuppression(graph::NmsOp op);
/// Sorted boxes that a mask selects are suppressed where they stand, with that mask.
void suppressInPlace(graph::NmsOp op);
/// One `nms` for each image of a batch becomes one for the batch. They are in program order.
void batchSuppressions(llvm::ArrayRef<graph::NmsOp> ops);

/// Writes upstream's ops on tensors of any sizes.
class GraphBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts ahead of `op`, with its location.
  explicit GraphBuilder(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  mlir::Value index(int64_t number);
  mlir::Value dim(mlir::Value tensor, int64_t axis);
  /// Fails the step unless the numbers of elements agree.
  mlir::Value reshape(mlir::Value tensor, mlir::ValueRange sizes);
  mlir::Value flatten(mlir::Value tensor);
  /// Fails the step unless the tensor has the sizes that the type gives.
  mlir::Value castTo(mlir::Type type, mlir::Value tensor);
  /// An i64 tensor with the shape of `like`, filled with an `index`.
  mlir::Value filledLike(mlir::Value like, mlir::Value number);
};

} // namespace sluice::idioms
