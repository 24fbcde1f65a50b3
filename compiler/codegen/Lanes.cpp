#include "compiler/codegen/Lanes.h"

#include "compiler/codegen/Accesses.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

/// An index that the op's result moves in step with, and a size that divides the distance of the
/// two.
struct Shift {
  Value index, unit;
};

std::optional<Shift> findShift(Operation &op, function_ref<bool(Value)> isUniform) {
  if (auto offset = dyn_cast<stream::OffsetOp>(op);
      offset && llvm::all_of(offset.getIndices().drop_back(), isUniform))
    return Shift{offset.getIndices().back(), offset.getShape().back()};
  auto sum = dyn_cast<arith::AddIOp>(op);
  if (sum && isUniform(sum.getLhs()))
    return Shift{sum.getRhs(), sum.getLhs()};
  if (sum && isUniform(sum.getRhs()))
    return Shift{sum.getLhs(), sum.getRhs()};
  return std::nullopt;
}

bool usesOnly(Operation &op, function_ref<bool(Value)> isUniform) {
  bool uniform = true;
  op.walk([&](Operation *nested) { uniform &= llvm::all_of(nested->getOperands(), isUniform); });
  return uniform;
}

} // namespace

bool Divisibility::establish(Value size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return *number % width == 0;
  if (auto product = size.getDefiningOp<arith::MulIOp>())
    return establish(product.getRhs()) || establish(product.getLhs());
  auto parameter = dyn_cast<BlockArgument>(size);
  if (!mayAssume || !parameter || !isa<func::FuncOp>(parameter.getOwner()->getParentOp()))
    return false;
  assumed.insert(parameter.getArgNumber());
  return true;
}

Lanes::Lanes(Emitter &builder, const IRMapping &outside, Value index, Value first, unsigned width,
             Value anchor, Divisibility &divisibility)
    : builder(builder), divisibility(divisibility), anchor(anchor), lanes(width, outside) {
  if (width == 1)
    mapping().map(index, first);
  else
    setConsecutive(index, first, /*isAligned=*/false);
}

Values Lanes::operator[](Value value) const {
  return llvm::map_to_vector(lanes, [&](const IRMapping &lane) { return lane.lookup(value); });
}

void Lanes::setConsecutive(Value value, Value first, bool isAligned) {
  varying.insert(value);
  consecutive.insert(value);
  if (isAligned || value == anchor)
    aligned.insert(value);
  for (auto [number, lane] : llvm::enumerate(lanes))
    lane.map(value, builder.createOrFold<arith::AddIOp>(first, indexConstant(builder, number)));
}

/// Emits an op that computes indices from consecutive ones; false for any other.
bool Lanes::emitIndex(Operation &op) {
  std::optional<Shift> shift = findShift(op, [&](Value value) { return isUniform(value); });
  auto point = dyn_cast<stream::CoordinatesOp>(op);
  if (point)
    shift = {point.getOffset(), point.getShape().back()};
  if (!shift || !consecutive.contains(shift->index))
    return false;
  bool isAligned = aligned.contains(shift->index) && divisibility.establish(shift->unit);
  emitOnce(op);
  Value last = op.getResults().back();
  if (point && !isAligned)
    emitAcrossRows(point);
  else
    setConsecutive(last, mapping().lookup(last), isAligned);
  return true;
}

/// A row may end between two lanes. Each counts on from the one before, which spares a division.
void Lanes::emitAcrossRows(stream::CoordinatesOp point) {
  varying.insert_range(point.getIndices());
  for (auto [before, lane] : llvm::zip(lanes, llvm::drop_begin(lanes))) {
    Value carries = arith::ConstantIntOp::create(builder, 1, 1);
    for (size_t axis : llvm::reverse(llvm::seq(point.getShape().size()))) {
      Value index = before.lookup(point.getIndices()[axis]);
      Value next = arith::AddIOp::create(builder, index, indexConstant(builder, 1));
      index = arith::SelectOp::create(builder, carries, next, index);
      if (axis > 0) {
        Value ends = arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, next,
                                           lane.lookup(point.getShape()[axis]));
        carries = arith::AndIOp::create(builder, carries, ends);
        index = arith::SelectOp::create(builder, carries, indexConstant(builder, 0), index);
      }
      lane.map(point.getIndices()[axis], index);
    }
  }
}

void Lanes::emitOnce(Operation &op) {
  Operation *clone = builder.clone(op, lanes.front());
  for (IRMapping &lane : lanes)
    lane.map(op.getResults(), clone->getResults());
}

Value Lanes::testAlignment(Value offset) {
  Value excess = arith::AndIOp::create(builder, mapping().lookup(offset),
                                       indexConstant(builder, std::ssize(lanes) - 1));
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, excess,
                               indexConstant(builder, 0));
}

