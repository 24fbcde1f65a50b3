#pragma once

#include "passes/lowering/Lowering.h"

/// Building blocks for ops on CSR matrices. Each has a thread for an entry or for a row, and none
/// for all the entries of a row, so uneven rows cost nothing. A failed check does not stop the
/// step's kernels, so all of them stay in bounds on a malformed matrix too.
namespace sluice {

/// The messages of the two checks that a CSR matrix must pass, in order.
inline constexpr llvm::StringLiteral malformedOffsets =
    "row offsets must rise from 0 to the {limit} stored entries, but one is {value}";
inline constexpr llvm::StringLiteral columnOutOfRange =
    "column {value} is out of range for a matrix of {limit} columns";

/// Fails the step unless the `rows + 1` offsets start at 0, never fall and end at `entries`.
void checkOffsets(const Tensor &offsets, mlir::Value rows, mlir::Value entries,
                  llvm::StringRef message, Lowering &lowering);

/// Whether the caller has to check this value of the graph. Only the first to ask does.
bool claimCheck(mlir::Value matrix, Lowering &lowering);

/// An argument may have 32-bit indices, which only `dot` reads as they are.
SparseTensor withWideIndices(SparseTensor matrix, Lowering &lowering);

/// The matrix with 64-bit indices. It fails the step if it is malformed.
SparseTensor checkedMatrix(mlir::Value matrix, Lowering &lowering);

/// For a matrix that is well formed unless a check has failed.
void defineChecked(mlir::Value value, SparseTensor matrix, Lowering &lowering);

Tensor generateOffsets(mlir::Value rows, llvm::function_ref<mlir::Value(mlir::Value row)> startOf,
                       Lowering &lowering);

/// Inside a nest: the row that holds an entry.
mlir::Value rowOfEntry(const SparseTensor &matrix, mlir::Value entry, Lowering &lowering);

/// The matrix without the entries that `isKept` rejects.
SparseTensor keepEntries(const SparseTensor &matrix,
                         llvm::function_ref<mlir::Value(mlir::ValueRange entry)> isKept,
                         Lowering &lowering);

/// The matrix that has `values` at these row-major positions, which ascend strictly.
SparseTensor matrixAtPositions(mlir::ValueRange shape, const Tensor &positions,
                               const Tensor &values, Lowering &lowering);

/// The matrix of these entries, with sorted columns and with repeats added. `coordinatesOf` gives
/// the row and the column of each.
SparseTensor sumEntries(mlir::ValueRange shape, const Tensor &values,
                        llvm::function_ref<Values(mlir::Value entry)> coordinatesOf,
                        Lowering &lowering);

} // namespace sluice
