#pragma once

#include "runtime/loader/Scope.h"

#include <vector>

namespace sluice::runtime {

/// Refuses bad steps and syncs. It must be given the stages in order.
class StepValidator {
public:
  explicit StepValidator(const Scope &scope);

  /// The scope is at this stage, and holds its sizes and buffers.
  void validate(const format::StageT &stage);

private:
  void validateHostSteps(const Steps &steps);
  void validateUnordered(std::string_view role, const Steps &steps);
  void validateStep(const format::StepT &step);

  void validateCommand(const format::LaunchT &launch) const;
  void validateCommand(const format::CallT &call) const;
  void validateCommand(const format::CallbackT &callback) const;
  void validateCommand(const format::CopyT &copy) const;
  void validateCommand(const format::ClearT &clear) const;
  void validateCommand(const format::IfT &branch);
  void validateCommand(const format::WhileT &loop);
  void validateCommand(const format::RecordT &record) { recorded[record.event] = true; }
  void validateCommand(const format::WaitT &wait) const { useEvent(wait.event); }

  template <typename Call>
  void useOperands(const Call &call) const;
  void useWritable(int64_t index) const;
  void useErrorRecord(int64_t index) const;
  void useEvent(int64_t event) const;

  const Scope &scope;
  const Plan &plan;
  /// By event.
  std::vector<bool> recorded;
  std::vector<size_t> firstRecordStage;
};

} // namespace sluice::runtime
