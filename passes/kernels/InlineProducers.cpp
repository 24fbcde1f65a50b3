#include "passes/Passes.h"
#include "passes/kernels/Nests.h"
#include "passes/kernels/Simplify.h"
#include "passes/kernels/Updates.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_INLINEPRODUCERS
#include "passes/Passes.h.inc"

namespace {

/// Bounds the growth of code when a producer is copied to several loads.
constexpr size_t maxRepeatedOps = 32;
constexpr int64_t maxRepeats = 4;
/// How many bytes of its own memory a device reads in the time of one pinned byte.
constexpr int64_t busCost = 64;

/// The store of a nest that only computes one element at each point; else null.
stream::StoreOp findOnlyStore(stream::ForEachOp nest) {
  Block *body = nest.getBody();
  auto store = body->empty() ? nullptr : dyn_cast<stream::StoreOp>(body->back());
  auto isPlain = [](Operation &op) { return op.getNumRegions() == 0 && isMemoryEffectFree(&op); };
  if (!store || !llvm::all_of(llvm::drop_end(*body), isPlain))
    return {};
  Address address = Address::of(store.getOffset());
  bool atOwnPoint = llvm::equal(address.point, nest.getIndices()) &&
                    (nest.getRank() <= 1 || llvm::equal(address.shape, nest.getExtents()));
  return atOwnPoint ? store : nullptr;
}

/// Whether some loop around the load leaves its offset unchanged, so that it rereads one element.
bool isBroadcast(stream::LoadOp load) {
  auto outermost = load->getParentOfType<stream::ForEachOp>();
  if (!outermost)
    return false;
  llvm::SmallSetVector<Value, 16> sources;
  sources.insert(load.getOffset());
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp(); op && outermost->isAncestor(op))
      sources.insert_range(op->getOperands());

  for (Operation *op = load->getParentOp(); op != outermost->getParentOp();
       op = op->getParentOp()) {
    Values indices;
    if (auto nest = dyn_cast<stream::ForEachOp>(op))
      indices = nest.getIndices();
    else if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
      indices = loop.getLoopInductionVars().value_or(Values());
    if (!llvm::all_of(indices, [&](Value index) { return sources.contains(index); }))
      return true;
  }
  return false;
}

bool isCostly(Operation &op) {
  return op.getName().getDialectNamespace() == "math" ||
         isa<arith::DivFOp, arith::RemFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
             arith::RemUIOp>(op);
}

/// Reading a state's snapshot after an update would keep the copy from being forwarded.
bool crossesStateUpdate(stream::ForEachOp producer, Operation *user) {
  Operation *consumer = producer->getBlock()->findAncestorOpInBlock(*user);
  return llvm::any_of(llvm::make_range(producer->getIterator(), consumer->getIterator()),
                      updatesState);
}

/// Whether the two have different constants along some axis, as an unrolled loop's loads do.
bool takeOtherElements(stream::LoadOp first, stream::LoadOp second) {
  Address one = Address::of(first.getOffset()), other = Address::of(second.getOffset());
  return one.shape == other.shape && llvm::any_of(llvm::zip(one.point, other.point), [](auto pair) {
           auto left = getConstantIntValue(std::get<0>(pair));
           auto right = getConstantIntValue(std::get<1>(pair));
           return left && right && left != right;
         });
}

/// How many of the loads may take one same element.
int64_t countRepeats(ArrayRef<stream::LoadOp> loads) {
  int64_t most = 0;
  for (stream::LoadOp load : loads)
    most = std::max(most, llvm::count_if(loads, [&](stream::LoadOp other) {
                      return !takeOtherElements(load, other);
                    }));
  return most;
}

bool isWorthInlining(stream::ForEachOp producer, stream::StoreOp store,
                     ArrayRef<stream::LoadOp> loads) {
  Block &body = *producer.getBody();
  int64_t outputBytes = store.getBuffer().getType().getElementBytes(), inputBytes = 0;
  for (auto input : body.getOps<stream::LoadOp>()) {
    stream::BufferType type = input.getBuffer().getType();
    bool crossesBus = type.getPlace() != stream::placeOf(store.getBuffer());
    inputBytes += isBroadcast(input) ? 0 : type.getElementBytes() * (crossesBus ? busCost : 1);
  }

  bool repeatsCheaply = inputBytes <= outputBytes && llvm::none_of(body, isCostly);
  auto uses = static_cast<int64_t>(loads.size());
  for (stream::LoadOp load : loads)
    if (crossesStateUpdate(producer, load) || (!repeatsCheaply && isBroadcast(load)))
      return false;
  if (uses > 1 && (uses > maxRepeats || body.getOperations().size() > maxRepeatedOps))
    return false;
  int64_t repeats = countRepeats(loads);
  return repeats * inputBytes <= inputBytes + (1 + repeats) * outputBytes;
}

