#pragma once

#include "passes/lowering/Lowering.h"

namespace sluice {

/// `a.T @ b`. `checks` is empty, or has the messages for a bad offset and for a bad column.
SparseTensor multiplyTransposed(SparseTensor a, Tensor b, llvm::ArrayRef<llvm::StringRef> checks,
                                Lowering &lowering);

} // namespace sluice
