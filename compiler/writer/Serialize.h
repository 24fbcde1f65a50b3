#pragma once

#include "runtime/format/program_generated.h"

#include <mlir/IR/Location.h>

namespace sluice {

/// The bytes of the .slx file, or an error at `plan` if they are too many. It leaves `program` as
/// is.
std::optional<std::string> serialize(format::ProgramT &program, mlir::Location plan);

} // namespace sluice
