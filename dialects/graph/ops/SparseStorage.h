#pragma once

#include "dialects/graph/Graph.h"

#define GET_OP_CLASSES
#include "dialects/graph/ops/SparseStorage.h.inc"

namespace sluice::graph {

/// On a CSR argument, the type of its columns and offsets. Without it they are i64.
inline constexpr llvm::StringLiteral indexTypeAttribute = "graph.index_type";

} // namespace sluice::graph
