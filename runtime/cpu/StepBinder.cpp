#include "runtime/cpu/StepBinder.h"

#include "runtime/device/BoundCall.h"

namespace sluice::runtime::cpu {

const TaskList &StepBinder::bind(const format::StepT &step, const Frame &frame) {
  tasks.clear();
  visitCommand(step, [&, this](const auto &command) { this->add(command, frame); });
  return tasks;
}

void StepBinder::run(const format::StepT &step, const Frame &frame, Workers &workers) {
  bind(step, frame);
  for (size_t next = 0; next < tasks.size();)
    next = tasks.run(next, workers);
}

void StepBinder::add(const Steps &steps, const Frame &frame) {
  for (const auto &step : steps)
    visitCommand(*step, [&, this](const auto &command) { this->add(command, frame); });
}

void StepBinder::add(const format::LaunchT &launch, const Frame &frame) {
  words.clear();
  frame.appendArguments(launch, words);
  tasks.append(LaunchTask{program.hostKernel(launch.kernel), frame.sizes[launch.rows],
                          frame.sizes[launch.row_length]},
               words);
}

void StepBinder::add(const format::CallT &call, const Frame &frame) {
  words.clear();
  appendCallWords(call, frame, words);
  tasks.append(CallTask{findKernel(call.kernel), &call}, words);
}

void StepBinder::add(const format::CopyT &copy, const Frame &frame) {
  if (std::cmp_equal(copy.target, program.plan().error_report))
    tasks.append(LogTask{static_cast<uint64_t *>(frame.failureLog),
                         static_cast<const uint64_t *>(frame.buffers[copy.source]),
                         frame.byteCount(copy.bytes) / sizeof(uint64_t)});
  if (size_t bytes = frame.byteCount(copy.bytes))
    tasks.append(CopyTask{frame.buffers[copy.target], frame.buffers[copy.source], bytes});
}

void StepBinder::add(const format::ClearT &clear, const Frame &frame) {
  if (size_t bytes = frame.byteCount(clear.bytes))
    tasks.append(FillTask{frame.buffers[clear.target], bytes, 0});
}

void StepBinder::add(const format::IfT &branch, const Frame &frame) {
  size_t toElse = addJump(frame.buffers[branch.flag]);
  add(branch.then_steps, frame);
  size_t toEnd = addJump(nullptr);
  aim(toElse, tasks.size());
  add(branch.else_steps, frame);
  aim(toEnd, tasks.size());
}

void StepBinder::add(const format::WhileT &loop, const Frame &frame) {
  size_t toEnd = addJump(frame.buffers[loop.flag]);
  add(loop.steps, frame);
  aim(addJump(nullptr), toEnd);
  aim(toEnd, tasks.size());
}

void StepBinder::add(const format::CallbackT &, const Frame &) {
  throw std::logic_error("a callback is no task");
}

void StepBinder::add(const format::RecordT &, const Frame &) {
  throw std::logic_error("a record is no task");
}

void StepBinder::add(const format::WaitT &, const Frame &) {
  throw std::logic_error("a wait is no task");
}

size_t StepBinder::addJump(const void *flag) {
  tasks.append(JumpTask{flag, 0});
  return tasks.size() - 1;
}

void StepBinder::aim(size_t jump, size_t target) {
  std::get<JumpTask>(tasks[jump]).distance = static_cast<ptrdiff_t>(target - jump);
}

} // namespace sluice::runtime::cpu
