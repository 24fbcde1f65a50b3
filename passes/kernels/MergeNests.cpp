#include "passes/Passes.h"
#include "passes/kernels/Nests.h"
#include "passes/kernels/SideBySide.h"
#include "passes/kernels/Simplify.h"

#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_MERGENESTS
#include "passes/Passes.h.inc"

namespace {

using stream::ForEachOp;

/// The longest lane loop whose values are computed again for a later one.
constexpr size_t maxRecomputedOps = 24;
/// How many ops back a partner is sought, which keeps the pass linear.
constexpr unsigned searchWindow = 64, hoistWindow = 256;

SmallVector<stream::StoreOp> storesOf(ForEachOp nest) {
  SmallVector<stream::StoreOp> stores;
  nest.walk([&](stream::StoreOp store) { stores.push_back(store); });
  return stores;
}

SmallVector<stream::LoadOp> loadsOf(Value buffer, ForEachOp nest) {
  SmallVector<stream::LoadOp> loads;
  nest.walk([&](stream::LoadOp load) {
    if (load.getBuffer() == buffer)
      loads.push_back(load);
  });
  return loads;
}

/// Whether `wide` has the rows of `narrow`, and one more axis that `narrow` already walks.
bool addsLaneAxis(ForEachOp narrow, ForEachOp wide) {
  return wide.getRank() == narrow.getRank() + 1 && laneLoopsOf(wide).empty() &&
         llvm::equal(wide.getExtents().drop_back(), narrow.getExtents()) &&
         llvm::any_of(laneLoopsOf(narrow), [&](scf::ParallelOp loop) {
           return loop.getUpperBound().front() == wide.getExtents().back();
         });
}

bool shareRows(ForEachOp first, ForEachOp second) {
  return llvm::equal(first.getExtents(), second.getExtents()) || addsLaneAxis(first, second) ||
         addsLaneAxis(second, first);
}

/// The indices of the loops around a store, outermost first.
Values indicesAround(stream::StoreOp store, ForEachOp nest) {
  Values indices = nest.getIndices();
  if (auto loop = dyn_cast<scf::ParallelOp>(store->getParentOp()))
    indices.push_back(loop.getInductionVars().front());
  return indices;
}

/// Whether the load takes an element that the store wrote for the same row.
bool staysInRow(stream::StoreOp store, ForEachOp producer, stream::LoadOp load,
                ForEachOp consumer) {
  size_t rowRank = std::min(producer.getRank(), consumer.getRank());
  Address written = Address::of(store.getOffset()), read = Address::of(load.getOffset());
  return written.point == indicesAround(store, producer) && written.shape == read.shape &&
         written.point.size() == read.point.size() &&
         llvm::equal(ArrayRef(read.point).take_front(rowRank),
                     consumer.getIndices().take_front(rowRank));
}

/// Whether the two could be one nest, if nothing stood between them.
bool canJoin(ForEachOp first, ForEachOp second) {
  if (first.getStream() != second.getStream() || !shareRows(first, second) ||
      !fitOneKernel(first, second))
    return false;
  for (stream::StoreOp store : storesOf(first)) {
    bool isPerLane = store->getParentOp() != first || first.getRank() > second.getRank();
    bool isTooLong = isPerLane && store->getBlock()->getOperations().size() > maxRecomputedOps;
    for (stream::LoadOp load : loadsOf(store.getBuffer(), second))
      if (isTooLong || !staysInRow(store, first, load, second))
        return false;
  }
  return true;
}

/// Whether an op between the two uses a buffer that `writer`, which is one of them, stores to.
bool isUsedBetween(ForEachOp writer, ForEachOp first, ForEachOp second) {
  return llvm::any_of(storesOf(writer), [&](stream::StoreOp store) {
    return llvm::any_of(store.getBuffer().getUsers(), [&](Operation *user) {
      Operation *outer = first->getBlock()->findAncestorOpInBlock(*user);
      return outer && outer != first && outer->isBeforeInBlock(second);
    });
  });
}

/// Turns the nest's last axis into a lane loop.
ForEachOp sinkLastAxis(ForEachOp nest) {
  Emitter builder(nest.getLoc(), nest);
  Values zero{indexConstant(builder, 0)}, one{indexConstant(builder, 1)};
  auto rows = ForEachOp::create(builder, nest.getExtents().drop_back(), nest.getStream());
  builder.setInsertionPointToEnd(rows.getBody());
  auto loop = scf::ParallelOp::create(builder, zero, nest.getExtents().take_back(), one);
  Values indices = rows.getIndices();
  indices.push_back(loop.getInductionVars().front());
  IRRewriter(builder).inlineBlockBefore(nest.getBody(), loop.getBody()->getTerminator(), indices);
  nest.erase();
  return rows;
}

/// A value of the row is simply reused. One of a lane loop lived in another thread's register, so
/// it is computed again; where the lanes agree after all, the two copies merge later.
Value recover(stream::StoreOp store, stream::LoadOp load) {
  auto loop = dyn_cast<scf::ParallelOp>(store->getParentOp());
  if (!loop)
    return store.getValue();
  OpBuilder builder(load);
  IRMapping mapping;
  mapping.map(loop.getInductionVars().front(), Address::of(load.getOffset()).point.back());
  for (Operation &op : loop.getBody()->without_terminator())
    if (!isa<stream::StoreOp, stream::CheckOp>(op))
      builder.clone(op, mapping);
  return mapping.lookupOrDefault(store.getValue());
}

ForEachOp merge(ForEachOp first, ForEachOp second) {
  if (first.getRank() > second.getRank())
    first = sinkLastAxis(first);
  else if (second.getRank() > first.getRank())
    second = sinkLastAxis(second);
  SmallVector<stream::StoreOp> stores = storesOf(first);
  IRRewriter(second.getContext())
      .inlineBlockBefore(first.getBody(), second.getBody(), second.getBody()->begin(),
                         second.getIndices());
  second->setLoc(FusedLoc::get(second.getContext(), {first.getLoc(), second.getLoc()}));
  first.erase();
  for (stream::StoreOp store : stores) {
    for (stream::LoadOp load : loadsOf(store.getBuffer(), second)) {
      load.replaceAllUsesWith(recover(store, load));
      load.erase();
    }
  }
  return second;
}

/// A nest's checks have to come before any later op that acts on them, and it may read a state.
bool isBarrier(Operation &op) {
  auto call = dyn_cast<stream::CallOp>(op);
  return updatesState(op) || isa<stream::IfOp, stream::WhileOp, stream::CallbackOp>(op) ||
         (call && call.isGuarded());
}

/// The nearest earlier nest that can join this one.
ForEachOp findPartner(ForEachOp nest) {
  Operation *op = nest->getPrevNode();
  for (unsigned seen = 0; op && seen < searchWindow && !isBarrier(*op); ++seen) {
    if (auto earlier = dyn_cast<ForEachOp>(op);
        earlier && canJoin(earlier, nest) && !isUsedBetween(earlier, earlier, nest))
      return earlier;
    op = op->getPrevNode();
  }
  return {};
}

/// What a nest takes from its block, back to the commands that fill its buffers.
class Inputs {
public:
  explicit Inputs(ForEachOp nest) : nest(nest) {
    for (Value extent : nest.getExtents())
      add(extent);
    visitUsedValuesDefinedAbove(nest->getRegions(), [&](OpOperand *use) { add(use->get()); });
  }

