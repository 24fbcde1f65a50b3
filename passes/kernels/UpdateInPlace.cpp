#include "passes/Passes.h"
#include "passes/kernels/Nests.h"
#include "passes/kernels/Simplify.h"
#include "passes/kernels/Updates.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/PatternMatch.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_UPDATEINPLACE
#include "passes/Passes.h.inc"

namespace {

using stream::ForEachOp;

bool isAtPoint(Value offset, ValueRange point, ValueRange shape) {
  Address address = Address::of(offset);
  return llvm::equal(address.point, point) &&
         (point.size() <= 1 ||
          llvm::equal(ArrayRef(address.shape).drop_front(), shape.drop_front()));
}

/// The one store that fills a buffer, at each point of a nest. Null if there is none.
stream::StoreOp findFillingStore(Value buffer) {
  stream::StoreOp found;
  for (Operation *user : buffer.getUsers()) {
    auto store = dyn_cast<stream::StoreOp>(user);
    if (store ? static_cast<bool>(found) : changes(*user, buffer))
      return {};
    found = store ? store : found;
  }
  auto nest = found ? dyn_cast<ForEachOp>(found->getParentOp()) : nullptr;
  return nest && isAtPoint(found.getOffset(), nest.getIndices(), nest.getExtents()) ? found
                                                                                    : nullptr;
}

Value withoutCasts(Value index) {
  while (auto cast = index.getDefiningOp<arith::IndexCastOp>())
    index = cast.getIn();
  return index;
}

/// `rows` if the first word of a buffer compares so with 0, and else 0.
Value rowsIf(Value buffer, arith::CmpIPredicate predicate, Value rows, Emitter &builder) {
  Value word = stream::LoadOp::create(builder, buffer, indexConstant(builder, 0));
  Value zero = arith::ConstantIntOp::create(builder, 0, 64);
  return arith::SelectOp::create(builder, arith::CmpIOp::create(builder, predicate, word, zero),
                                 rows, indexConstant(builder, 0));
}

/// The puts at one vector of ids, all of whose slices one nest computes.
class Fusion {
public:
  Fusion(Put first, ForEachOp nest) : first(first), nest(nest) {
    if (stream::StoreOp store = findFillingStore(first.ids());
        store && store->getParentOp() == nest && nest.getRank() == 1)
      ownId = store.getValue();
  }

  /// Takes the put in, if it may run where the first one does.
  bool add(Put put) {
    stream::StoreOp store = findFillingStore(put.updates());
    if (!store || store->getParentOp() != nest || !put.joins(first) ||
        llvm::any_of(members, [&](Member &other) { return other.put.state() == put.state(); }))
      return false;
    Member member{put, store.getValue(), {}};
    for (Operation *user : put.state().getUsers())
      if (auto copy = dyn_cast<stream::CopyOp>(user); copy && !readsOnlyInPlace(copy, member))
        return false;
    members.push_back(member);
    return true;
  }

  void emit() {
    Emitter builder(FusedLoc::get(nest.getContext(), {nest.getLoc(), first.call.getLoc()}),
                    first.call);
    Values extents = nest.getExtents();
    if (Value errors = first.call.getErrors())
      extents[0] = rowsIf(errors, arith::CmpIPredicate::eq, extents[0], builder);
    auto fused = ForEachOp::create(builder, extents, nest.getStream());
    builder.setInsertionPointToEnd(fused.getBody());
    IRMapping mapping;
    mapping.map(nest.getIndices(), fused.getIndices());
    for (Operation &op : *nest.getBody())
      if (isMemoryEffectFree(&op))
        builder.clone(op, mapping);
    emitStores(builder, fused, mapping);
    for (Member &member : members)
      member.put.call.erase();
  }

private:
  struct Member {
    Put put;
    Value element;
    /// Of the element that is then replaced.
    SmallVector<stream::LoadOp> loads;
  };

  bool isId(Value index, Value length) {
    if (auto clamp = index.getDefiningOp<arith::MinUIOp>())
      return isId(clamp.getLhs(), length) && isLastOf(clamp.getRhs(), length);
    index = withoutCasts(index);
    auto load = index.getDefiningOp<stream::LoadOp>();
    return ownId ? index == withoutCasts(ownId)
                 : load && load.getBuffer() == first.ids() &&
                       load.getOffset() == nest.getIndices().front();
  }

  /// Whether a clamp to it leaves the ids that are stored as they are.
  static bool isLastOf(Value last, Value length) {
    if (std::optional<int64_t> number = getConstantIntValue(last))
      return isConstantIntValue(length, *number + 1);
    auto difference = last.getDefiningOp<arith::SubIOp>();
    auto size = difference ? difference.getLhs().getDefiningOp<arith::MaxSIOp>() : nullptr;
    return size && size.getLhs() == length && isOneInteger(difference.getRhs());
  }

