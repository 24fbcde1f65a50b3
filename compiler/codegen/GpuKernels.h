#pragma once

#include "compiler/codegen/KernelSource.h"
#include "runtime/format/program_generated.h"

namespace sluice::codegen {

/// Adds a function to `module` for each way of running the kernel of `launch` on a GPU, and
/// describes them in `record`. `isHopper` holds from sm_90 on.
void emitGpuVariants(const KernelSource &kernel, stream::LaunchOp launch, mlir::ModuleOp module,
                     bool isHopper, format::KernelT &record);

} // namespace sluice::codegen
