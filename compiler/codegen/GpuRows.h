#pragma once

#include "compiler/codegen/GpuThreads.h"
#include "compiler/codegen/Lanes.h"

/// The variants of a nest with lane loops, in which a block's x threads share a row.
namespace sluice::codegen {

/// One thread's view of a lane loop in a row.
struct LaneLoop {
  mlir::scf::ParallelOp op;
  /// What the values around the loop became.
  const mlir::IRMapping &outside;
  mlir::Value row, length;
  /// Threads past the last row still take part in shuffles and barriers, but must store nothing.
  mlir::Value isLive;
  Values neutral;
};

/// Emits the row that this thread has among those from `firstRow`, if it is below `endRow`.
/// `emitShare` emits the thread's share of a lane loop, and returns its totals.
void emitRow(GpuThread &thread, mlir::Value firstRow, mlir::Value endRow, unsigned rowThreads,
             llvm::function_ref<Values(const LaneLoop &)> emitShare);

/// Adds the terms of some lanes to the totals.
Values accumulate(Emitter &builder, mlir::scf::ParallelOp loop, Values totals, const Lanes &lanes);

/// A thread takes `turns` vectors of each row, which is no longer than that allows. Lane loops are
/// unrolled, so what several of them load or compute is shared.
void emitSinglePassRows(GpuThread &thread, unsigned width, unsigned turns,
                        Divisibility &divisibility);

/// For rows of any length and start. A thread takes `turns` vectors at a time; the elements before
/// and after a row's aligned vectors are taken singly.
void emitLoopedRows(GpuThread &thread, unsigned width, unsigned turns);

} // namespace sluice::codegen
