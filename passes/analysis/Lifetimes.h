#pragma once

#include "passes/analysis/Hazards.h"

namespace sluice {

/// When a buffer is used, by the position of tasks in its block.
struct Lifetime {
  size_t first = std::numeric_limits<size_t>::max();
  size_t last = 0;
  /// What the plan's own hazards order before its first use.
  Frontier before;
  Frontier uses;
  /// Order inside host control flow is not followed here.
  bool isOpaque = false;
  /// Whether a branch or a loop uses it, whose graph is costly to give new addresses.
  bool isNested = false;
  bool startsWithWrite = false;
};

/// By memory.
llvm::DenseMap<mlir::Value, Lifetime> findLifetimes(mlir::Block &block);

} // namespace sluice
