#include "passes/Passes.h"
#include "passes/kernels/Nests.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_ABSORBERRANDS
#include "passes/Passes.h.inc"

namespace {

using stream::Access;
using stream::AccessMode;
using stream::AccessOpInterface;
using stream::CommandOpInterface;
using stream::LaunchOp;

constexpr int64_t maxElements = 32;
/// A kernel with this many parameters takes no more errands.
constexpr unsigned maxParameters = 128;
/// How many ops away a kernel is sought, which keeps the pass linear.
constexpr unsigned searchWindow = 64;

bool conflict(ArrayRef<Access> first, ArrayRef<Access> second) {
  return llvm::any_of(first, [&](const Access &one) {
    return llvm::any_of(second, [&](const Access &other) {
      return stream::memoryOf(one.buffer) == stream::memoryOf(other.buffer) &&
             (one.mode != other.mode || one.mode == AccessMode::Write);
    });
  });
}

bool concernsOtherStreams(CommandOpInterface command) {
  SmallVector<Access> accesses = command.getAccesses();
  return llvm::any_of(accesses, [&](const Access &access) {
    return llvm::any_of(access.buffer.getUsers(), [&](Operation *user) {
      auto other = dyn_cast<AccessOpInterface>(user);
      return other && other.getStream() != command.getStream() &&
             conflict(access, other.getAccesses());
    });
  });
}

/// The runtime knows the record's copy, and adds each failure that it carries to the context's log.
/// And a launch may only report to the record, so it could not clear it.
bool isErrorRecord(Value buffer) { return buffer.getDefiningOp<stream::ErrorsOp>(); }

bool isShort(Value buffer, Value size) {
  return !isErrorRecord(buffer) && stream::typeOf(buffer).getElement().isSignlessIntOrFloat() &&
         getConstantIntValue(size).value_or(INT64_MAX) <= maxElements;
}

/// Whether a grid for `size` items is about large enough for `rows`. Fixed sizes have been
/// multiplied out, so they are compared, and others must show `rows` as a factor.
bool isAboutAsLarge(Value size, Value rows) {
  std::optional<int64_t> fixedSize = getConstantIntValue(size),
                         fixedRows = getConstantIntValue(rows);
  if (fixedSize && fixedRows)
    return *fixedRows / 2 <= *fixedSize;
  auto product = size.getDefiningOp<arith::MulIOp>();
  return size == rows || (product && (isAboutAsLarge(product.getLhs(), rows) ||
                                      isAboutAsLarge(product.getRhs(), rows)));
}

enum class Errand {
  None,
  /// One thread does it, in order with the others of its kind.
  Brief,
  /// A nest that only checks. All threads share it, in no order with anything else.
  Checks,
};

/// Moves what defines the value ahead of `user`.
void hoist(Value value, Operation *user) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != user->getBlock() || op->isBeforeInBlock(user))
    return;
  for (Value operand : op->getOperands())
    hoist(operand, user);
  op->moveBefore(user);
}

/// Adds an errand's operands to a launch and to its kernel, and its work to the kernel.
class Absorption {
public:
  Absorption(LaunchOp carrier, func::FuncOp kernel, Location errand)
      : carrier(carrier), kernel(kernel), builder(errand, &*std::prev(kernel.front().end(), 2)) {}

  void add(stream::CopyOp copy) {
    enterBriefNest();
    Value source = read(copy.getSource()), target = write(copy.getTarget());
    Values positions = positionsBelow(copy.getSize()), elements;
    for (Value position : positions)
      elements.push_back(stream::LoadOp::create(builder, source, position));
    for (auto [element, position] : llvm::zip_equal(elements, positions))
      stream::StoreOp::create(builder, element, target, position);
  }

  void add(stream::ClearOp clear) {
    enterBriefNest();
    Value target = write(clear.getTarget());
    Value zero = arith::ConstantOp::create(
        builder, builder.getZeroAttr(stream::typeOf(target).getElement()));
    for (Value position : positionsBelow(clear.getSize()))
      stream::StoreOp::create(builder, zero, target, position);
  }

  void add(LaunchOp launch, func::FuncOp body, Errand errand) {
    if (errand == Errand::Brief)
      enterBriefNest();
    Values parameters;
    for (Value buffer : launch.getReads())
      parameters.push_back(read(buffer));
    for (Value buffer : launch.getWrites())
      parameters.push_back(write(buffer));
    for (Value size : launch.getSizes())
      parameters.push_back(pass(size, carrier.getSizesMutable()));
    IRMapping mapping;
    mapping.map(body.getArguments(), parameters);
    for (Operation &op : body.front().without_terminator()) {
      if (auto nest = dyn_cast<stream::ForEachOp>(op); nest && errand == Errand::Brief)
        for (Operation &inner : *nest.getBody())
          builder.clone(inner, mapping);
      else
        builder.clone(op, mapping);
    }
  }

private:
  void enterBriefNest() {
    builder.setInsertionPointToEnd(stream::ForEachOp::create(builder, ValueRange()).getBody());
  }

  Values positionsBelow(Value size) {
    return llvm::map_to_vector(llvm::seq(*getConstantIntValue(size)),
                               [&](int64_t position) { return indexConstant(builder, position); });
  }

  /// No two parameters of a kernel may share memory that it writes.
  Value read(Value buffer) {
    return llvm::is_contained(carrier.getWrites(), buffer)
               ? write(buffer)
               : pass(buffer, carrier.getReadsMutable());
  }
  Value write(Value buffer) { return pass(buffer, carrier.getWritesMutable()); }

