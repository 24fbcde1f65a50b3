#include "passes/lowering/ControlFlow.h"

#include "passes/lowering/Channels.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Scalars.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {
namespace {

using Tensors = SmallVector<Tensor>;
using Channels = SmallVector<Channel>;

/// Passes that look at a loop twice take time that doubles with each level.
constexpr unsigned maxNesting = 6;
/// A capacity that has not settled after this many tries keeps growing.
constexpr unsigned maxTries = 5;
/// After this many, a capacity goes straight to any limit that the round puts on its size.
constexpr unsigned tightTries = 2;

class ControlFlowLowering {
public:
  ControlFlowLowering(Operation *op, Lowering &lowering, BlockLowering lowerBlock)
      : op(op), lowering(lowering), builder(lowering.builder), lowerBlock(lowerBlock),
        place(lowering.place), onStream(stream::firstStreamOf(place)) {}

  LogicalResult lower(scf::IfOp branch) {
    Value flag = holdFlag(lowering.scalars.lookup(branch.getCondition())).buffer;
    auto command = stream::IfOp::create(builder, flag, onStream);
    SmallVector<Exit> exits;
    for (auto [source, target] : llvm::zip_equal(branch->getRegions(), command->getRegions())) {
      Lowering::Scope scope(lowering, target.emplaceBlock());
      if (source.empty())
        continue;
      FailureOr<Tensors> yielded = lowerBody(source.front(), {});
      if (failed(yielded))
        return failure();
      exits.push_back({&target.front(), *yielded});
    }
    return defineResults(command, exits);
  }

  LogicalResult lower(scf::ForOp loop) {
    using arith::CmpIPredicate;
    Value first = lowering.scalars.lookup(loop.getLowerBound());
    Value end = lowering.scalars.lookup(loop.getUpperBound());
    Value step = lowering.scalars.lookup(loop.getStep());
    bool isUnsigned = loop.getUnsignedCmp();
    checkStep(step, isUnsigned, lowering);
    Tensors inits{lowering.hold(first)};
    llvm::append_range(inits, tensorsOf(loop.getInitArgs()));
    Value enters = arith::CmpIOp::create(
        builder, isUnsigned ? CmpIPredicate::ult : CmpIPredicate::slt, first, end);

    auto round = [&](const Tensors &current, Value flag) -> FailureOr<Exit> {
      FailureOr<Tensors> next = lowerBody(*loop.getBody(), current);
      if (failed(next))
        return failure();
      Value index = lowering.scalars.lookup(loop.getInductionVar());
      next->insert(next->begin(), lowering.hold(arith::AddIOp::create(builder, index, step)));
      // The next index itself may overflow.
      Value remaining = arith::SubIOp::create(builder, end, index);
      setFlag(flag, arith::CmpIOp::create(builder, CmpIPredicate::ugt, remaining, step));
      return Exit{builder.getInsertionBlock(), *next};
    };
    FailureOr<Loop> lowered = lowerLoop(inits, enters, round);
    if (failed(lowered))
      return failure();
    for (auto [result, channel] :
         llvm::zip_equal(op->getResults(), llvm::drop_begin(lowered->carried)))
      lowering.bind(result, channel.result(lowering));
    return success();
  }

  /// Each round runs the test, and then either the body or the hand-over of the results.
  LogicalResult lower(scf::WhileOp loop) {
    Exit last;
    auto round = [&](const Tensors &current, Value flag) -> FailureOr<Exit> {
      if (failed(enterBlock(*loop.getBeforeBody(), current)))
        return failure();
      scf::ConditionOp test = loop.getConditionOp();
      Tensors passed = tensorsOf(test.getArgs());
      setFlag(flag, lowering.scalars.lookup(test.getCondition()));
      auto branch = stream::IfOp::create(builder, flag, onStream);
      last = {&branch.getElseRegion().emplaceBlock(), passed};
      Lowering::Scope scope(lowering, branch.getThenRegion().emplaceBlock());
      FailureOr<Tensors> next = lowerBody(*loop.getAfterBody(), passed);
      if (failed(next))
        return failure();
      return Exit{builder.getInsertionBlock(), *next};
    };
    // Entered even after a failed check, so that the results get sizes.
    FailureOr<Loop> lowered = lowerLoop(tensorsOf(loop.getInits()), /*enters=*/{}, round);
    return failed(lowered) ? failure() : defineResults(lowered->command, last);
  }

private:
  /// Values that leave through the end of a block.
  struct Exit {
    Block *block = nullptr;
    Tensors tensors;
  };

  struct Loop {
    Operation *command;
    Channels carried;
  };

  using Round = function_ref<FailureOr<Exit>(const Tensors &current, Value flag)>;

  Tensors tensorsOf(ValueRange values) {
    Tensors tensors;
    for (Value value : values)
      tensors.push_back(lowering.asTensor(value));
    return tensors;
  }

  LogicalResult enterBlock(Block &block, const Tensors &arguments) {
    for (auto [argument, tensor] : llvm::zip_equal(block.getArguments(), arguments))
      lowering.bind(argument, tensor);
    LogicalResult lowered = lowerBlock(block);
    lowering.enter(op);
    lowering.place = place;
    return lowered;
  }

