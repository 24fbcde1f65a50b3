#pragma once

#include <mlir/IR/MLIRContext.h>

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace sluice {

/// MLIR's parser and printer recurse with no limit of their own. This refuses text that would take
/// them off the stack, or whose aliases multiply, and leaves all other mistakes to the parser.
mlir::LogicalResult checkTextLimits(const llvm::SourceMgr &source, mlir::MLIRContext &context);

} // namespace sluice