void Lanes::emitVectorLoad(stream::LoadOp load) {
  auto loadWhole = [&]() -> Value {
    return stream::LoadOp::create(builder, vectorOf(load.getType(), lanes.size()),
                                  mapping().lookup(load.getBuffer()),
                                  mapping().lookup(load.getOffset()));
  };
  auto loadEach = [&] {
    return joinElements(builder, llvm::map_to_vector(lanes, [&](IRMapping &lane) -> Value {
                          return builder.clone(*load, lane)->getResult(0);
                        }));
  };
  Value vector =
      aligned.contains(load.getOffset())
          ? loadWhole()
          : scf::IfOp::create(
                builder, testAlignment(load.getOffset()),
                [&](OpBuilder &, Location) { scf::YieldOp::create(builder, loadWhole()); },
                [&](OpBuilder &, Location) { scf::YieldOp::create(builder, loadEach()); })
                .getResult(0);
  spread(load, vector);
}

void Lanes::loadAt(stream::LoadOp load, Value address) {
  if (lanes.size() == 1)
    return mapping().map(load.getResult(), loadFrom(builder, address, load.getType()));
  spread(load, loadFrom(builder, address, vectorOf(load.getType(), lanes.size())));
}

void Lanes::spread(stream::LoadOp load, Value vector) {
  varying.insert(load);
  for (auto [lane, element] :
       llvm::zip_equal(lanes, splitElements(builder, vector, load.getType())))
    lane.map(load.getResult(), element);
}

void Lanes::emitStore(stream::StoreOp store) {
  OpBuilder::InsertionGuard guard(builder);
  if (mayStore)
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, mayStore, /*withElseRegion=*/false).thenBlock());
  auto storeEach = [&] {
    for (IRMapping &lane : lanes)
      builder.clone(*store, lane);
  };
  if (!consecutive.contains(store.getOffset()))
    return storeEach();
  if (!aligned.contains(store.getOffset())) {
    auto branch =
        scf::IfOp::create(builder, testAlignment(store.getOffset()), /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.elseBlock());
    storeEach();
    builder.setInsertionPointToStart(branch.thenBlock());
  }
  Value vector = joinElements(builder, (*this)[store.getValue()]);
  stream::StoreOp::create(builder, vector, mapping().lookup(store.getBuffer()),
                          mapping().lookup(store.getOffset()));
}

/// All lanes go the same way, so they share the branch, and what it loads can be vectors.
void Lanes::emitBranch(scf::IfOp branch) {
  auto inAllLanes = [&](ValueRange values) {
    Values all;
    for (Value value : values)
      all.append((*this)[value]);
    return all;
  };
  SmallVector<Type> types;
  for (Type type : branch.getResultTypes())
    types.append(lanes.size(), type);
  auto shared = scf::IfOp::create(builder, types, mapping().lookup(branch.getCondition()),
                                  /*withElseRegion=*/true);
  for (auto [from, to] : llvm::zip_equal(branch->getRegions(), shared->getRegions())) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(&to.front());
    for (Operation &op : from.front().without_terminator())
      emit(op);
    scf::YieldOp::create(builder, inAllLanes(from.front().getTerminator()->getOperands()));
  }
  varying.insert_range(branch.getResults());
  unsigned next = 0;
  for (Value result : branch.getResults())
    for (IRMapping &lane : lanes)
      lane.map(result, shared.getResult(next++));
}

void Lanes::emit(Operation &op) {
  if (op.getNumResults() > 0 && mapping().contains(op.getResult(0)))
    return;
  auto load = dyn_cast<stream::LoadOp>(op);
  if (auto store = dyn_cast<stream::StoreOp>(op)) {
    emitStore(store);
  } else if (usesOnly(op, [&](Value value) { return isUniform(value); })) {
    emitOnce(op);
  } else if (load && consecutive.contains(load.getOffset())) {
    emitVectorLoad(load);
  } else if (auto branch = dyn_cast<scf::IfOp>(op);
             branch && op.getNumResults() > 0 && isUniform(branch.getCondition())) {
    emitBranch(branch);
  } else if (!emitIndex(op)) {
    varying.insert_range(op.getResults());
    for (IRMapping &lane : lanes)
      builder.clone(op, lane);
  }
}

void emitTogether(Block &body, MutableArrayRef<Lanes> turns) {
  for (bool effects : {false, true})
    for (Operation &op : body)
      if (!isa<scf::ReduceOp>(op) && isa<stream::StoreOp, stream::CheckOp>(op) == effects)
        for (Lanes &turn : turns)
          turn.emit(op);
}

Value findAnchor(scf::ParallelOp loop) {
  Value index = loop.getInductionVars().front(), anchor = index;
  DenseSet<Value> varying{index}, consecutive{index};
  auto isUniform = [&](Value value) { return !varying.contains(value); };
  for (Operation &op : *loop.getBody()) {
    // Unaligned stores cost the most. A load at the bare index is the same for every row, and so
    // comes from the cache.
    if (auto store = dyn_cast<stream::StoreOp>(op);
        store && consecutive.contains(store.getOffset()))
      return store.getOffset();
    if (auto load = dyn_cast<stream::LoadOp>(op);
        load && anchor == index && consecutive.contains(load.getOffset()))
      anchor = load.getOffset();
    if (auto shift = findShift(op, isUniform); shift && consecutive.contains(shift->index))
      consecutive.insert(op.getResult(0));
    if (op.getNumRegions() > 0 || !usesOnly(op, isUniform))
      varying.insert_range(op.getResults());
  }
  return anchor;
}

} // namespace sluice::codegen
