#include "passes/Passes.h"
#include "passes/lowering/Transfers.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_TRANSFERSCALARS
#include "passes/Passes.h.inc"

namespace {

/// A table in pinned memory is read where it is, but every thread would fetch a lone word.
bool needsTransfer(Value buffer, stream::Place place, bool isLoneWord) {
  return stream::placeOf(buffer) != place && (!stream::typeOf(buffer).getHost() || isLoneWord);
}

bool loadsOnlyTheFirstElement(BlockArgument parameter) {
  return llvm::all_of(parameter.getUsers(), [](Operation *user) {
    auto load = dyn_cast<stream::LoadOp>(user);
    return load && isZeroInteger(load.getOffset());
  });
}

/// An early copy does not queue behind the work that follows the buffer's producer.
Operation *firstPointAfterWrites(Value buffer, Operation *reader) {
  Operation *last = nullptr;
  for (Operation *user : buffer.getUsers()) {
    Operation *outer = reader->getBlock()->findAncestorOpInBlock(*user);
    if (outer && stream::writes(*user, buffer) && outer->isBeforeInBlock(reader) &&
        (!last || last->isBeforeInBlock(outer)))
      last = outer;
  }
  return last ? last->getNextNode() : reader;
}

class Transfers {
public:
  explicit Transfers(ModuleOp module) : symbols(module) {}

  void serve(stream::LaunchOp launch) {
    auto kernel = symbols.lookup<func::FuncOp>(launch.getKernel());
    for (auto [read, parameter] : llvm::zip(launch.getReadsMutable(), kernel.getArguments())) {
      read.set(bring(read.get(), launch, loadsOnlyTheFirstElement(parameter)));
      parameter.setType(read.get().getType());
    }
    kernel.setType(FunctionType::get(kernel.getContext(), kernel.front().getArgumentTypes(), {}));
  }

  void serve(stream::AccessOpInterface call, MutableOperandRange extents) {
    for (OpOperand &size : extents) {
      auto extent = size.get().getDefiningOp<stream::ExtentOp>();
      Value count = extent ? bring(extent.getCount(), call, /*isLoneWord=*/true) : Value();
      Emitter builder(call.getLoc(), call);
      if (extent && count != extent.getCount())
        size.set(stream::ExtentOp::create(builder, count, extent.getCapacity()));
    }
  }

private:
  Value bring(Value buffer, stream::AccessOpInterface user, bool isLoneWord) {
    stream::Place place = stream::placeOfStream(user.getStream());
    if (!needsTransfer(buffer, place, isLoneWord))
      return buffer;
    Value &replica = replicas[{user->getBlock(), buffer, place}];
    if (!replica) {
      Emitter builder(user.getLoc(), firstPointAfterWrites(buffer, user));
      replica = transferWord(builder, buffer, place);
    }
    return replica;
  }

  SymbolTable symbols;
  DenseMap<std::tuple<Block *, Value, stream::Place>, Value> replicas;
};

struct TransferScalarsPass : impl::TransferScalarsBase<TransferScalarsPass> {
  void runOnOperation() override {
    Transfers transfers(getOperation());
    getOperation().walk([&](Operation *op) {
      if (auto launch = dyn_cast<stream::LaunchOp>(op))
        transfers.serve(launch);
      else if (auto call = dyn_cast<stream::CallOp>(op))
        transfers.serve(call, call.getExtentsMutable());
      else if (auto callback = dyn_cast<stream::CallbackOp>(op))
        transfers.serve(callback, callback.getExtentsMutable());
    });
  }
};

} // namespace
} // namespace sluice
