#include "passes/Passes.h"
#include "passes/analysis/HostStops.h"
#include "passes/analysis/Sizes.h"
#include "passes/kernels/Nests.h"
#include "passes/kernels/Simplify.h"
#include "passes/lowering/Transfers.h"
#include "runtime/library/Signature.h"

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_PLACEEXTENTS
#include "passes/Passes.h.inc"

namespace {

void readBack(stream::ExtentOp extent, ReadReason reason) {
  Emitter builder(extent.getLoc(), extent);
  Value word = transferWord(builder, extent.getCount(), stream::Place::Host);
  extent.replaceAllUsesWith(stream::ReadOp::create(builder, word, causeOf(reason)).getResult());
  extent.erase();
}

/// The extents that the sizes are computed from.
llvm::SetVector<Operation *> extentsBehind(llvm::SetVector<Value> terms) {
  llvm::SetVector<Operation *> extents;
  for (size_t next = 0; next < terms.size(); ++next) {
    Operation *op = terms[next].getDefiningOp();
    if (isa_and_present<stream::ExtentOp>(op))
      extents.insert(op);
    else if (sizeOpOf(op))
      terms.insert_range(op->getOperands());
  }
  return extents;
}

/// The extents of the device buffers whose capacity is known to take at least `bytes`.
llvm::SetVector<Operation *> findCostlyExtents(Block &plan, int64_t bytes) {
  Sizes sizes(plan);
  llvm::SetVector<Value> terms;
  plan.walk([&](stream::AllocOp buffer) {
    Value capacity = sizes.capacity(buffer.getSize());
    int64_t elements = capacity ? getConstantIntValue(capacity).value_or(0) : 0;
    if (!buffer.getType().getHost() && elements >= bytes / buffer.getType().getElementBytes())
      terms.insert(buffer.getSize());
  });
  return extentsBehind(std::move(terms));
}

/// The extents behind the sizes that library kernels must know on the host, to plan by.
llvm::SetVector<Operation *> findPlannedExtents(Block &plan) {
  llvm::SetVector<Value> terms;
  plan.walk([&](stream::CallOp call) {
    const auto *signature = runtime::Registered<runtime::Signature>::find(call.getKernel());
    for (auto [index, size] : llvm::enumerate(call.getExtents()))
      if (signature && (signature->hostExtents >> index & 1) != 0)
        terms.insert(size);
  });
  return extentsBehind(std::move(terms));
}

/// A size is computed where its counts are. The host does so only if all of them are its own.
stream::Place homeOf(Value size) {
  llvm::SetVector<Value> terms;
  terms.insert(size);
  for (Operation *extent : extentsBehind(terms))
    if (Value count = cast<stream::ExtentOp>(extent).getCount(); !stream::typeOf(count).getHost())
      return stream::placeOf(count);
  return stream::Place::Host;
}

class ExtentPlacer {
public:
  explicit ExtentPlacer(Block &plan) : plan(plan), sizes(plan) {}

  LogicalResult run() {
    SmallVector<Operation *> ops;
    plan.walk([&](Operation *op) { ops.push_back(op); });
    return success(llvm::all_of(ops, [&](Operation *op) { return succeeded(place(*op)); }));
  }

private:
  LogicalResult place(Operation &op) {
    bool needsCapacity = isa<stream::AllocOp, stream::ScratchSizeOp, stream::ExtentOp>(op);
    if (!needsCapacity && !isa<stream::CallOp, stream::CallbackOp, func::ReturnOp>(op))
      return success();
    for (OpOperand &operand : op.getOpOperands()) {
      Value size = operand.get();
      if (!size.getType().isIndex() || sizes.isOnHost(size))
        continue;
      Value capacity = sizes.capacity(size);
      if (!capacity)
        return op.emitOpError("has a size with no bound that the host can compute");
      if (needsCapacity)
        operand.set(capacity);
      else if (isa<func::ReturnOp>(op))
        operand.set(forCaller(size, &op));
      else
        operand.set(inMemory(size));
    }
    return success();
  }

  /// Generated kernels compute a size for themselves, but others have to find it in a buffer.
  stream::ExtentOp inMemory(Value size) {
    if (auto extent = size.getDefiningOp<stream::ExtentOp>())
      return extent;
    stream::ExtentOp &extent = stored[size];
    if (!extent) {
      Value capacity = sizes.capacity(size);
      // Late enough for both the size and its capacity.
      Operation *last = size.getDefiningOp();
      if (Operation *bound = capacity.getDefiningOp(); bound && comesBefore(last, bound))
        last = bound;
      Emitter builder(size.getLoc(), size.getContext());
      builder.setInsertionPointAfter(last);
      stream::Place home = homeOf(size);
      Value count = allocateWord(builder, builder.getI64Type(), home);
      buildNest(builder, home, {}, [&](ValueRange) {
        Value word = arith::IndexCastOp::create(builder, builder.getI64Type(), size);
        stream::StoreOp::create(builder, word, count, indexConstant(builder, 0));
      });
      extent = stream::ExtentOp::create(builder, count, capacity);
    }
    return extent;
  }

  /// The caller's own kernels may read the count on the device, which serves as the capacity.
  Value forCaller(Value size, Operation *terminator) {
    Value &extent = downloaded[size];
    if (!extent) {
      stream::ExtentOp source = inMemory(size);
      Emitter builder(size.getLoc(), terminator);
      Value word = transferWord(builder, source.getCount(), stream::Place::Host);
      extent = word == source.getCount() ? source : stream::ExtentOp::create(builder, word, source);
    }
    return extent;
  }

  Block &plan;
  Sizes sizes;
  DenseMap<Value, stream::ExtentOp> stored;
  DenseMap<Value, Value> downloaded;
};

struct PlaceExtentsPass : impl::PlaceExtentsBase<PlaceExtentsPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp plan = getOperation();
    if (plan.isExternal())
      return;
    llvm::SetVector<Operation *> costly;
    if (exactFromBytes > 0)
      costly = findCostlyExtents(plan.front(), exactFromBytes);
    llvm::SetVector<Operation *> planned = findPlannedExtents(plan.front());
    plan.walk([&](stream::ExtentOp extent) {
      if (!extent.getCapacity())
        readBack(extent, ReadReason::UnboundedSize);
      else if (planned.contains(extent))
        readBack(extent, ReadReason::TransformLength);
      else if (eager)
        readBack(extent, ReadReason::EagerSize);
      else if (costly.contains(extent))
        readBack(extent, ReadReason::CostlySize);
    });
    if (failed(ExtentPlacer(plan.front()).run()))
      return signalPassFailure();
    simplify(plan);
  }
};

} // namespace
} // namespace sluice
