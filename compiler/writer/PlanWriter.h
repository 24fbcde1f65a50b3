#pragma once

#include "compiler/writer/Serialize.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice {

/// Describes a scheduled plan, with an empty record for each of `kernels`, and its constants apart.
std::pair<format::ProgramT, Constants> writePlan(mlir::func::FuncOp plan,
                                                 llvm::ArrayRef<mlir::func::FuncOp> kernels);

} // namespace sluice
