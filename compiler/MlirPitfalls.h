#pragma once

#include <mlir/IR/BuiltinOps.h>

namespace llvm {
class SourceMgr;
} // namespace llvm

// MLIR 22 crashes on some malformed ops, in their parsers or in their verifiers. These
// checks refuse those first, and leave all other mistakes to MLIR.

namespace sluice {

/// The source must have passed `checkTextLimits`.
mlir::LogicalResult checkBeforeParsing(const llvm::SourceMgr &source, mlir::MLIRContext &context);

/// Also drops what `linalg` has cached in attributes, which it would trust.
mlir::LogicalResult checkBeforeVerifying(mlir::ModuleOp module);

} // namespace sluice
