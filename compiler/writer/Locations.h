#pragma once

#include <mlir/IR/Location.h>

#include <string>

namespace sluice {

/// "file:line:column"; of a fused location, the first.
std::string spell(mlir::Location location);

/// The names that lowering gave to a location's parts, as in "graph.take + linalg.softmax".
std::string sourceOpsOf(mlir::Location location);

} // namespace sluice
