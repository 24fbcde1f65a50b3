#include "compiler/writer/PlanWriter.h"

#include "compiler/writer/Locations.h"
#include "compiler/writer/Tables.h"
#include "dialects/graph/Graph.h"
#include "passes/analysis/Sizes.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace sluice {
namespace {

format::ValueTypeT describe(const stream::Parameter &parameter) {
  RankedTensorType dense = graph::denseTypeOf(parameter.type);
  format::ValueTypeT type;
  type.name = parameter.name.str();
  if (isa<graph::CsrType>(parameter.type))
    type.storage = format::Storage::Csr;
  else if (isa<graph::RowSparseType>(parameter.type))
    type.storage = format::Storage::RowSparse;
  type.element = elementTypeOf(dense.getElementType());
  for (int64_t size : dense.getShape())
    type.shape.push_back(ShapedType::isDynamic(size) ? -1 : size);
  type.place = parameter.onHost ? format::Place::Host : format::Place::Device;
  type.state = isa<graph::StateType>(parameter.type);
  return type;
}

unsigned partCount(const format::ValueTypeT &type) {
  if (type.storage == format::Storage::Dense)
    return 1;
  return type.storage == format::Storage::RowSparse ? 2 : 3;
}

/// A sparse value has its stored count after its axes.
unsigned extentCount(const format::ValueTypeT &type) {
  return type.shape.size() + (type.storage == format::Storage::Dense ? 0 : 1);
}

/// The output on a device that a result's count is copied from, if there is one.
Value deviceCountOf(Value size) {
  auto extent = size.getDefiningOp<stream::ExtentOp>();
  auto source = extent ? extent.getCapacity().getDefiningOp<stream::ExtentOp>() : nullptr;
  return source ? source.getCount() : Value();
}

class PlanWriter {
public:
  PlanWriter(func::FuncOp plan, ArrayRef<func::FuncOp> kernels) : plan(plan), sizes(plan.front()) {
    program.name = plan.getName();
    for (func::FuncOp kernel : kernels)
      kernelNumbers[kernel.getName()] = append(program.kernels, format::KernelT());
  }

  std::pair<format::ProgramT, Constants> write() {
    writeArguments();
    writeChecks();
    writeBlock(plan.front());
    endStage();
    program.event_count = events.size();
    program.stream_count = std::max<size_t>(streams.size(), 1);
    return {std::move(program), std::move(tables.constants)};
  }

private:
  void writeArguments() {
    auto *next = plan.getArguments().begin();
    for (const stream::Parameter &parameter :
         stream::getParameters(plan, stream::argumentsAttribute)) {
      uint32_t argument = append(program.arguments, describe(parameter));
      format::ValueTypeT &type = *program.arguments.back();
      if (type.storage == format::Storage::Csr)
        type.index_element = elementTypeOf(stream::typeOf(next[1]).getElement());
      for (unsigned part = 0; part < partCount(type); ++part)
        tables.addArgumentBuffer(*next++, argument, part);
      for (unsigned axis = 0; axis < extentCount(type); ++axis)
        if (axis == type.shape.size() || type.shape[axis] == -1)
          tables.addArgumentSize(*next++, argument, axis);
    }
  }

  /// Kernels know their checks by number, so those come first. Requirements all go in the first
  /// stage, so that a call with wrong sizes changes nothing.
  void writeChecks() {
    for (auto errors : plan.getOps<stream::ErrorsOp>())
      for (auto [message, place] : llvm::zip_equal(errors.getMessages(), errors.getPlaces()))
        tables.addCheck(cast<StringAttr>(message), cast<LocationAttr>(place));
    for (auto require : plan.getOps<stream::RequireOp>()) {
      uint32_t value = tables.size(require.getValue());
      uint32_t limit = tables.size(require.getLimit());
      stage.requirements.emplace_back(value, limit,
                                      tables.addCheck(require.getMessage(), require.getLoc()),
                                      !require.getAtLeast());
    }
  }

  void writeBlock(Block &block) {
    for (Operation &op : block)
      TypeSwitch<Operation *>(&op)
          .Case<stream::SyncOp, stream::ReadOp, scf::IfOp, scf::WhileOp>(
              [&](auto hostOp) { writeHostOp(hostOp); })
          .Case([&](func::ReturnOp results) { writeResults(results.getOperands()); })
          .Default([&](Operation *other) { writeOp(other); });
  }

