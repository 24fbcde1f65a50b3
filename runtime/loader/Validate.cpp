#include "runtime/loader/Validate.h"

#include "runtime/loader/MatchSignature.h"
#include "runtime/loader/Require.h"
#include "runtime/loader/StageFlow.h"
#include "runtime/loader/Uses.h"

#include <algorithm>
#include <numeric>

namespace sluice::runtime {
namespace {

using namespace format;

constexpr uint32_t maxStreams = 64;
constexpr uint32_t maxEvents = 1 << 20;

void validateType(const ValueTypeT &type) {
  requireEnum("storage", type.storage);
  requireEnum("element type", type.element);
  requireEnum("place", type.place);
  for (int64_t size : type.shape)
    require(size >= -1, "'{}' has an axis of size {}", type.name, size);
  size_t rank = type.shape.size();
  require(type.storage != Storage::Csr || rank == 2, "'{}' is CSR of rank {}", type.name, rank);
  require(type.index_element == format::ElementType::I64 ||
              (type.index_element == format::ElementType::I32 && type.storage == Storage::Csr),
          "'{}' has indices of a type that it may not have", type.name);
  require(type.storage != Storage::RowSparse || rank > 0, "'{}' has no rows", type.name);
}

void validateHostCode(const HostCodeT &code) {
  require(code.level >= 1 && code.level <= 4, "there is no x86-64 level {}", code.level);
  require(!code.image.empty(), "the host image is empty");
  for (const auto &slot : code.imports)
    require(slot->offset + sizeof(void *) <= code.image.size(),
            "the import '{}' lies outside the host image", slot->symbol);
}

void validateKernel(const Plan &plan, const KernelT &kernel) {
  require(plan.host_code != nullptr, "a kernel has no host code");
  requireIndex("host entry", kernel.host_entry, plan.host_code->image.size());
  for (const auto &variant : kernel.gpu_variants)
    require(variant->elements_per_thread > 0 && variant->divisor > 0 && variant->row_threads > 0 &&
                variant->row_blocks > 0,
            "'{}' would divide by zero", variant->symbol);
  if (plan.gpu_code.empty() || kernel.gpu_variants.empty())
    return;
  const GpuVariantT &last = *kernel.gpu_variants.back();
  require(!last.aligned && !last.single_pass && last.cached_bytes == 0 &&
              (last.divisible.empty() || last.divisor == 1),
          "the last variant, '{}', must need nothing", last.symbol);
}

/// Walks the stages in order, so that only what is sure to exist by then is in range.
class Validator {
public:
  explicit Validator(const Plan &plan)
      : plan(plan), flow(plan), recorded(plan.event_count),
        firstRecordStage(plan.event_count, SIZE_MAX) {
    for (size_t index = plan.stages.size(); index-- > 0;)
      for (const auto &step : plan.stages[index]->steps)
        if (const RecordT *record = step->command.AsRecord()) {
          requireIndex("event", record->event, plan.event_count);
          firstRecordStage[record->event] = index;
        }
  }

  void run() {
    for (; currentStage < plan.stages.size(); ++currentStage)
      validateStage(*plan.stages[currentStage]);
    require(sizesEnd == plan.sizes.size() && buffersEnd == plan.buffers.size(),
            "the stages must own all {} sizes and {} buffers, got {} and {}", plan.sizes.size(),
            plan.buffers.size(), sizesEnd, buffersEnd);
    for (const auto &result : plan.results)
      validateResult(*result);
    if (plan.error_report != -1)
      useHostOutput(plan.error_report);
  }

private:
  /// `end` is the field that says which sizes or buffers a stage owns.
  void requireOwnerHasRun(std::string_view what, int64_t index, uint32_t StageT::*end) const {
    auto stages = std::span(plan.stages).first(std::min(currentStage + 1, plan.stages.size()));
    size_t owner = std::ranges::partition_point(
                       stages, [&](const auto &stage) { return (*stage).*end <= index; }) -
                   stages.begin();
    require(flow.isSureToPrecede(owner, currentStage),
            "{} {} is used where its stage, {}, may have been skipped", what, index, owner);
  }

  void useSize(int64_t index) const {
    requireIndex("size", index, sizesEnd);
    requireOwnerHasRun("size", index, &StageT::sizes_end);
  }

  const BufferT &useBuffer(int64_t index) const {
    requireIndex("buffer", index, buffersEnd);
    requireOwnerHasRun("buffer", index, &StageT::buffers_end);
    return *plan.buffers[index];
  }

  void useWritable(int64_t index) const {
    const BufferT &buffer = useBuffer(index);
    bool writable = buffer.kind == BufferKind::Argument ? plan.arguments[buffer.argument]->state
                                                        : buffer.kind != BufferKind::Constant;
    require(writable, "buffer {} is read-only", index);
  }

  void useHostOutput(int64_t index) const {
    const BufferT &buffer = useBuffer(index);
    require(buffer.kind == BufferKind::Output && buffer.place == Place::Host,
            "buffer {} must be an output on the host", index);
  }

