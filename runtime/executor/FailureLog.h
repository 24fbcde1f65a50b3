#pragma once

#include "runtime/device/Memory.h"
#include "runtime/loader/Plan.h"

namespace sluice::runtime {

/// The error record of a context's latest failed call, until somebody has been told of it. A call's
/// own report is overwritten once its results are released, perhaps before it has even run.
class FailureLog {
public:
  /// The plan outlives it.
  FailureLog(const Plan &plan, DLDevice device);

  /// Null if the plan has no checks.
  uint64_t *words() const { return reinterpret_cast<uint64_t *>(memory.data()); }

  bool hasFailure() const;

  /// Fails with the failure, if there is one, and forgets it.
  void raise();

  /// Forgets the failure if it is the one in this report. A report has words only for the
  /// checks that kernels make, which come first. Any thread may call this.
  void noteReported(std::span<const uint64_t> report);

private:
  const Plan &plan;
  Memory memory;
};

} // namespace sluice::runtime