  /// Sizes and buffers get their entries where they are defined, which dominates every use.
  void writeOp(Operation *op) {
    if (isa<stream::SlotOp, stream::OutputOp, stream::GuestOp, stream::ConstantOp,
            stream::ErrorsOp>(op))
      tables.buffer(op->getResult(0));
    else if (op->getNumResults() == 1 && !op->use_empty() && sizes.isOnHost(op->getResult(0)))
      tables.size(op->getResult(0));

    auto command = dyn_cast<stream::AccessOpInterface>(op);
    bool onHost = command && command.getStream() == stream::hostStream;
    if (onHost && !stage.steps.empty())
      endStage();
    if (std::optional<format::StepT> step = describeStep(op))
      append(onHost ? stage.host_steps : stage.steps, std::move(*step));
  }

  void writeHostOp(stream::SyncOp sync) {
    for (Value event : sync.getEvents())
      stage.syncs.push_back(events.at(event));
    endStage();
  }

  /// A stage computes its sizes before anything else.
  void writeHostOp(stream::ReadOp read) {
    if (!stage.host_steps.empty() || !stage.steps.empty())
      endStage();
    tables.size(read);
  }

  void writeHostOp(scf::IfOp branch) {
    format::StageT &test = endStageWithTest(branch.getCondition());
    writeBlock(*branch.thenBlock());
    format::StageT &skip = endStage();
    test.jump = program.stages.size();
    writeBlock(*branch.elseBlock());
    endStage();
    skip.jump = program.stages.size();
  }

  void writeHostOp(scf::WhileOp loop) {
    endStage();
    size_t head = program.stages.size();
    writeBlock(*loop.getBeforeBody());
    format::StageT &test = endStageWithTest(loop.getConditionOp().getCondition());
    writeBlock(*loop.getAfterBody());
    endStage().jump = head;
    test.jump = program.stages.size();
  }

  /// A condition says whether a word that the host has read is not 0.
  format::StageT &endStageWithTest(Value condition) {
    stage.jump_unless = tables.size(condition.getDefiningOp<arith::CmpIOp>().getLhs());
    return endStage();
  }

  std::optional<format::StepT> describeStep(Operation *op) {
    return TypeSwitch<Operation *, std::optional<format::StepT>>(op)
        .Case<stream::LaunchOp, stream::CallOp, stream::CallbackOp, stream::CopyOp, stream::ClearOp,
              stream::IfOp, stream::WhileOp, stream::RecordOp, stream::WaitOp>([&](auto command) {
          format::StepT step;
          step.name = sourceOpsOf(op->getLoc());
          step.location = spell(op->getLoc());
          if (command.getStream() != stream::hostStream)
            step.stream = streams.try_emplace(command.getStream(), streams.size()).first->second;
          step.command.Set(describeCommand(command));
          return step;
        })
        .Default([](Operation *) { return std::nullopt; });
  }

  std::vector<std::unique_ptr<format::StepT>> describeSteps(Region &region) {
    std::vector<std::unique_ptr<format::StepT>> steps;
    for (Operation &op : region.front())
      if (std::optional<format::StepT> step = describeStep(&op))
        append(steps, std::move(*step));
    return steps;
  }

  format::IfT describeCommand(stream::IfOp op) {
    format::IfT branch;
    branch.flag = tables.buffer(op.getFlag());
    branch.then_steps = describeSteps(op.getThenRegion());
    branch.else_steps = describeSteps(op.getElseRegion());
    return branch;
  }

  format::WhileT describeCommand(stream::WhileOp op) {
    format::WhileT loop;
    loop.flag = tables.buffer(op.getFlag());
    loop.steps = describeSteps(op.getRegion());
    return loop;
  }

