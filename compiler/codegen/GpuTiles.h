#pragma once

#include "compiler/codegen/GpuThreads.h"

namespace sluice::codegen {

/// A variant for a nest that loads across its last axis, as a transpose does. A block loads a tile
/// in the order of the source, and takes it from shared memory in the order of the nest.
class Tiles {
public:
  /// Nothing if the nest has no such load.
  static std::optional<Tiles> find(const KernelSource &kernel);

  unsigned elementsPerThread() const { return (1U << tileBits) / format::blockThreads; }

  /// Planes that are much smaller than a tile are left to `emitPlainly`, and to the cache.
  void emit(GpuThread &thread, llvm::function_ref<void()> emitPlainly) const;

private:
  friend class TileEmitter;

  /// The nest's own point, and the axis of it along which the loads are consecutive.
  stream::CoordinatesOp point;
  size_t sourceAxis = 0;
  llvm::SmallVector<stream::LoadOp> loads;
  unsigned tileBits = 0;
};

} // namespace sluice::codegen