  /// The parameter that stands for the value in this group of operands.
  Value pass(Value value, MutableOperandRange group) {
    for (OpOperand &operand : group)
      if (operand.get() == value)
        return kernel.getArgument(operand.getOperandNumber());
    hoist(value, carrier);
    group.append(value);
    Value parameter = kernel.front().insertArgument(group[group.size() - 1].getOperandNumber(),
                                                    value.getType(), builder.getLoc());
    kernel.setType(builder.getFunctionType(kernel.front().getArgumentTypes(), {}));
    return parameter;
  }

  LaunchOp carrier;
  func::FuncOp kernel;
  Emitter builder;
};

class Absorber {
public:
  explicit Absorber(ModuleOp module) : symbols(module) {
    module.walk([&](LaunchOp launch) { unordered[launch] = launch.getAccesses(); });
  }

  void tryAbsorbing(CommandOpInterface command) {
    Errand errand = classify(command);
    if (errand == Errand::None || command.getStream() == stream::hostStream ||
        concernsOtherStreams(command))
      return;
    LaunchOp carrier =
        findCarrier(command, errand, [](Operation *op) { return op->getPrevNode(); });
    if (!carrier)
      carrier = findCarrier(command, errand, [](Operation *op) { return op->getNextNode(); });
    if (!carrier)
      return;
    if (errand == Errand::Checks)
      llvm::append_range(unordered[carrier], command.getAccesses());
    Absorption absorption(carrier, kernelOf(carrier), command.getLoc());
    if (auto launch = dyn_cast<LaunchOp>(*command)) {
      absorption.add(launch, kernelOf(launch), errand);
      symbols.erase(kernelOf(launch));
    } else if (auto copy = dyn_cast<stream::CopyOp>(*command)) {
      absorption.add(copy);
    } else {
      absorption.add(cast<stream::ClearOp>(*command));
    }
    command.erase();
  }

private:
  func::FuncOp kernelOf(LaunchOp launch) {
    return symbols.lookup<func::FuncOp>(launch.getKernel());
  }

  Errand classify(Operation *command) {
    auto briefIf = [](bool holds) { return holds ? Errand::Brief : Errand::None; };
    if (auto copy = dyn_cast<stream::CopyOp>(command))
      return briefIf(isShort(copy.getSource(), copy.getSize()));
    if (auto clear = dyn_cast<stream::ClearOp>(command))
      return briefIf(isShort(clear.getTarget(), clear.getSize()));
    auto launch = dyn_cast<LaunchOp>(command);
    auto stop = [](LoopLikeOpInterface) { return WalkResult::interrupt(); };
    if (!launch || launch->getNumOperands() >= maxParameters ||
        kernelOf(launch).walk(stop).wasInterrupted())
      return Errand::None;
    auto nests = kernelOf(launch).getOps<stream::ForEachOp>();
    if (llvm::all_of(nests, [](stream::ForEachOp nest) { return nest.getRank() == 0; }))
      return Errand::Brief;
    bool onlyChecks =
        llvm::hasSingleElement(nests) && llvm::all_of(launch.getWrites(), isErrorRecord);
    return onlyChecks ? Errand::Checks : Errand::None;
  }

  /// Loads are pure, so a kernel must not change a buffer that it has loaded.
  bool changesLoadedBuffer(LaunchOp launch, ArrayRef<Access> accesses) {
    func::FuncOp kernel = kernelOf(launch);
    return llvm::any_of(accesses, [&](const Access &access) {
      return llvm::any_of(llvm::zip(launch->getOperands(), kernel.getArguments()), [&](auto pair) {
        auto [buffer, parameter] = pair;
        return buffer == access.buffer && access.mode == AccessMode::Write &&
               llvm::any_of(parameter.getUsers(), llvm::IsaPred<stream::LoadOp>);
      });
    });
  }

  bool canCarry(LaunchOp launch, CommandOpInterface command, Errand errand) {
    if (launch.getStream() != command.getStream() || launch->getNumOperands() >= maxParameters)
      return false;
    SmallVector<Access> accesses = command.getAccesses();
    // The grid is chosen for the kernel's own nest, so that must be as large.
    if (errand == Errand::Checks)
      return isAboutAsLarge(launch.getRows(), cast<LaunchOp>(*command).getRows()) &&
             !conflict(launch.getAccesses(), accesses);
    return !conflict(unordered.at(launch), accesses) && !changesLoadedBuffer(launch, accesses);
  }

  /// The nearest launch in one direction, short of a conflict and of anything that the host does.
  LaunchOp findCarrier(CommandOpInterface command, Errand errand,
                       function_ref<Operation *(Operation *)> step) {
    SmallVector<Access> accesses = command.getAccesses();
    Operation *op = step(command);
    for (unsigned seen = 0; op && seen < searchWindow; ++seen, op = step(op)) {
      if (auto launch = dyn_cast<LaunchOp>(op); launch && canCarry(launch, command, errand))
        return launch;
      auto other = dyn_cast<AccessOpInterface>(op);
      if (other ? other.getStream() == stream::hostStream || conflict(other.getAccesses(), accesses)
                : op->getNumRegions() > 0)
        break;
    }
    return {};
  }

  SymbolTable symbols;
  /// The accesses of each launch, but for those of its brief errands.
  DenseMap<Operation *, SmallVector<Access>> unordered;
};

struct AbsorbErrandsPass : impl::AbsorbErrandsBase<AbsorbErrandsPass> {
  void runOnOperation() override {
    // In program order, which is then the order of each kernel's errands.
    SmallVector<CommandOpInterface> commands;
    getOperation().walk([&](CommandOpInterface command) { commands.push_back(command); });
    Absorber absorber(getOperation());
    for (CommandOpInterface command : commands)
      absorber.tryAbsorbing(command);
  }
};

} // namespace
} // namespace sluice
