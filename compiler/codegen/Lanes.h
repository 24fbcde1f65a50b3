#pragma once

#include "passes/kernels/Nests.h"

#include <llvm/ADT/SetVector.h>
#include <mlir/IR/IRMapping.h>

namespace sluice::codegen {

/// Proves sizes to be multiples of a vector's width. With `mayAssume`, it takes that for granted of
/// the kernel's parameters.
class Divisibility {
public:
  Divisibility(unsigned width, bool mayAssume) : width(width), mayAssume(mayAssume) {}

  bool establish(mlir::Value size);

  /// The numbers of the parameters that the runtime has to test.
  llvm::ArrayRef<unsigned> assumptions() const { return assumed.getArrayRef(); }

private:
  unsigned width;
  bool mayAssume;
  llvm::SetVector<unsigned> assumed;
};

/// Emits a loop body for a few consecutive indices at once. What they share is computed once, and
/// accesses to consecutive elements become vector accesses, after a test if they may be unaligned.
class Lanes {
public:
  /// `first` replaces `index`, and `width` is 1 or the vectors'. In the first lane, the body's
  /// value `anchor` is a multiple of `width`.
  Lanes(Emitter &builder, const mlir::IRMapping &outside, mlir::Value index, mlir::Value first,
        unsigned width, mlir::Value anchor, Divisibility &divisibility);

  /// Does nothing for an op whose results have been mapped already.
  void emit(mlir::Operation &op);

  /// Has the load take its elements from this address, which is aligned for them all.
  void loadAt(stream::LoadOp load, mlir::Value address);

  /// What a value of the body became, in each lane.
  Values operator[](mlir::Value value) const;

  /// For a single lane.
  mlir::IRMapping &mapping() { return lanes.front(); }

  /// Stores take effect only where this holds; null stands for always.
  mlir::Value mayStore;

private:
  bool isUniform(mlir::Value value) const { return !varying.contains(value); }
  bool emitIndex(mlir::Operation &op);
  void emitOnce(mlir::Operation &op);
  void setConsecutive(mlir::Value value, mlir::Value first, bool isAligned);
  void emitAcrossRows(stream::CoordinatesOp point);
  mlir::Value testAlignment(mlir::Value offset);
  void spread(stream::LoadOp load, mlir::Value vector);
  void emitVectorLoad(stream::LoadOp load);
  void emitBranch(mlir::scf::IfOp branch);
  void emitStore(stream::StoreOp store);

  Emitter &builder;
  Divisibility &divisibility;
  mlir::Value anchor;
  llvm::SmallVector<mlir::IRMapping, 4> lanes;
  llvm::DenseSet<mlir::Value> varying;
  /// Those that count up by one, and of these, those that start at a multiple of the width.
  llvm::DenseSet<mlir::Value> consecutive, aligned;
};

/// Emits the body once for each of `turns`, and the stores and checks last, so that all the loads
/// are in flight together.
void emitTogether(mlir::Block &body, llvm::MutableArrayRef<Lanes> turns);

/// The offset whose alignment matters most, of those that count up with the loop's index; or else
/// that index. No op with a region has a part in it.
mlir::Value findAnchor(mlir::scf::ParallelOp loop);

} // namespace sluice::codegen
