#pragma once

#include "compiler/codegen/KernelSource.h"
#include "runtime/format/program_generated.h"

namespace sluice::codegen {

/// From this architecture on, a GPU has clusters, and may start a kernel early.
inline constexpr unsigned hopper = 90;

/// Adds a function to `module` for each way of running the kernel of `launch` on a GPU of this
/// architecture, and adds their descriptions to `record`.
void emitGpuVariants(const KernelSource &kernel, stream::LaunchOp launch, mlir::ModuleOp module,
                     unsigned architecture, format::KernelT &record);

} // namespace sluice::codegen