  format::LaunchT describeCommand(stream::LaunchOp op) {
    format::LaunchT launch;
    launch.kernel = kernelNumbers.at(op.getKernel());
    for (Value buffer : llvm::concat<Value>(op.getReads(), op.getWrites()))
      launch.buffers.push_back(tables.buffer(buffer));
    for (Value size : op.getSizes())
      launch.sizes.push_back(tables.size(size));
    launch.rows = tables.size(op.getRows());
    launch.row_length = tables.size(op.getRowLength());
    return launch;
  }

  std::vector<format::Operand> operandsOf(ValueRange buffers) {
    std::vector<format::Operand> operands;
    for (Value buffer : buffers)
      operands.emplace_back(tables.buffer(buffer),
                            elementTypeOf(stream::typeOf(buffer).getElement()));
    return operands;
  }

  format::CallT describeCommand(stream::CallOp op) {
    format::CallT call;
    call.kernel = op.getKernel();
    call.reads = operandsOf(op.getReads());
    call.writes = operandsOf(op.getWrites());
    for (Value extent : op.getExtents())
      call.extents.push_back(tables.extent(extent));
    call.scratch = tables.optionalBuffer(op.getScratch());
    call.errors = tables.optionalBuffer(op.getErrors());
    call.first_check = op.getFirstCheck().value_or(0);
    return call;
  }

  format::CallbackT describeCommand(stream::CallbackOp op) {
    format::CallbackT callback;
    callback.callee = llvm::find(program.callbacks, op.getCallee()) - program.callbacks.begin();
    if (callback.callee == program.callbacks.size())
      program.callbacks.push_back(op.getCallee().str());
    callback.reads = operandsOf(op.getReads());
    callback.writes = operandsOf(op.getWrites());
    for (Value extent : op.getExtents())
      callback.extents.push_back(tables.extent(extent));
    llvm::append_range(callback.ranks, op.getRanks());
    callback.errors = tables.buffer(op.getErrors());
    return callback;
  }

  format::CopyT describeCommand(stream::CopyOp op) {
    format::CopyT copy;
    copy.source = tables.buffer(op.getSource());
    copy.target = tables.buffer(op.getTarget());
    copy.bytes = tables.bytes(op.getSource(), op.getSize());
    return copy;
  }

  format::ClearT describeCommand(stream::ClearOp op) {
    format::ClearT clear;
    clear.target = tables.buffer(op.getTarget());
    clear.bytes = tables.bytes(op.getTarget(), op.getSize());
    return clear;
  }

  format::RecordT describeCommand(stream::RecordOp op) {
    format::RecordT record;
    record.event = events.size();
    events[op] = record.event;
    return record;
  }

  format::WaitT describeCommand(stream::WaitOp op) {
    format::WaitT wait;
    wait.event = events.at(op.getEvent());
    return wait;
  }

  void writeResults(ValueRange returned) {
    auto next = returned.begin();
    for (const stream::Parameter &parameter :
         stream::getParameters(plan, stream::resultsAttribute)) {
      format::ResultT result;
      result.type = std::make_unique<format::ValueTypeT>(describe(parameter));
      for (unsigned part = 0; part < partCount(*result.type); ++part)
        result.parts.push_back(tables.buffer(*next++));
      for (unsigned axis = 0; axis < extentCount(*result.type); ++axis, ++next) {
        result.extents.push_back(tables.extent(*next));
        result.device_counts.push_back(tables.optionalBuffer(deviceCountOf(*next)));
      }
      append(program.results, std::move(result));
    }
    if (next != returned.end())
      program.error_report = tables.optionalBuffer(*next);
  }

  format::StageT &endStage() {
    stage.sizes_end = program.sizes.size();
    stage.buffers_end = program.buffers.size();
    append(program.stages, std::exchange(stage, {}));
    return *program.stages.back();
  }

  func::FuncOp plan;
  Sizes sizes;
  format::ProgramT program;
  Tables tables{program};
  format::StageT stage;
  llvm::StringMap<uint32_t> kernelNumbers;
  DenseMap<Value, uint32_t> events;
  /// The file numbers the streams that are used, of all devices, from 0.
  DenseMap<int32_t, uint32_t> streams;
};

} // namespace

std::pair<format::ProgramT, Constants> writePlan(func::FuncOp plan,
                                                 ArrayRef<func::FuncOp> kernels) {
  return PlanWriter(plan, kernels).write();
}

} // namespace sluice
