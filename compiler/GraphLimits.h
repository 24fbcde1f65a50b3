#pragma once

#include <mlir/IR/BuiltinOps.h>

namespace sluice {

/// Refuses too high a rank, too many ops, and calls that go too deep. Gives the number of ops that
/// the largest function has with its calls inlined.
mlir::FailureOr<size_t> checkGraphLimits(mlir::ModuleOp module);

} // namespace sluice