  /// Moves the nest up to the one that makes its last input, and returns that one, if the two can
  /// then be merged.
  ForEachOp moveToProducer() {
    auto producer = dyn_cast_if_present<ForEachOp>(lastWriter);
    if (!producer || !shareRows(producer, nest) || !mayCrossAllSince(producer))
      return {};
    SmallVector<Operation *> independent, dependent;
    DenseSet<Value> produced;
    for (stream::StoreOp store : storesOf(producer))
      produced.insert(store.getBuffer());
    for (Operation *op : definitions) {
      if (op->isBeforeInBlock(producer))
        continue;
      bool depends = llvm::any_of(op->getOperands(),
                                  [&](Value operand) { return produced.contains(operand); });
      bool isScalar = isMemoryEffectFree(op) && op->getNumRegions() == 0;
      if (depends
              ? !isScalar || isa<stream::ExtentOp>(op) || nest.getRank() + producer.getRank() > 0
              : !isScalar && !isa<stream::AllocOp>(op))
        return {};
      (depends ? dependent : independent).push_back(op);
      if (depends)
        produced.insert_range(op->getResults());
    }
    copyIntoNest(dependent);
    if (!canJoin(producer, nest))
      return {};
    for (Operation *op : independent)
      op->moveBefore(producer);
    nest->moveAfter(producer);
    return producer;
  }

private:
  void add(Value value) {
    if (!seen.insert(value).second)
      return;
    if (isa<stream::BufferType>(value.getType()))
      for (Operation *user : value.getUsers())
        noteWrite(user, value);
    if (Operation *op = value.getDefiningOp(); op && op->getBlock() == nest->getBlock()) {
      for (Value operand : op->getOperands())
        add(operand);
      definitions.insert(op);
    }
  }

  void noteWrite(Operation *user, Value buffer) {
    Operation *outer = nest->getBlock()->findAncestorOpInBlock(*user);
    bool writes = isa<stream::StoreOp>(user) || stream::writes(*user, buffer);
    if (writes && outer && outer->isBeforeInBlock(nest) &&
        (!lastWriter || lastWriter->isBeforeInBlock(outer)))
      lastWriter = outer;
  }

  /// A check must not cancel an update that came before it.
  bool mayCrossAllSince(ForEachOp producer) {
    bool checks =
        nest.walk([](stream::CheckOp) { return WalkResult::interrupt(); }).wasInterrupted();
    Operation *op = nest->getPrevNode();
    for (unsigned crossed = 0; op != producer; op = op->getPrevNode())
      if (++crossed > hoistWindow || (checks && isBarrier(*op)))
        return false;
    return !isUsedBetween(nest, producer, nest);
  }

  /// The plan's scalars that come from the producer are then loaded in the nest, like all else.
  void copyIntoNest(ArrayRef<Operation *> scalars) {
    auto builder = OpBuilder::atBlockBegin(nest.getBody());
    IRMapping copies;
    for (Operation *op : scalars)
      op->replaceUsesWithIf(builder.clone(*op, copies),
                            [&](OpOperand &use) { return nest->isProperAncestor(use.getOwner()); });
  }

  ForEachOp nest;
  DenseSet<Value> seen;
  /// Operands first.
  SetVector<Operation *> definitions;
  Operation *lastWriter = nullptr;
};

struct MergeNestsPass : impl::MergeNestsBase<MergeNestsPass> {
  void runOnOperation() override {
    for (ForEachOp nest : nestsOf(getOperation())) {
      while (ForEachOp partner = findPartner(nest))
        nest = merge(partner, nest);
      if (ForEachOp producer = Inputs(nest).moveToProducer())
        merge(producer, nest);
    }
    simplify(getOperation());
    joinSmallNests(getOperation());
  }
};

} // namespace
} // namespace sluice