void inlineAt(stream::LoadOp load, stream::ForEachOp producer, stream::StoreOp store) {
  Emitter builder(load.getLoc(), load);
  IRMapping mapping;
  mapping.map(producer.getIndices(), pointAt(builder, load.getOffset(), producer.getExtents()));
  for (Operation &op : llvm::drop_end(*producer.getBody()))
    builder.clone(op, mapping);
  load.replaceAllUsesWith(mapping.lookupOrDefault(store.getValue()));
  load.erase();
}

/// A scalar of the plan is computed wherever it is used. That may be in another place, or after an
/// update, which would then need a copy of the whole state.
bool mayScalarsMove(Operation *plan) {
  WalkResult walk = plan->walk([](Operation *op) {
    auto nest = dyn_cast<stream::ForEachOp>(op);
    return (nest && nest.getStream() != 0) || updatesState(*op) ? WalkResult::interrupt()
                                                                : WalkResult::advance();
  });
  return !walk.wasInterrupted();
}

/// Work moves neither to another place nor into a loop.
bool canMoveTo(stream::LoadOp load, stream::ForEachOp producer, bool scalarsMayMove) {
  auto consumer = load->getParentOfType<stream::ForEachOp>();
  if (!consumer)
    return scalarsMayMove && load->getBlock() == producer->getBlock();
  return consumer->getBlock() == producer->getBlock() &&
         consumer.getStream() == producer.getStream();
}

/// A nest may set up a buffer of which a library call then changes a part, before any load.
bool isChangedLater(Value buffer) {
  return llvm::any_of(buffer.getUsers(),
                      [&](Operation *user) { return stream::writes(*user, buffer); });
}

void tryInlining(stream::ForEachOp producer, bool scalarsMayMove) {
  stream::StoreOp store = findOnlyStore(producer);
  if (!store || isChangedLater(store.getBuffer()))
    return;
  SmallVector<stream::LoadOp> loads;
  bool isNeededInMemory = false;
  for (Operation *user : store.getBuffer().getUsers()) {
    if (auto load = dyn_cast<stream::LoadOp>(user))
      loads.push_back(load);
    else
      isNeededInMemory |= user != store;
  }
  Block &body = *producer.getBody();
  bool isFill = llvm::hasSingleElement(body) && matchPattern(store.getValue(), m_Constant());
  auto isReachable = [&](stream::LoadOp load) { return canMoveTo(load, producer, scalarsMayMove); };
  if (!isFill && !llvm::all_of(loads, isReachable))
    return;
  // Scalars cost a kernel of their own otherwise.
  bool isScalar = producer.getRank() == 0 && llvm::none_of(loads, [&](stream::LoadOp load) {
                    return crossesStateUpdate(producer, load);
                  });
  if (!isFill && (isNeededInMemory || !(isScalar || isWorthInlining(producer, store, loads))))
    return;

  llvm::SmallSetVector<stream::ForEachOp, 4> consumers;
  for (stream::LoadOp load : loads)
    if (auto nest = load->getParentOfType<stream::ForEachOp>())
      consumers.insert(nest);
  auto fits = [&](stream::ForEachOp consumer) { return fitOneKernel(producer, consumer); };
  if (!isFill && !llvm::all_of(consumers, fits))
    return;
  for (stream::LoadOp load : loads)
    inlineAt(load, producer, store);
  if (!isNeededInMemory)
    producer.erase();
  // Two loads of one element must count as one use of its producer.
  for (Operation *consumer : consumers)
    mergeEqualOps(consumer);
}

struct InlineProducersPass : impl::InlineProducersBase<InlineProducersPass> {
  void runOnOperation() override {
    gatherPuts(getOperation());
    // Last to first, so that each producer is judged by the loads that will really remain.
    SmallVector<stream::ForEachOp> nests = nestsOf(getOperation());
    bool scalarsMayMove = mayScalarsMove(getOperation());
    for (stream::ForEachOp nest : llvm::reverse(nests))
      tryInlining(nest, scalarsMayMove);
    simplify(getOperation());
  }
};

} // namespace
} // namespace sluice
