#pragma once

#include "runtime/format/program_generated.h"

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Location.h>

namespace sluice {

/// The contents of a program's constant buffers, with their positions among its buffers.
using Constants = std::vector<std::pair<uint32_t, mlir::DenseElementsAttr>>;

/// The bytes of the .slx file. If they would be too many, it gives an error at `plan` before it
/// copies any constant.
std::optional<std::string> serialize(format::ProgramT program, const Constants &constants,
                                     mlir::Location plan);

} // namespace sluice
