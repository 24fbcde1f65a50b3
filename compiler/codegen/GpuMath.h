#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice::codegen {

/// Rewrites the ops for which a GPU has fewer instructions than LLVM or libdevice would spend.
/// Kernels on 16-bit floats can afford only about 25 for each element.
void shortenGpuMath(mlir::func::FuncOp function);

} // namespace sluice::codegen