  /// A snapshot that the fused nest read anywhere else would have to be a real copy of the state.
  bool readsOnlyInPlace(stream::CopyOp copy, Member &member) {
    if (copy.getSource() != member.put.state())
      return true;
    Values point = nest.getIndices();
    for (Operation *user : copy.getTarget().getUsers()) {
      auto load = dyn_cast<stream::LoadOp>(user);
      if (load && !load->getParentOfType<ForEachOp>())
        return false;
      if (!nest->isAncestor(user))
        continue;
      Address address = Address::of(load.getOffset());
      if (user->getParentOp() != nest || address.point.empty() ||
          !isId(address.point.front(), member.put.length()) ||
          copy->getBlock() != nest->getBlock() ||
          std::any_of(copy->getIterator(), nest->getIterator(),
                      [&](Operation &op) { return changes(op, copy.getSource()); }))
        return false;
      point.front() = address.point.front();
      if (!isAtPoint(load.getOffset(), point, nest.getExtents()))
        return false;
      member.loads.push_back(load);
    }
    return true;
  }

  void emitStores(Emitter &builder, ForEachOp fused, IRMapping &mapping) {
    Values point = fused.getIndices(), shape = nest.getExtents();
    Value word = ownId ? mapping.lookupOrDefault(ownId)
                       : stream::LoadOp::create(builder, first.ids(), point.front());
    point.front() = arith::IndexCastOp::create(builder, builder.getIndexType(), word);
    for (Member &member : members) {
      for (stream::LoadOp load : member.loads)
        mapping.lookup(load.getOperation())->setOperand(0, member.put.state());
      OpBuilder::InsertionGuard guard(builder);
      shape.front() = member.put.length();
      if (!member.put.hasIdsInRange()) {
        Value isNamed =
            arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, point.front(), shape.front());
        builder.setInsertionPointToStart(
            scf::IfOp::create(builder, isNamed, /*withElseRegion=*/false).thenBlock());
      }
      stream::StoreOp::create(builder, mapping.lookupOrDefault(member.element), member.put.state(),
                              offsetOf(builder, point, shape));
    }
  }

  Put first;
  ForEachOp nest;
  /// Null unless the nest itself makes the ids.
  Value ownId;
  SmallVector<Member, 4> members;
};

/// The nest that makes the put's slices, if it may run in the put's place.
ForEachOp findProducer(Put put) {
  stream::StoreOp store = findFillingStore(put.updates());
  auto nest = store ? cast<ForEachOp>(store->getParentOp()) : nullptr;
  if (!nest || nest->getBlock() != put.call->getBlock() || nest.getStream() != 0 ||
      nest.getRank() == 0 || nest.getExtents().front() != put.count() || !laneLoopsOf(nest).empty())
    return {};
  // A store in a branch is not vectorized, which slices of one element do not miss.
  if (nest.getRank() > 1 && !put.hasIdsInRange())
    return {};
  bool isPlain = llvm::all_of(*nest.getBody(), [](Operation &op) {
    return isMemoryEffectFree(&op) || isa<stream::StoreOp, stream::CheckOp>(op);
  });
  auto between = llvm::make_range(std::next(nest->getIterator()), put.call->getIterator());
  return isPlain && llvm::none_of(between, updatesState) ? nest : nullptr;
}

/// A branch that does nothing but update in place costs less as a nest that may have no rows.
void tryPredicating(stream::IfOp branch) {
  Block &body = branch.getThenRegion().front();
  auto isScalar = [](Operation &op) { return op.getNumRegions() == 0 && isPure(&op); };
  auto nests = body.getOps<ForEachOp>();
  if (branch.getStream() != 0 || !llvm::hasSingleElement(nests) ||
      !branch.getElseRegion().front().empty())
    return;
  ForEachOp nest = *nests.begin();
  auto stopAtUpdate = [](stream::StoreOp store) {
    return isa<BlockArgument>(store.getBuffer()) ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!nest.walk(stopAtUpdate).wasInterrupted() ||
      !llvm::all_of(body, [&](Operation &op) { return &op == nest || isScalar(op); }))
    return;
  Emitter builder(branch.getLoc(), nest);
  nest->setOperand(
      0, rowsIf(branch.getFlag(), arith::CmpIPredicate::ne, nest.getExtents()[0], builder));
  IRRewriter(builder).inlineBlockBefore(&body, branch);
  branch.erase();
}

struct UpdateInPlacePass : impl::UpdateInPlaceBase<UpdateInPlacePass> {
  void runOnOperation() override {
    SmallVector<Put> puts = putsOf(getOperation());
    bool hasChanged = false;
    for (size_t next = 0; next < puts.size();) {
      Put first = puts[next++];
      ForEachOp nest = findProducer(first);
      if (!nest)
        continue;
      Fusion fusion(first, nest);
      if (!fusion.add(first))
        continue;
      while (next < puts.size() && puts[next].call->getPrevNode() == puts[next - 1].call &&
             fusion.add(puts[next]))
        ++next;
      fusion.emit();
      hasChanged = true;
    }
    if (!hasChanged)
      return;
    simplify(getOperation());
    getOperation().walk(tryPredicating);
  }
};

} // namespace
} // namespace sluice
