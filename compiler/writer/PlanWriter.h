#pragma once

#include "runtime/format/program_generated.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice {

/// Describes a scheduled plan, with an empty record for each of `kernels`.
format::ProgramT writePlan(mlir::func::FuncOp plan, llvm::ArrayRef<mlir::func::FuncOp> kernels);

} // namespace sluice
