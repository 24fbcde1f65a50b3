#pragma once

#include "passes/lowering/Lowering.h"

namespace sluice {

Values withRows(mlir::Value rows, Values shape);

/// The elements of one slice along the first axis.
mlir::Value rowLengthOf(mlir::ValueRange shape, Sizes &sizes);

void equateShapes(mlir::ValueRange left, mlir::ValueRange right, Lowering &lowering);

/// Makes a size of any `index` scalar, with no host sync, and fails the step unless it is in
/// [0, `limit`]. The size is in that range either way. In `message`, {limit} is the scalar and
/// {value} its limit. `name` is as for `Lowering::toSize`.
mlir::Value toSizeAtMost(mlir::Value scalar, mlir::Value limit, const llvm::Twine &message,
                         Lowering &lowering, llvm::StringRef name = "a size");

/// A size of a result: from the operand called `name` if there is one, and otherwise from its type.
mlir::Value resultSize(mlir::Value result, unsigned axis, mlir::Value operand, llvm::StringRef name,
                       Lowering &lowering);

/// The sizes of a type, given the graph's scalars for the dynamic ones.
Values shapeOf(llvm::ArrayRef<int64_t> declared, mlir::ValueRange dynamicSizes, Lowering &lowering);

/// The same elements in another shape. The caller checks that their numbers agree.
Tensor reshape(const Tensor &source, mlir::ValueRange shape, Lowering &lowering);

/// The elements whose coordinates are below `shape`, which is no larger than the source's.
Tensor crop(const Tensor &source, mlir::ValueRange shape, Lowering &lowering);

} // namespace sluice
