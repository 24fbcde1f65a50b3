#include "runtime/cpu/Poison.h"

#include "runtime/support/Overlap.h"

namespace sluice::runtime::cpu {

Poison::Poison(const Plan &plan) : plan(plan), steers(plan.buffers.size()) {
  for (const auto &size : plan.sizes)
    if (size->op == format::SizeOp::Read)
      steers[size->operands[0]] = true;
  for (const auto &stage : plan.stages)
    for (const Steps *steps : {&stage->host_steps, &stage->steps})
      forEachStep(*steps, [this](const format::StepT &step) { noteSteering(step); });
}

void Poison::noteSteering(const format::StepT &step) {
  if (const format::IfT *branch = step.command.AsIf())
    steers[branch->flag] = true;
  if (const format::WhileT *loop = step.command.AsWhile())
    steers[loop->flag] = true;
  const format::CallT *call = step.command.AsCall();
  if (!call)
    return;
  for (const format::Extent &extent : call->extents)
    if (extent.buffer() >= 0)
      steers[extent.buffer()] = true;
  for (const auto *operands : {&call->reads, &call->writes})
    for (const format::Operand &operand : *operands)
      if (operand.element() == format::ElementType::I64)
        steers[operand.buffer()] = true;
}

TaskList Poison::tasksFor(std::span<std::byte> block, size_t stage, const Frame &frame) const {
  TaskList tasks;
  tasks.append(FillTask{block.data(), block.size(), 0xff});
  uint32_t first = stage == 0 ? 0 : plan.stages[stage - 1]->buffers_end;
  for (uint32_t index = first; index < plan.stages[stage]->buffers_end; ++index) {
    const format::BufferT &buffer = *plan.buffers[index];
    if (isLaidOut(buffer) && steers[index] &&
        overlap(frame.buffers[index], 1, block.data(), block.size()))
      tasks.append(FillTask{frame.buffers[index], frame.byteCount(buffer.bytes), 0});
  }
  return tasks;
}

} // namespace sluice::runtime::cpu
