#include "compiler/codegen/KernelSource.h"

#include "passes/kernels/Simplify.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice::codegen {

static constexpr StringLiteral ownPoint = "own_point";

static stream::ForEachOp flatten(stream::ForEachOp nest) {
  Emitter builder(nest.getLoc(), nest);
  Value total = indexConstant(builder, 1);
  for (Value extent : nest.getExtents())
    total = arith::MulIOp::create(builder, total, extent);
  auto flat = stream::ForEachOp::create(builder, total, nest.getStream());
  builder.setInsertionPointToEnd(flat.getBody());
  // Accesses in the nest's own shape fold back to the flat index.
  Values point = pointAt(builder, flat.getIndices().front(), nest.getExtents());
  for (auto op : flat.getOps<stream::CoordinatesOp>())
    op->setAttr(ownPoint, builder.getUnitAttr());
  IRRewriter(builder).mergeBlocks(nest.getBody(), flat.getBody(), point);
  nest.erase();
  return flat;
}

KernelSource::KernelSource(func::FuncOp kernel) : copy(kernel.clone()) {
  auto nests = llvm::to_vector(copy->getOps<stream::ForEachOp>());
  flatNest = flatten(nests.pop_back_val());
  for (stream::ForEachOp errand : nests)
    if (errand.getRank() > 0)
      flatten(errand);
  simplify(*copy);
}

stream::CoordinatesOp KernelSource::point() const {
  for (auto op : nest().getOps<stream::CoordinatesOp>())
    if (op->hasAttr(ownPoint))
      return op;
  return {};
}

bool KernelSource::isOwnElement(Value offset, scf::ParallelOp loop) const {
  auto op = offset.getDefiningOp<stream::OffsetOp>();
  if (!op || op.getIndices().back() != loop.getInductionVars().front() ||
      op.getShape().back() != loop.getUpperBound().front())
    return false;
  ValueRange row = op.getIndices().drop_back();
  stream::CoordinatesOp own = point();
  return llvm::equal(row, nest().getIndices()) ||
         (own && llvm::equal(row, own.getIndices()) &&
          llvm::equal(op.getShape().drop_back(), own.getShape()));
}

func::FuncOp KernelSource::declare(Emitter &builder, ModuleOp module, StringRef name,
                                   TypeRange extra) const {
  SmallVector<Type> parameters(function().getArgumentTypes());
  llvm::append_range(parameters, extra);
  builder.setInsertionPointToEnd(module.getBody());
  auto declared = func::FuncOp::create(builder, name, builder.getFunctionType(parameters, {}));
  builder.setInsertionPointToEnd(declared.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  return declared;
}

IRMapping KernelSource::emitScalars(Emitter &builder) const {
  IRMapping mapping;
  mapping.map(function().getArguments(), builder.getInsertionBlock()->getArguments());
  for (Operation &op : llvm::make_range(function().front().begin(), nest()->getIterator()))
    if (!isa<stream::ForEachOp>(op))
      builder.clone(op, mapping);
  return mapping;
}

void KernelSource::emitErrands(Emitter &builder, IRMapping scalars, Value isChosen,
                               function_ref<Share(Value total)> shareOf) const {
  for (auto errand : function().getOps<stream::ForEachOp>()) {
    if (errand == nest())
      continue;
    OpBuilder::InsertionGuard guard(builder);
    if (errand.getRank() == 0) {
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, isChosen, /*withElseRegion=*/false).thenBlock());
    } else {
      auto [begin, end, step] = shareOf(scalars.lookup(errand.getExtents().front()));
      auto loop = scf::ForOp::create(builder, begin, end, step);
      scalars.map(errand.getIndices().front(), loop.getInductionVar());
      builder.setInsertionPointToStart(loop.getBody());
    }
    for (Operation &op : *errand.getBody())
      builder.clone(op, scalars);
  }
}

scf::ReduceOp reductionsOf(scf::ParallelOp loop) {
  return cast<scf::ReduceOp>(loop.getBody()->getTerminator());
}

Value applyReduction(Emitter &builder, Region &reduction, Value left, Value right) {
  IRMapping mapping;
  mapping.map(reduction.getArguments(), ValueRange{left, right});
  for (Operation &op : reduction.front().without_terminator())
    builder.clone(op, mapping);
  return mapping.lookup(reduction.front().getTerminator()->getOperand(0));
}

Value recompute(Emitter &builder, Value value, IRMapping &mapping) {
  if (!mapping.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      recompute(builder, operand, mapping);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookup(value);
}

void replace(Operation *op, Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

int64_t bytesOf(Value buffer) { return stream::typeOf(buffer).getElementBytes(); }

Values emitLoop(Emitter &builder, Value begin, Value end, Value step, ValueRange carried,
                LoopBody body) {
  // The callback is handed this same builder, placed in the loop.
  auto loop = scf::ForOp::create(builder, begin, end, step, carried,
                                 [&](OpBuilder &, Location, Value index, ValueRange values) {
                                   Values next = body(index, values);
                                   scf::YieldOp::create(builder, next);
                                 });
  return loop.getResults();
}

} // namespace sluice::codegen
