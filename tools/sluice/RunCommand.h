#pragma once

#include "tools/sluice/Job.h"

namespace sluice::cli {

/// `sluice run`.
struct RunCommand {
  JobFlags flags;
  /// Each is "PATH" or "NAME=PATH".
  std::vector<std::string> outputs;
  int64_t steps = 1;

  void execute() const;
};

} // namespace sluice::cli
