#pragma once

#include "runtime/format/program_generated.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice::codegen {

/// The kernels of a plan, in the order of `program.kernels`.
using Kernels = llvm::ArrayRef<mlir::func::FuncOp>;

/// Fills in the program's host code, for processors like this one, and each kernel's entry. Most of
/// that takes another thread, while this one calls `meanwhile`.
mlir::LogicalResult generateHostCode(Kernels kernels, format::ProgramT &program,
                                     llvm::function_ref<mlir::LogicalResult()> meanwhile);

/// Adds the code for one GPU architecture, 80 or higher, and each kernel's variants in it.
mlir::LogicalResult generateGpuCode(mlir::Location plan, Kernels kernels, unsigned architecture,
                                    format::ProgramT &program);

} // namespace sluice::codegen
