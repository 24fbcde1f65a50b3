#pragma once

#include "tools/sluice/Job.h"

namespace sluice::cli {

/// `sluice bench`.
struct BenchCommand {
  JobFlags flags;
  int64_t steps = 100;
  bool asJson = false;
  /// Empty for none.
  std::string tracePath;

  void execute() const;
};

} // namespace sluice::cli
