#pragma once

#include "compiler/codegen/GpuThreads.h"

namespace sluice::codegen {

/// A variant for rows of any length and start that several lane loops read. A block copies its rows
/// to shared memory, which holds more than the registers, and takes none while loads are in flight.
class CachedRows {
public:
  /// Nothing unless the lane loops, which all have this length, read some buffer's row twice.
  static std::optional<CachedRows> find(const KernelSource &kernel, mlir::Value length);

  /// Of one element of each buffer that is cached.
  unsigned bytesPerElement() const;

  /// In a cluster, a block copies its slice of the row, or if that does not fit, nothing.
  void emit(GpuThread &thread, unsigned width, unsigned turns) const;

private:
  mlir::Value length;
  llvm::SmallVector<mlir::Value> sources;
  llvm::SmallVector<stream::LoadOp> loads;
};

} // namespace sluice::codegen
