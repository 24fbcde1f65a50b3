#pragma once

#include "runtime/cpu/TaskList.h"
#include "runtime/loader/Program.h"

namespace sluice::runtime::cpu {

/// Turns steps into tasks. The program outlives it.
class StepBinder {
public:
  explicit StepBinder(const Program &program) : program(program) {}

  /// The step is no callback, record or wait. The result is valid until the next call.
  const TaskList &bind(const format::StepT &step, const Frame &frame);

  /// Runs such a step on this thread.
  void run(const format::StepT &step, const Frame &frame, Workers &workers);

private:
  void add(const Steps &steps, const Frame &frame);
  void add(const format::LaunchT &launch, const Frame &frame);
  void add(const format::CallT &call, const Frame &frame);
  void add(const format::CopyT &copy, const Frame &frame);
  void add(const format::ClearT &clear, const Frame &frame);
  void add(const format::IfT &branch, const Frame &frame);
  void add(const format::WhileT &loop, const Frame &frame);
  static void add(const format::CallbackT &callback, const Frame &frame);
  static void add(const format::RecordT &record, const Frame &frame);
  static void add(const format::WaitT &wait, const Frame &frame);

  /// Returns the jump's index.
  size_t addJump(const void *flag);
  void aim(size_t jump, size_t target);

  const Program &program;
  TaskList tasks;
  std::vector<int64_t> words;
};

} // namespace sluice::runtime::cpu
