#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice::codegen {

/// Takes the reports out of a kernel's loops, where they would keep LLVM from vectorizing. The loop
/// only notes that some check failed. If one did, a copy of it that stores nothing reports them.
void deferChecks(mlir::func::FuncOp function);

} // namespace sluice::codegen
