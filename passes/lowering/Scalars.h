#pragma once

#include "passes/lowering/Lowering.h"

namespace sluice {

/// `choices[position]`, or a zero of `type` when there is no such choice.
mlir::Value choose(Emitter &builder, mlir::Value position, mlir::ValueRange choices,
                   mlir::Type type);

/// Fails the step unless a loop's `step` is positive, and gives whether it is.
mlir::Value checkStep(mlir::Value step, bool isUnsigned, Lowering &lowering);

/// Whether a kernel can run the op on single elements.
bool isScalarOp(mlir::Operation *op);

/// Lowers such an op of the graph itself. Arithmetic on sizes stays a size.
void lowerScalarOp(mlir::Operation *op, Lowering &lowering);

/// Emits the scalar code of `body` at the builder, and returns what it yields. `loops` answers
/// `linalg.index`.
Values inlineBody(mlir::Block &body, mlir::ValueRange arguments, mlir::ValueRange loops,
                  Lowering &lowering);

} // namespace sluice
