#pragma once

#include "runtime/loader/Plan.h"

#include <chrono>
#include <string>
#include <vector>

namespace sluice::runtime {

/// The timings of one call. Its stages and host steps are laid end to end.
struct Timeline {
  static constexpr int32_t hostStream = -1;

  /// In nanoseconds.
  struct Span {
    const format::StepT *step;
    std::string kernel;
    int32_t stream;
    int64_t start;
    int64_t duration;
  };

  /// Times a step that this thread runs.
  template <typename Run>
  void time(const format::StepT &step, int32_t stream, const Run &run) {
    auto start = std::chrono::steady_clock::now();
    run();
    std::chrono::nanoseconds duration = std::chrono::steady_clock::now() - start;
    spans.push_back({&step, kernelNameOf(step), stream, end, duration.count()});
    end += duration.count();
  }

  static std::string kernelNameOf(const format::StepT &step) {
    if (const format::CallT *call = step.command.AsCall())
      return call->kernel;
    if (const format::LaunchT *launch = step.command.AsLaunch())
      return "kernel" + std::to_string(launch->kernel);
    return format::EnumNameCommand(step.command.type);
  }

  std::vector<Span> spans;
  int64_t end = 0;
};

} // namespace sluice::runtime
