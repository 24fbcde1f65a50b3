#pragma once

#include "compiler/codegen/GpuThreads.h"

namespace sluice::codegen {

/// A variant for short rows of any length. A block moves a stretch of whole rows between memory and
/// shared memory in vectors, and its threads work on them there.
class StagedRows {
public:
  /// With 16 rows or more in a block, each stretch starts at an aligned address.
  static constexpr unsigned rowThreads = format::blockThreads / format::vectorAlignment;

  /// Nothing unless the lane loops, which all have this length, use memory row after row.
  static std::optional<StagedRows> find(const KernelSource &kernel, mlir::Value length);

  /// How many elements of a row each of its threads has room for.
  unsigned elementsPerThread() const;

  void emit(GpuThread &thread, unsigned mostThreads) const;

private:
  mlir::Value length;
  llvm::SetVector<mlir::Value> sources, targets;
  /// The loads and stores that use shared memory.
  llvm::DenseSet<mlir::Operation *> accesses;
};

} // namespace sluice::codegen
