#pragma once

#include "compiler/codegen/KernelSource.h"

namespace sluice::codegen {

/// Asks for the rows that a nest gathers a few points before it reads them, since the processor
/// cannot guess where they lie.
class RowPrefetcher {
public:
  /// How many rows ahead.
  static constexpr int64_t distance = 8;

  /// Looks for loads that run along a row with one of `columns`, or whose rows are short.
  RowPrefetcher(stream::ForEachOp nest, mlir::ValueRange columns);

  bool hasWork() const { return !gathers.empty(); }

  /// `later` maps the scalars, and the indices of the point to prepare. `words` is the kernel's
  /// block of arguments.
  void emit(Emitter &builder, mlir::IRMapping later, mlir::Value words) const;

private:
  struct Gather {
    mlir::BlockArgument buffer;
    Address row;
  };

  llvm::SmallVector<Gather> gathers;
};

} // namespace sluice::codegen
