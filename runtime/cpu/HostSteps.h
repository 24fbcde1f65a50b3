#pragma once

#include "runtime/cpu/StepBinder.h"

namespace sluice::runtime::cpu {

/// Runs a program's host steps on the calling thread, whatever the context's device.
class HostSteps {
public:
  /// Fails unless this processor can run them. Without `workers` to share, it takes those of the
  /// process if there are host steps. The program outlives it.
  HostSteps(const Program &program, std::shared_ptr<Workers> workers);

  /// The step is no callback.
  void run(const format::StepT &step, const Frame &frame);

private:
  StepBinder binder;
  std::shared_ptr<Workers> workers;
};

} // namespace sluice::runtime::cpu
