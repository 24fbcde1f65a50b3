#include "passes/Passes.h"
#include "passes/analysis/Sizes.h"
#include "passes/kernels/Nests.h"
#include "passes/kernels/Simplify.h"
#include "runtime/library/Nonzero.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_FUSESELECTIONS
#include "passes/Passes.h.inc"

namespace {

using runtime::Relation;

/// Nothing unless the op compares signed numbers of a type that the library kernel takes.
std::optional<Relation> relationOf(Operation *op) {
  if (auto compare = dyn_cast_if_present<arith::CmpFOp>(op);
      compare && isa<Float32Type, Float64Type>(compare.getLhs().getType())) {
    auto holds = [&](float left) {
      return arith::applyCmpPredicate(compare.getPredicate(), APFloat(left), APFloat(0.0F));
    };
    return Relation{holds(-1), holds(0), holds(1), holds(NAN)};
  }
  auto compare = dyn_cast_if_present<arith::CmpIOp>(op);
  if (!compare || compare.getPredicate() > arith::CmpIPredicate::sge ||
      !(compare.getLhs().getType().isInteger(32) || compare.getLhs().getType().isInteger(64)))
    return std::nullopt;
  auto holds = [&](unsigned left) {
    return arith::applyCmpPredicate(compare.getPredicate(), APInt(8, left), APInt(8, 1));
  };
  return Relation{holds(0), holds(1), holds(2), false};
}

/// The store of a nest that does nothing but fill a mask for this call alone; else null.
stream::StoreOp findMaskStore(stream::CallOp call) {
  Value mask = call.getReads().front();
  auto *other = llvm::find_singleton<Operation>(
      mask.getUsers(), [&](Operation *user, bool) { return user == call ? nullptr : user; });
  auto store = dyn_cast_if_present<stream::StoreOp>(other);
  auto nest = store ? dyn_cast<stream::ForEachOp>(store->getParentOp()) : nullptr;
  auto isIdle = [&](Operation &op) { return &op == store || isMemoryEffectFree(&op); };
  return nest && nest->getBlock() == call->getBlock() && llvm::all_of(*nest.getBody(), isIdle)
             ? store
             : nullptr;
}

/// The buffer that the value is loaded from, if the call could read it in the nest's stead.
Value sourceOf(stream::LoadOp load, stream::StoreOp store, stream::CallOp call) {
  Value buffer = load.getBuffer();
  auto mayChangeIt = [&](Operation &op) { return updatesState(op) || stream::writes(op, buffer); };
  bool isUsable =
      stream::placeOf(buffer) == stream::placeOf(call.getReads().front()) &&
      std::none_of(store->getParentOp()->getIterator(), call->getIterator(), mayChangeIt);
  return isUsable ? buffer : Value();
}

/// A buffer that starts with the value, if there is one or the value is a constant.
Value holderOf(Value bound, stream::StoreOp store, stream::CallOp call) {
  if (auto load = bound.getDefiningOp<stream::LoadOp>())
    return getConstantIntValue(load.getOffset()) == 0 ? sourceOf(load, store, call) : Value();
  Attribute number;
  if (!matchPattern(bound, m_Constant(&number)))
    return {};
  Emitter builder(call.getLoc(), call);
  return stream::ConstantOp::create(
      builder, stream::BufferType::get(bound.getType(), stream::placeOf(call.getReads().front())),
      DenseElementsAttr::get(RankedTensorType::get({}, bound.getType()), number));
}

void compareInCall(stream::CallOp call, Value values, Value bound, Relation relation,
                   Sizes &sizes) {
  constexpr StringLiteral kernel = "nonzero_compare";
  Value number = sizes.constant(relation.encode());
  call.setKernel(kernel);
  call.getReadsMutable().assign(ValueRange{values, bound});
  call.getExtentsMutable().append(number);

  auto scratch = call.getScratch().getDefiningOp<stream::AllocOp>();
  auto forMask = scratch.getSize().getDefiningOp<stream::ScratchSizeOp>();
  Values capacities = forMask.getCapacities();
  capacities.push_back(number);
  Emitter builder(call.getLoc(), scratch);
  Type element = stream::typeOf(values).getElement();
  scratch.getSizeMutable().assign(
      stream::ScratchSizeOp::create(builder, kernel, builder.getTypeArrayAttr({element, element}),
                                    capacities, forMask.getOnHost()));
}

void tryFusing(stream::CallOp call, Sizes &sizes) {
  stream::StoreOp store = findMaskStore(call);
  Operation *compare = store ? store.getValue().getDefiningOp() : nullptr;
  std::optional<Relation> relation = relationOf(compare);
  if (!relation)
    return;
  for (unsigned side : {0, 1}) {
    auto load = compare->getOperand(side).getDefiningOp<stream::LoadOp>();
    Value values =
        load && load.getOffset() == store.getOffset() ? sourceOf(load, store, call) : Value();
    Value bound = values ? holderOf(compare->getOperand(1 - side), store, call) : Value();
    if (!bound)
      continue;
    if (side == 1)
      std::swap(relation->less, relation->greater);
    compareInCall(call, values, bound, *relation, sizes);
    return store->getParentOp()->erase();
  }
}

struct FuseSelectionsPass : impl::FuseSelectionsBase<FuseSelectionsPass> {
  void runOnOperation() override {
    SmallVector<stream::CallOp> selections;
    getOperation().walk([&](stream::CallOp call) {
      if (call.getKernel() == "nonzero")
        selections.push_back(call);
    });
    if (selections.empty())
      return;
    Sizes sizes(getOperation().front());
    for (stream::CallOp call : selections)
      tryFusing(call, sizes);
    simplify(getOperation());
  }
};

} // namespace
} // namespace sluice
