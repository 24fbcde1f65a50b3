#pragma once

#include "compiler/codegen/KernelSource.h"

namespace sluice::codegen {

/// Adds a function to `module`, named like the kernel, that runs one share of its rows. It takes
/// the kernel's parameters, the number of the share, the number of shares, and a pointer to a word
/// for each parameter.
void emitHostKernel(const KernelSource &kernel, mlir::ModuleOp module);

} // namespace sluice::codegen