  FailureOr<Tensors> lowerBody(Block &block, const Tensors &arguments) {
    if (failed(enterBlock(block, arguments)))
      return failure();
    return tensorsOf(block.getTerminator()->getOperands());
  }

  Tensor holdFlag(Value condition) {
    return lowering.hold(arith::ExtUIOp::create(builder, builder.getI64Type(), condition));
  }

  /// A failed check ends the loop, since what it computes from then on may never do so.
  void setFlag(Value flag, Value condition) {
    Tensor held = holdFlag(condition);
    if (!lowering.hasChecks())
      return lowering.copy(held, flag);
    Value one = lowering.sizes.constant(1);
    stream::ClearOp::create(builder, onStream, flag, one);
    lowering.update({"copy", {held.buffer}, {flag}, {one}});
  }

  FailureOr<bool> widen(MutableArrayRef<Channel::Layout> layouts, const Tensors &tensors,
                        Operation *scope, ValueRange growing = {}) {
    bool changed = false;
    for (auto [layout, tensor] : llvm::zip_equal(layouts, tensors)) {
      FailureOr<bool> widened = Channel::widen(layout, tensor, scope, growing, lowering.sizes);
      if (failed(widened))
        return op->emitOpError("yields a tensor whose size has no bound that is known before it");
      changed |= *widened;
    }
    return changed;
  }

  static Values varyingSizes(ArrayRef<Channel::Layout> layouts, const Tensors &tensors) {
    Values sizes;
    for (auto [layout, tensor] : llvm::zip_equal(layouts, tensors))
      for (auto [axis, size] : llvm::zip_equal(layout, tensor.shape))
        if (axis.varies)
          sizes.push_back(size);
    return sizes;
  }

  Channels createChannels(ArrayRef<Channel::Layout> layouts, const Tensors &tensors) {
    Channels channels;
    for (auto [layout, tensor] : llvm::zip_equal(layouts, tensors))
      channels.emplace_back(elementOf(tensor), layout, lowering);
    return channels;
  }

  void leave(const Exit &exit, const Channels &channels) {
    Lowering::Scope scope(lowering, *exit.block);
    Channel::write(channels, exit.tensors, lowering);
  }

  LogicalResult defineResults(Operation *command, ArrayRef<Exit> exits) {
    auto layouts = llvm::map_to_vector(exits.front().tensors, Channel::layoutOf);
    for (const Exit &exit : exits)
      if (failed(widen(layouts, exit.tensors, command)))
        return failure();
    builder.setInsertionPoint(command);
    Channels channels = createChannels(layouts, exits.front().tensors);
    builder.setInsertionPointToEnd(command->getBlock());
    for (const Exit &exit : exits)
      leave(exit, channels);
    for (auto [result, channel] : llvm::zip_equal(op->getResults(), channels))
      lowering.bind(result, channel.result(lowering));
    return success();
  }

  /// Assumes that shapes stay as they start, and lowers the round again wherever that was wrong.
  FailureOr<Loop> lowerLoop(const Tensors &inits, Value enters, Round round) {
    auto layouts = llvm::map_to_vector(inits, Channel::layoutOf);
    for (unsigned tries = 0; tries < maxTries; ++tries) {
      Value flag = lowering.allocateCount();
      if (enters)
        setFlag(flag, enters);
      else
        lowering.copy(holdFlag(arith::ConstantIntOp::create(builder, 1, 1)), flag);
      Channels carried = createChannels(layouts, inits);
      Channel::write(carried, inits, lowering);
      auto command = stream::WhileOp::create(builder, flag, onStream);

      Lowering::Scope scope(lowering, command.getRegion().emplaceBlock());
      Tensors current;
      for (const Channel &channel : carried)
        current.push_back(channel.snapshot(lowering));
      FailureOr<Exit> exit = round(current, flag);
      if (failed(exit))
        return failure();
      FailureOr<bool> changed =
          widen(layouts, exit->tensors, command,
                tries < tightTries ? Values() : varyingSizes(layouts, current));
      if (failed(changed))
        return failure();
      if (!*changed) {
        leave(*exit, carried);
        return Loop{command, carried};
      }
      lowering.abandoned.push_back(command);
    }
    return op->emitOpError("carries a tensor that may grow in each round, so it has no capacity; "
                           "promise one with graph.assume_bound");
  }

  Operation *op;
  Lowering &lowering;
  Emitter &builder;
  BlockLowering lowerBlock;
  stream::Place place;
  int32_t onStream;
};

LogicalResult admitControlFlow(Operation *op) {
  unsigned depth = 0;
  for (Operation *outer = op; !isa<func::FuncOp>(outer); outer = outer->getParentOp())
    ++depth;
  if (depth > maxNesting)
    return op->emitOpError("is nested more than ") << maxNesting << " deep";
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (!isScalar(type) && !isa<TensorType>(type))
      return op->emitOpError("can only pass on scalars and dense tensors, got ") << type;
  return success();
}

} // namespace

bool isControlFlow(Operation *op) { return isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op); }

LogicalResult lowerControlFlow(Operation *op, Lowering &lowering, BlockLowering lowerBlock) {
  if (failed(admitControlFlow(op)))
    return failure();
  ControlFlowLowering lowerer(op, lowering, lowerBlock);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return lowerer.lower(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return lowerer.lower(loop);
  return lowerer.lower(cast<scf::WhileOp>(op));
}

} // namespace sluice
