#include "runtime/loader/StepValidator.h"

#include "runtime/loader/MatchSignature.h"
#include "runtime/loader/Uses.h"

#include <numeric>

namespace sluice::runtime {

using namespace format;

StepValidator::StepValidator(const Scope &scope)
    : scope(scope), plan(scope.plan), recorded(plan.event_count),
      firstRecordStage(plan.event_count, SIZE_MAX) {
  for (size_t index = plan.stages.size(); index-- > 0;)
    for (const auto &step : plan.stages[index]->steps)
      if (const RecordT *record = step->command.AsRecord()) {
        requireIndex("event", record->event, plan.event_count);
        firstRecordStage[record->event] = index;
      }
}

void StepValidator::validate(const StageT &stage) {
  validateHostSteps(stage.host_steps);
  for (const auto &step : stage.steps) {
    requireIndex("stream", step->stream, plan.stream_count);
    validateStep(*step);
  }
  forEachStep(stage.steps, [this](const StepT &step) {
    require(!step.command.AsCallback(), "a callback must be a host step");
    if (const LaunchT *launch = step.command.AsLaunch(); launch && !plan.gpu_code.empty())
      require(!plan.kernels[launch->kernel]->gpu_variants.empty(),
              "kernel {} is launched on a stream, but has no GPU variant", launch->kernel);
  });
  for (uint32_t event : stage.syncs)
    useEvent(event);
}

void StepValidator::validateHostSteps(const Steps &steps) {
  for (const auto &step : steps)
    require(!step->command.AsIf() && !step->command.AsWhile(),
            "a host step must not be a branch or a loop");
  validateUnordered("host", steps);
  for (uint32_t buffer : usesOf(steps).buffers)
    require(placeOf(plan, buffer) == Place::Host,
            "a host step uses buffer {}, which is not on the host", buffer);
}

void StepValidator::validateUnordered(std::string_view role, const Steps &steps) {
  for (const auto &step : steps) {
    require(!step->command.AsRecord() && !step->command.AsWait(),
            "a {} step must not be a record or a wait", role);
    validateStep(*step);
  }
}

void StepValidator::validateStep(const StepT &step) {
  requireEnum("command", step.command.type);
  require(step.command.type != Command::NONE, "a step has no command");
  visitCommand(step, [this](const auto &command) { validateCommand(command); });
}

void StepValidator::validateCommand(const LaunchT &launch) const {
  requireIndex("kernel", launch.kernel, plan.kernels.size());
  for (uint32_t buffer : launch.buffers)
    scope.useBuffer(buffer);
  for (uint32_t size : launch.sizes)
    scope.useSize(size);
  scope.useSize(launch.rows);
  scope.useSize(launch.row_length);
  for (const auto &variant : plan.kernels[launch.kernel]->gpu_variants)
    for (uint32_t position : variant->divisible)
      requireIndex("divisible size", position, launch.sizes.size());
}

void StepValidator::validateCommand(const CallT &call) const {
  const Signature &signature = matchSignature(call);
  useOperands(call);
  if (call.scratch != -1)
    useWritable(call.scratch);
  if (call.errors != -1)
    useErrorRecord(call.errors);
  if (call.errors != -1 && signature.checks > 0)
    requireIndex("check", int64_t{call.first_check} + signature.checks - 1, plan.checks.size());
}

void StepValidator::validateCommand(const CallbackT &callback) const {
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

void StepValidator::validateCommand(const CopyT &copy) const {
  scope.useBuffer(copy.source);
  useWritable(copy.target);
  scope.useSize(copy.bytes);
}

void StepValidator::validateCommand(const ClearT &clear) const {
  useWritable(clear.target);
  scope.useSize(clear.bytes);
}

void StepValidator::validateCommand(const IfT &branch) {
  scope.useBuffer(branch.flag);
  validateUnordered("nested", branch.then_steps);
  validateUnordered("nested", branch.else_steps);
}

void StepValidator::validateCommand(const WhileT &loop) {
  scope.useBuffer(loop.flag);
  validateUnordered("nested", loop.steps);
}

template <typename Call>
void StepValidator::useOperands(const Call &call) const {
  for (const Operand &operand : call.reads)
    scope.useBuffer(operand.buffer());
  for (const Operand &operand : call.writes)
    useWritable(operand.buffer());
  for (const format::Extent &extent : call.extents) {
    scope.useSize(extent.size());
    if (extent.buffer() != -1)
      scope.useBuffer(extent.buffer());
  }
}

void StepValidator::useWritable(int64_t index) const {
  const BufferT &buffer = scope.useBuffer(index);
  bool writable = buffer.kind == BufferKind::Argument ? plan.arguments[buffer.argument]->state
                                                      : buffer.kind != BufferKind::Constant;
  require(writable, "buffer {} is read-only", index);
}

void StepValidator::useErrorRecord(int64_t index) const {
  require(scope.useBuffer(index).kind == BufferKind::Errors, "buffer {} must be the error record",
          index);
}

void StepValidator::useEvent(int64_t event) const {
  requireIndex("event", event, plan.event_count);
  std::optional loopEnd = scope.flow.loopEnd(scope.currentStage);
  bool carried = loopEnd && firstRecordStage[event] <= *loopEnd;
  require(recorded[event] || carried, "event {} is awaited before it is recorded", event);
}

} // namespace sluice::runtime
