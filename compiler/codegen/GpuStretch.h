#pragma once

#include "compiler/codegen/GpuThreads.h"

namespace sluice::codegen {

/// Consecutive elements of a buffer, which a whole block moves to or from shared memory. The first
/// must be aligned for vectors on both sides.
class Stretch {
public:
  Stretch(GpuThread &thread, mlir::Value buffer, mlir::Value shared, mlir::Value first,
          mlir::Value count);

  void startLoading();
  /// Waits for every stretch that the block has started to load.
  static void finishLoading(GpuThread &thread);

  void store();

private:
  mlir::Value at(mlir::Value pointer, mlir::Value byte);
  void forEachVector(llvm::function_ref<void(mlir::Value byte)> body);
  /// Moves the bytes after the last whole vector.
  void moveRest(mlir::Value target, mlir::Value source);

  GpuThread &thread;
  Emitter &builder;
  mlir::Value shared, global, bytes, wholeBytes, id;
};

} // namespace sluice::codegen