  const ValueTypeT &useArgument(uint32_t index) const {
    requireIndex("argument", index, plan.arguments.size());
    return *plan.arguments[index];
  }

  void useEvent(int64_t event) const {
    requireIndex("event", event, plan.event_count);
    std::optional loopEnd = flow.loopEnd(currentStage);
    bool carried = loopEnd && firstRecordStage[event] <= *loopEnd;
    require(recorded[event] || carried, "event {} is awaited before it is recorded", event);
  }

  void validateStage(const StageT &stage) {
    require(stage.sizes_end >= sizesEnd && stage.sizes_end <= plan.sizes.size(),
            "a stage's sizes must end in [{}, {}], got {}", sizesEnd, plan.sizes.size(),
            stage.sizes_end);
    require(stage.buffers_end >= buffersEnd && stage.buffers_end <= plan.buffers.size(),
            "a stage's buffers must end in [{}, {}], got {}", buffersEnd, plan.buffers.size(),
            stage.buffers_end);
    for (; sizesEnd < stage.sizes_end; ++sizesEnd)
      validateSize(*plan.sizes[sizesEnd]);
    for (const Requirement &requirement : stage.requirements) {
      useSize(requirement.value());
      useSize(requirement.limit());
      requireIndex("check", requirement.check(), plan.checks.size());
    }
    for (; buffersEnd < stage.buffers_end; ++buffersEnd)
      validateBuffer(*plan.buffers[buffersEnd]);
    validateHostSteps(stage.host_steps);
    for (const auto &step : stage.steps) {
      requireIndex("stream", step->stream, plan.stream_count);
      validateStep(*step);
    }
    forEachStep(stage.steps, [this](const StepT &step) {
      require(!step.command.AsCallback(), "a callback must be a host step");
      requireGpuVariant(step);
    });
    for (uint32_t event : stage.syncs)
      useEvent(event);
    if (stage.jump_unless != -1) {
      require(stage.jump != -1, "stage {} has a condition but no jump", currentStage);
      useSize(stage.jump_unless);
    }
  }

  void validateStep(const StepT &step) {
    requireEnum("command", step.command.type);
    require(step.command.type != Command::NONE, "a step has no command");
    visitCommand(step, [this](const auto &command) { validateCommand(command); });
  }

  void validateUnordered(std::string_view role, const Steps &steps) {
    for (const auto &step : steps) {
      require(!step->command.AsRecord() && !step->command.AsWait(),
              "a {} step must not be a record or a wait", role);
      validateStep(*step);
    }
  }

  void validateHostSteps(const Steps &steps) {
    for (const auto &step : steps)
      require(!step->command.AsIf() && !step->command.AsWhile(),
              "a host step must not be a branch or a loop");
    validateUnordered("host", steps);
    for (uint32_t buffer : usesOf(steps).buffers)
      require(placeOf(plan, buffer) == Place::Host,
              "a host step uses buffer {}, which is not on the host", buffer);
  }

  void requireGpuVariant(const StepT &step) const {
    if (const LaunchT *launch = step.command.AsLaunch(); launch && !plan.gpu_code.empty())
      require(!plan.kernels[launch->kernel]->gpu_variants.empty(),
              "kernel {} is launched on a stream, but has no GPU variant", launch->kernel);
  }

  void validateSize(const SizeT &size) const {
    requireEnum("size op", size.op);
    const std::vector<uint32_t> &operands = size.operands;
    switch (size.op) {
    case SizeOp::Constant:
      return;
    case SizeOp::Argument:
      requireCount("size operands", operands.size(), 2);
      return requireIndex("axis", operands[1], extentCount(useArgument(operands[0])));
    case SizeOp::Read:
      requireCount("size operands", operands.size(), 1);
      return require(useBuffer(operands[0]).place == Place::Host,
                     "a size reads buffer {}, which is not on the host", operands[0]);
    case SizeOp::Scratch:
      matchSignature(size);
      break;
    default:
      requireCount("size operands", operands.size(), 2);
    }
    for (uint32_t operand : operands)
      useSize(operand);
  }

  void validateBuffer(const BufferT &buffer) const {
    requireEnum("buffer kind", buffer.kind);
    requireEnum("place", buffer.place);
    if (buffer.kind == BufferKind::Argument)
      requireIndex("part", buffer.part, partCount(useArgument(buffer.argument).storage));
    if (isLaidOut(buffer))
      useSize(buffer.bytes);
    if (buffer.kind == BufferKind::Guest)
      validateGuest(buffer);
    if (buffer.kind == BufferKind::Output)
      require(flow.isSureToPrecede(currentStage, plan.stages.size()) && !flow.loopEnd(currentStage),
              "stage {} owns an output, so it must not be in a branch or a loop", currentStage);
  }

