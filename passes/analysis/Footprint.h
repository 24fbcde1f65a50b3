#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice {

/// The device memory of a plan's slots and outputs, as far as it is known before a call. A library
/// kernel's scratch depends on the device, so only a bound on it is.
struct Footprint {
  struct Buffer {
    /// For a slot, the guest that may make it largest, if there is one.
    mlir::Operation *op;
    int64_t leastBytes, mostBytes;
  };

  explicit Footprint(mlir::func::FuncOp plan);

  /// Those of a known size, largest first.
  llvm::SmallVector<Buffer> buffers;
  /// Their sum: at the least, and at the most with its padding.
  int64_t leastBytes = 0, mostBytes = 0;
  /// Whether some size depends on the call.
  bool isPartial = false;
};

} // namespace sluice
