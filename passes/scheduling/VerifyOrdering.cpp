#include "passes/Passes.h"

#include <llvm/ADT/BitVector.h>

#include <map>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_VERIFYORDERING
#include "passes/Passes.h.inc"

namespace {

using stream::AccessMode;
using stream::hostStream;

/// A set of accesses, by the order in which the checker met them.
using Accesses = llvm::BitVector;

struct Touch {
  stream::AccessOpInterface op;
  AccessMode mode;

  std::string describe() {
    StringRef kind = mode == AccessMode::Read    ? "read"
                     : mode == AccessMode::Write ? "write"
                                                 : "check";
    return kind.str() + " on " +
           (op.getStream() == hostStream ? "the host"
                                         : "stream " + stream::streamName(op.getStream()));
  }
};

LogicalResult reportRace(Touch earlier, Touch later) {
  bool onHost = later.op.getStream() == hostStream;
  InFlightDiagnostic error = later.op.emitError()
                             << later.describe() << " is not ordered after a " << earlier.describe()
                             << "; it needs a " << (onHost ? "stream.sync" : "stream.wait")
                             << " for an event recorded on that stream after it";
  error.attachNote(earlier.op.getLoc()) << "the conflicting " << earlier.describe() << " is here";
  return error;
}

/// Those that the buffer may lie in, as their guest.
SmallVector<Value> outputsAround(Value buffer) {
  auto guest = stream::viewedBy(buffer).getDefiningOp<stream::GuestOp>();
  return guest ? SmallVector<Value>(guest.getOutputs()) : SmallVector<Value>();
}

/// Keeps, for each stream and the host, the set of accesses that happen before its next op on every
/// path. A kernel that starts early through programmatic dependent launch is no exception: it
/// touches no memory until the kernel ahead of it has ended.
class Checker {
public:
  LogicalResult check(Block &block) {
    for (Operation &op : block)
      if (failed(check(op)))
        return failure();
    return success();
  }

private:
  using Path = function_ref<LogicalResult()>;
  /// A stream with no entry has seen only what the host has.
  using Past = std::map<int32_t, Accesses>;
  /// The entry for the accesses that a write to their memory has followed. Whatever conflicts with
  /// one of them must follow that write anyway, which may be on another stream on each path.
  static constexpr int32_t overwritten = hostStream - 1;

  LogicalResult check(Region &region) { return region.empty() ? success() : check(region.front()); }

  LogicalResult check(Operation &op) {
    if (auto record = dyn_cast<stream::RecordOp>(op)) {
      events[record] = pastOf(record.getStream());
    } else if (auto wait = dyn_cast<stream::WaitOp>(op)) {
      pastOf(wait.getStream()) |= events.at(wait.getEvent());
    } else if (auto sync = dyn_cast<stream::SyncOp>(op)) {
      for (Value event : sync.getEvents())
        pastOf(hostStream) |= events.at(event);
    } else if (auto accessor = dyn_cast<stream::AccessOpInterface>(op)) {
      return checkAccesses(accessor);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      return fork([&] { return check(branch.getThenRegion()); },
                  [&] { return check(branch.getElseRegion()); });
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      return repeat([&] { return check(loop.getRegion()); }, unrolledRounds);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      auto round = [&] {
        return failure(failed(check(loop.getAfter())) || failed(check(loop.getBefore())));
      };
      return failed(check(loop.getBefore())) ? failure() : repeat(round, unrolledRounds);
    }
    return success();
  }

  /// The host enqueues each op, so its past is every stream's too.
  Accesses &pastOf(int32_t stream) {
    Accesses &host = past[hostStream];
    return past[stream] |= host;
  }

  /// Events stay within their round, so a third round is ordered wherever the second is.
  static constexpr unsigned unrolledRounds = 2;

  LogicalResult repeat(Path round, unsigned rounds) {
    if (rounds == 0)
      return success();
    return fork([&] { return failed(round()) ? failure() : repeat(round, rounds - 1); },
                [] { return success(); });
  }

  /// An access on the path that was not taken races with nothing, so it counts as past there.
  LogicalResult fork(Path first, Path second) {
    auto assumePast = [&](Past &path, size_t begin) {
      Accesses &host = path[hostStream];
      host.resize(touches.size());
      host.set(begin, touches.size());
    };
    Past other = past;
    size_t firstBegin = touches.size();
    if (failed(first()))
      return failure();
    std::swap(past, other);
    assumePast(past, firstBegin);
    size_t secondBegin = touches.size();
    if (failed(second()))
      return failure();
    assumePast(other, secondBegin);

    for (int32_t stream : llvm::make_first_range(other))
      past[stream];
    Past both;
    for (int32_t stream : llvm::to_vector(llvm::make_first_range(past))) {
      Accesses onFirst = other[stream];
      onFirst |= other[hostStream];
      both[stream] = (onFirst &= pastOf(stream));
    }
    past = std::move(both);
    return success();
  }