  void validateGuest(const BufferT &guest) const {
    uint32_t first = currentStage == 0 ? 0 : plan.stages[currentStage - 1]->buffers_end;
    auto useHolder = [&](uint32_t index, BufferKind kind) {
      const BufferT &holder = useBuffer(index);
      require(holder.kind == kind && holder.place == guest.place && index >= first,
              "buffer {} must be of kind {}, and in the stage and place of its guest", index,
              EnumNameBufferKind(kind));
    };
    useHolder(guest.slot, BufferKind::Slot);
    for (uint32_t output : guest.outputs)
      useHolder(output, BufferKind::Output);
  }

  void validateCommand(const LaunchT &launch) const {
    requireIndex("kernel", launch.kernel, plan.kernels.size());
    for (uint32_t buffer : launch.buffers)
      useBuffer(buffer);
    for (uint32_t size : launch.sizes)
      useSize(size);
    useSize(launch.rows);
    useSize(launch.row_length);
    for (const auto &variant : plan.kernels[launch.kernel]->gpu_variants)
      for (uint32_t position : variant->divisible)
        requireIndex("divisible size", position, launch.sizes.size());
  }

  void useErrorRecord(int64_t index) const {
    require(useBuffer(index).kind == BufferKind::Errors, "buffer {} must be the error record",
            index);
  }

  template <typename Call>
  void useOperands(const Call &call) const {
    for (const Operand &operand : call.reads)
      useBuffer(operand.buffer());
    for (const Operand &operand : call.writes)
      useWritable(operand.buffer());
    for (const format::Extent &extent : call.extents) {
      useSize(extent.size());
      if (extent.buffer() != -1)
        useBuffer(extent.buffer());
    }
  }

  void validateCommand(const CallbackT &callback) const {
    requireIndex("callback", callback.callee, plan.callbacks.size());
    useOperands(callback);
    for (const auto *operands : {&callback.reads, &callback.writes})
      for (const Operand &operand : *operands)
        requireEnum("element type", operand.element());
    requireCount("ranks", callback.ranks.size(), callback.reads.size() + callback.writes.size());
    requireCount("extents", callback.extents.size(),
                 std::accumulate(callback.ranks.begin(), callback.ranks.end(), size_t{0}));
    useErrorRecord(callback.errors);
  }

  void validateCommand(const CallT &call) const {
    const Signature &signature = matchSignature(call);
    useOperands(call);
    if (call.scratch != -1)
      useWritable(call.scratch);
    if (call.errors != -1)
      useErrorRecord(call.errors);
    if (call.errors != -1 && signature.checks > 0)
      requireIndex("check", int64_t{call.first_check} + signature.checks - 1, plan.checks.size());
  }

  void validateCommand(const CopyT &copy) const {
    useBuffer(copy.source);
    useWritable(copy.target);
    useSize(copy.bytes);
  }

  void validateCommand(const ClearT &clear) const {
    useWritable(clear.target);
    useSize(clear.bytes);
  }

  void validateCommand(const IfT &branch) {
    useBuffer(branch.flag);
    validateUnordered("nested", branch.then_steps);
    validateUnordered("nested", branch.else_steps);
  }

  void validateCommand(const WhileT &loop) {
    useBuffer(loop.flag);
    validateUnordered("nested", loop.steps);
  }

  void validateCommand(const RecordT &record) { recorded[record.event] = true; }

  void validateCommand(const WaitT &wait) const { useEvent(wait.event); }

  void validateResult(const ResultT &result) const {
    validateType(*result.type);
    requireCount("result parts", result.parts.size(), partCount(result.type->storage));
    for (uint32_t part : result.parts)
      require(useBuffer(part).kind == BufferKind::Output, "buffer {} must be an output", part);
    requireCount("result extents", result.extents.size(), extentCount(*result.type));
    for (const format::Extent &extent : result.extents) {
      useSize(extent.size());
      if (extent.buffer() != -1)
        useHostOutput(extent.buffer());
    }
    for (int32_t count : result.device_counts)
      require(count == -1 || useBuffer(count).kind == BufferKind::Output,
              "buffer {} must be an output", count);
  }

  const Plan &plan;
  StageFlow flow;
  size_t currentStage = 0;
  size_t sizesEnd = 0;
  size_t buffersEnd = 0;
  /// By event.
  std::vector<bool> recorded;
  std::vector<size_t> firstRecordStage;
};

} // namespace

void validate(const Plan &plan) {
  require(plan.stream_count >= 1 && plan.stream_count <= maxStreams,
          "there must be 1 to {} streams, got {}", maxStreams, plan.stream_count);
  require(plan.event_count <= maxEvents, "there must be at most {} events, got {}", maxEvents,
          plan.event_count);
  require(plan.memory_limit >= -1, "the memory limit must be -1 or more, got {}",
          plan.memory_limit);
  for (const auto &argument : plan.arguments)
    validateType(*argument);
  if (plan.host_code)
    validateHostCode(*plan.host_code);
  for (const auto &kernel : plan.kernels)
    validateKernel(plan, *kernel);
  auto records = std::ranges::count(plan.buffers, BufferKind::Errors, &BufferT::kind);
  require(records <= 1, "there must be at most one error record, got {}", records);
  Validator(plan).run();
}

} // namespace sluice::runtime
