#pragma once

#include "compiler/codegen/KernelSource.h"
#include "runtime/format/KernelContract.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

namespace sluice::codegen {

void loadGpuDialect(mlir::MLIRContext &context);

/// Has the loop with this index run so many steps at a time, whatever LLVM and ptxas would choose.
void unroll(mlir::Value index, unsigned steps);

/// One thread of a variant that is being emitted: where it stands, and what it can do.
class GpuThread {
public:
  /// Emits the kernel's scalars and errands; from sm_90 on, after a wait for the kernel ahead. The
  /// blocks of a cluster lie along z, and share a row.
  GpuThread(const KernelSource &kernel, Emitter &builder, bool isHopper, unsigned clusterSize);

  /// A number takes the type of the other operand.
  template <typename Op, typename Right>
  mlir::Value apply(mlir::Value left, Right right) {
    return Op::create(builder, left, like(left, right));
  }
  mlir::Value add(mlir::Value left, auto right) { return apply<mlir::arith::AddIOp>(left, right); }
  mlir::Value sub(mlir::Value left, auto right) { return apply<mlir::arith::SubIOp>(left, right); }
  mlir::Value mul(mlir::Value left, auto right) { return apply<mlir::arith::MulIOp>(left, right); }
  mlir::Value div(mlir::Value left, auto right) { return apply<mlir::arith::DivUIOp>(left, right); }
  mlir::Value min(mlir::Value left, auto right) { return apply<mlir::arith::MinSIOp>(left, right); }
  mlir::Value max(mlir::Value left, auto right) { return apply<mlir::arith::MaxSIOp>(left, right); }
  mlir::Value mask(mlir::Value left, auto right) { return apply<mlir::arith::AndIOp>(left, right); }
  mlir::Value below(mlir::Value left, auto right) {
    return mlir::arith::CmpIOp::create(builder, mlir::arith::CmpIPredicate::slt, left,
                                       like(left, right));
  }
  mlir::Value select(mlir::Value condition, mlir::Value chosen, auto otherwise) {
    return mlir::arith::SelectOp::create(builder, condition, chosen, like(chosen, otherwise));
  }
  mlir::Value number(int64_t value) { return indexConstant(builder, value); }
  /// Between `index` and i32, for values that are not negative. A GPU computes in 32 bits.
  mlir::Value cast(mlir::Value value, mlir::Type type);
  mlir::Value narrow(mlir::Value index) { return cast(index, builder.getI32Type()); }
  mlir::Value widen(mlir::Value word) { return cast(word, builder.getIndexType()); }

  /// The columns of a row that are this block's: all of them, outside a cluster.
  struct Slice {
    mlir::Value begin, length;
    /// The same in all blocks, and no less than `length`.
    mlir::Value span;
  };
  Slice sliceOf(mlir::Value columns);

  /// A loop that carries nothing.
  void repeat(mlir::Value begin, mlir::Value end, mlir::Value step,
              llvm::function_ref<void(mlir::Value)> body);
  void onlyIf(mlir::Value condition, llvm::function_ref<void()> body);

  /// A pointer to the block's shared memory, aligned for vectors. Each launch gives a size to the
  /// part that has none.
  mlir::Value allocateShared(std::optional<int64_t> bytes);
  mlir::Value sharedBytesOfLaunch();
  /// Of a byte of one of the kernel's buffers.
  mlir::Value globalAddressOf(mlir::Value buffer, mlir::Value byte);
  void barrier();

  /// Gives every thread of a row the totals of their parts of a lane loop. The whole block must get
  /// here. `rowThreads` bounds the block's width.
  Values reduceAcrossRow(mlir::scf::ParallelOp loop, Values parts, mlir::ValueRange neutral,
                         unsigned rowThreads);

  Emitter &builder;
  stream::ForEachOp nest;
  mlir::IRMapping scalars;
  /// All of these are `index` values. `rows` is the extent of the nest.
  mlir::Value rows, x, y, block, blockWidth, blockHeight, blocks;
  /// The thread's place among all those that share its row.
  mlir::Value rowX;
  const unsigned clusterSize;

private:
  static mlir::Value like(mlir::Value, mlir::Value value) { return value; }
  mlir::Value like(mlir::Value model, int64_t value);
  Values exchangeAndCombine(mlir::scf::ParallelOp loop, Values parts, int32_t distance);
  Values reduceAcrossWarps(mlir::scf::ParallelOp loop, Values parts, mlir::ValueRange neutral);
  Values reduceAcrossBlock(mlir::scf::ParallelOp loop, Values parts, mlir::ValueRange neutral,
                           unsigned rowThreads);
  Values reduceAcrossCluster(mlir::scf::ParallelOp loop, Values parts);

  /// The block's place in its cluster.
  mlir::Value rank;
  unsigned sharedArrays = 0;
};

} // namespace sluice::codegen
