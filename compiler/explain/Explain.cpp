#include "compiler/explain/Explain.h"

#include "compiler/Pipeline.h"
#include "compiler/explain/SizePrinter.h"
#include "passes/Passes.h"
#include "passes/analysis/Footprint.h"
#include "passes/analysis/HostStops.h"
#include "passes/analysis/Sizes.h"

#include <llvm/ADT/TypeSwitch.h>

#include <set>

using namespace mlir;

namespace sluice::explain {
namespace {

std::string directionOf(stream::CopyOp copy) {
  stream::Place from = stream::placeOf(copy.getSource()), to = stream::placeOf(copy.getTarget());
  if (from == to)
    return "";
  if (from == stream::Place::Host || to == stream::Place::Host)
    return to == stream::Place::Host ? "to host" : "from host";
  return "to device " + std::to_string(llvm::to_underlying(to));
}

/// Fills in the steps, and what is counted along them.
class StepCollector {
public:
  StepCollector(func::FuncOp plan, Explanation &explanation) : explanation(explanation) {
    explanation.steps = collect(plan.getBody());
    streams.erase(stream::hostStream);
    explanation.streams.assign(streams.begin(), streams.end());
  }

private:
  std::vector<Step> collect(Region &region) {
    std::vector<Step> steps;
    for (Operation &op : region.getOps())
      if (std::optional<Step> step = describe(&op)) {
        streams.insert(step->stream);
        explanation.kernels += step->kind == StepKind::Kernel;
        explanation.waits += step->kind == StepKind::Wait;
        steps.push_back(std::move(*step));
      }
    return steps;
  }

  std::optional<Step> describe(Operation *op) {
    using enum StepKind;
    auto access = dyn_cast<stream::AccessOpInterface>(op);
    int32_t lane = access ? access.getStream() : stream::hostStream;
    Position at = positionOf(op->getLoc());
    auto nested = [&](StepKind kind, std::initializer_list<const char *> names) {
      Step step{kind, lane, at};
      for (auto [name, region] : llvm::zip_equal(names, op->getRegions()))
        step.parts.push_back({name, collect(region)});
      return step;
    };
    return TypeSwitch<Operation *, std::optional<Step>>(op)
        .Case<stream::LaunchOp, stream::CallOp>(
            [&](auto kernel) { return Step{Kernel, lane, at, kernel.getKernel().str()}; })
        .Case([&](stream::CallbackOp call) {
          return Step{Kernel, lane, at, "callback " + call.getCallee().str()};
        })
        .Case([&](stream::CopyOp copy) { return Step{Copy, lane, at, directionOf(copy)}; })
        .Case([&](stream::ClearOp) { return Step{Clear, lane, at}; })
        .Case([&](stream::ReadOp) { return Step{Read, lane, at}; })
        .Case([&](stream::RecordOp record) {
          return Step{Record, record.getStream(), at, "", number(op->getResults())};
        })
        .Case([&](stream::WaitOp wait) {
          return Step{Wait, wait.getStream(), at, "", number(op->getOperands())};
        })
        .Case([&](stream::SyncOp sync) {
          std::vector<Reason> reasons;
          for (auto [location, stop] : explainSync(sync))
            reasons.push_back({positionOf(location), stop.cause.str(), stop.remedy.str()});
          explanation.syncs.push_back(
              {reasons.front(), {reasons.begin() + 1, reasons.end()}, isInLoop(op)});
          return Step{Sync, lane, at, "", number(op->getOperands())};
        })
        .Case<scf::IfOp, stream::IfOp>([&](auto) { return nested(Branch, {"then", "else"}); })
        .Case([&](scf::WhileOp) { return nested(Loop, {"test", "body"}); })
        .Case([&](stream::WhileOp) { return nested(Loop, {"body"}); })
        .Default([](Operation *) { return std::nullopt; });
  }

  std::vector<unsigned> number(ValueRange values) {
    std::vector<unsigned> numbers;
    for (Value event : values)
      numbers.push_back(events.try_emplace(event, events.size()).first->second);
    llvm::sort(numbers);
    return numbers;
  }

  Explanation &explanation;
  std::set<int32_t> streams;
  DenseMap<Value, unsigned> events;
};

void collectMemory(func::FuncOp plan, Explanation &explanation) {
  if (Footprint footprint(plan); !footprint.isPartial)
    explanation.peakBytes = footprint.mostBytes;
  Sizes sizes(plan.front());
  // A guest that finds no room in a result makes its slot grow.
  DenseMap<Value, Value> mostElements;
  plan.walk([&](Operation *op) {
    if (isa<stream::SlotOp, stream::OutputOp>(op))
      mostElements[op->getResult(0)] = op->getOperand(0);
  });
  for (auto guest : plan.getOps<stream::GuestOp>()) {
    Value &most = mostElements[guest.getSlot()];
    most = sizes.max(most, guest.getSize());
  }
  SizePrinter printer(plan);
  plan.walk([&](Operation *op) {
    if (!isa<stream::SlotOp, stream::OutputOp>(op))
      return;
    stream::BufferType type = stream::typeOf(op->getResult(0));
    if (!type.getHost())
      explanation.buffers.push_back(
          {positionOf(op->getLoc()), isa<stream::OutputOp>(op),
           llvm::to_underlying(type.getPlace()),
           printer.print(mostElements.at(op->getResult(0)), type.getElementBytes())});
  });
}

/// Scheduling folds extents into kernels and copies others, so they are taken from `lowered`,
/// where each appears once.
std::vector<DynamicSize> collectSizes(func::FuncOp lowered, func::FuncOp scheduled) {
  DenseSet<Location> readBack;
  scheduled.walk([&](stream::ReadOp read) {
    bool isCondition = llvm::any_of(read->getUsers(), llvm::IsaPred<arith::CmpIOp>);
    if (!isCondition)
      readBack.insert(read.getLoc());
  });
  SmallVector<stream::ExtentOp> extents;
  lowered.walk([&](stream::ExtentOp extent) { extents.push_back(extent); });

  Sizes sizes(lowered.front());
  SizePrinter printer(lowered);
  std::vector<DynamicSize> found;
  // A size that a loop carries has one extent in the loop, and one after it.
  DenseSet<std::pair<Location, Value>> seen;
  for (stream::ExtentOp extent : extents) {
    Value capacity = extent.getCapacity() ? sizes.capacity(extent) : Value();
    bool isReadBack = readBack.contains(extent.getLoc());
    if ((capacity || isReadBack) && seen.insert({extent.getLoc(), capacity}).second)
      found.push_back({positionOf(extent.getLoc()),
                       capacity ? std::optional(printer.print(capacity)) : std::nullopt,
                       isReadBack});
  }
  return found;
}

} // namespace

std::optional<Explanation> explainPlan(ModuleOp graph, ModuleOp scheduled) {
  OwningOpRef<ModuleOp> lowered = graph.clone();
  PassManager passes(graph.getContext());
  passes.addPass(createLowerToStream());
  if (failed(passes.run(*lowered)))
    return std::nullopt;

  func::FuncOp plan = planOf(scheduled);
  Explanation explanation;
  explanation.name = toValidUtf8(plan.getName());
  explanation.sizes = collectSizes(planOf(*lowered), plan);
  StepCollector steps(plan, explanation);
  collectMemory(plan, explanation);
  return explanation;
}

} // namespace sluice::explain
