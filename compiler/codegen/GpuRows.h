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

/// A block takes a row for each of its y threads at a time.
void forEachBlockOfRows(GpuThread &thread, llvm::function_ref<void(mlir::Value firstRow)> body);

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

/// How a thread goes over its share of a lane loop.
struct Turns {
  /// It takes `count` vectors of `width` elements at a time.
  unsigned count, width;
  /// The value of the loop's body at whose multiples the vectors start.
  mlir::Value anchor;
  /// That of the columns: `index`, or i32 for a row that is known to be short.
  mlir::Type columnType;
  /// May supply some of the loads at a column.
  llvm::function_ref<void(Lanes &, mlir::Value column)> preload = {};
};

/// For a row of any length and start. The elements around its aligned vectors are taken singly.
Values emitLoopedShare(GpuThread &thread, const LaneLoop &loop, const Turns &turns);

/// Each lane loop reads the row anew, `turns` vectors at a time.
void emitLoopedRows(GpuThread &thread, unsigned width, unsigned turns);

} // namespace sluice::codegen