  LogicalResult checkAccesses(stream::AccessOpInterface op) {
    Accesses &before = pastOf(op.getStream());
    SmallVector<stream::Access> accesses = op.getAccesses();
    if (failed(checkGuests(op, accesses, before)))
      return failure();
    for (const stream::Access &access : accesses) {
      Touch touch{op, access.mode};
      for (auto &[mode, earlier] : touched[stream::memoryOf(access.buffer)]) {
        bool commute = mode == access.mode && mode != AccessMode::Write;
        if (commute || !earlier.test(before))
          continue;
        Accesses unordered = earlier;
        if (unordered.reset(before).reset(pastOf(overwritten)).any())
          return reportRace(touches[unordered.find_last()], touch);
      }
    }
    for (const stream::Access &access : accesses)
      if (access.mode == AccessMode::Write)
        for (const auto &[mode, earlier] : touched[stream::memoryOf(access.buffer)])
          past[overwritten] |= earlier;
    for (const stream::Access &access : accesses) {
      touches.push_back({op, access.mode});
      auto addTo = [&](Accesses &set) {
        set.resize(touches.size());
        set.set(touches.size() - 1);
      };
      addTo(before);
      addTo(touched[stream::memoryOf(access.buffer)][access.mode]);
      for (Value output : outputsAround(access.buffer))
        addTo(ofGuests[output]);
    }
    return success();
  }

  /// An output's guests must be done with for good before its own first access starts.
  LogicalResult checkGuests(stream::AccessOpInterface op, ArrayRef<stream::Access> accesses,
                            const Accesses &before) {
    for (const stream::Access &access : accesses) {
      Value memory = stream::memoryOf(access.buffer);
      if (!memory.getDefiningOp<stream::OutputOp>())
        continue;
      firstUses.try_emplace(memory, op);
      if (Accesses unordered = ofGuests.lookup(memory); unordered.reset(before).any())
        return reportRace(touches[unordered.find_last()], {op, access.mode});
    }
    for (const stream::Access &access : accesses)
      for (Value output : outputsAround(access.buffer))
        if (Operation *first = firstUses.lookup(output))
          return op.emitError("uses a guest of a result that is in use itself by now")
                     .attachNote(first->getLoc())
                 << "the result's first use is here";
    return success();
  }

  Past past;
  DenseMap<Value, Accesses> events;
  std::vector<Touch> touches;
  DenseMap<Value, std::map<AccessMode, Accesses>> touched;
  /// By output.
  DenseMap<Value, Accesses> ofGuests;
  DenseMap<Value, Operation *> firstUses;
};

/// An op's accesses are taken from its lists of reads and writes, so those must be true.
LogicalResult verifyLists(Operation *op, SymbolTableCollection &symbols) {
  if (auto launch = dyn_cast<stream::LaunchOp>(op)) {
    auto kernel = symbols.lookupNearestSymbolFrom<func::FuncOp>(op, launch.getKernelAttr());
    if (!kernel || kernel.isExternal())
      return success();
    for (Value parameter : kernel.getArguments().take_front(launch.getReads().size()))
      if (!llvm::all_of(parameter.getUsers(), llvm::IsaPred<stream::LoadOp>))
        return op->emitOpError("lists a buffer as read that its kernel does not just load from");
  }
  auto isExtent = [](Value size) { return size.getDefiningOp<stream::ExtentOp>(); };
  // An extent that another one bounds loads neither.
  if (!isa<stream::CallOp, stream::CallbackOp, stream::ExtentOp, func::ReturnOp>(op) &&
      llvm::any_of(op->getOperands(), isExtent))
    return op->emitOpError("cannot load a stream.extent; only a call or a result takes one");
  return success();
}

/// Refuses what the checker would pass over, or see as two memories.
LogicalResult verifyForm(Operation *op) {
  Operation *parent = op->getParentOp();
  if (isa<stream::LoadOp, stream::StoreOp, stream::CheckOp>(op))
    return op->emitOpError("cannot be proved ordered outside a kernel");
  bool isStructured = isa<scf::IfOp, scf::ForOp, scf::WhileOp, stream::IfOp, stream::WhileOp>(op);
  if (op->getNumRegions() > 0 ? !isStructured : isa<CallOpInterface>(op))
    return op->emitOpError("cannot be proved ordered");
  if (op->getName().getDialectNamespace() != "stream" && !isa<func::ReturnOp>(op) &&
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<stream::BufferType, stream::EventType>))
    return op->emitOpError("may not pass on a buffer or an event");

  auto command = dyn_cast<stream::CommandOpInterface>(parent);
  auto accessor = dyn_cast<stream::AccessOpInterface>(op);
  bool needsHost =
      isa<stream::RecordOp, stream::WaitOp, stream::SyncOp, scf::IfOp, scf::ForOp, scf::WhileOp>(
          op);
  if (command && (needsHost || (accessor && accessor.getStream() != command.getStream())))
    return op->emitOpError("must be a command on the stream of the ")
           << parent->getName() << " around it";
  return success();
}

struct VerifyOrderingPass : impl::VerifyOrderingBase<VerifyOrderingPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    func::FuncOp plan = getOperation();
    if (plan.isPrivate())
      return;
    if (!plan.getBody().hasOneBlock()) {
      plan.emitOpError("must have one block to be proved ordered");
      return signalPassFailure();
    }
    SymbolTableCollection symbols;
    unsigned errorRecords = 0;
    WalkResult form = plan.front().walk([&](Operation *op) -> WalkResult {
      if (isa<stream::ErrorsOp>(op) && ++errorRecords > 1)
        return op->emitOpError("is the second, but a plan has only one error record");
      return failure(failed(verifyForm(op)) || failed(verifyLists(op, symbols)));
    });
    if (form.wasInterrupted() || failed(Checker().check(plan.front())))
      signalPassFailure();
  }
};

} // namespace
} // namespace sluice
