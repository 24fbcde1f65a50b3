#pragma once

#include "passes/kernels/Nests.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice::codegen {

/// The vector that holds consecutive elements; a complex one takes two of its places.
mlir::VectorType vectorOf(mlir::Type element, unsigned elements);
mlir::Value joinElements(Emitter &builder, mlir::ValueRange elements);
Values splitElements(Emitter &builder, mlir::Value vector, mlir::Type element);

/// Where the buffer starts, as an LLVM pointer.
mlir::Value pointerTo(Emitter &builder, mlir::Value buffer);
/// `offset` is an `index` or an integer.
mlir::Value addressOf(Emitter &builder, mlir::Value pointer, mlir::Value offset,
                      int64_t elementBytes);
/// Unlike a `stream.load`, this one stays where it is put.
mlir::Value loadFrom(Emitter &builder, mlir::Value address, mlir::Type type);
void storeTo(Emitter &builder, mlir::Value address, mlir::Value value);

/// Turns buffers into pointers, and loads, stores and checks into LLVM's accesses.
void lowerAccesses(mlir::func::FuncOp function);

} // namespace sluice::codegen
