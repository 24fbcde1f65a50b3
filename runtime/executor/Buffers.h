#pragma once

#include "runtime/executor/Arena.h"
#include "runtime/executor/Arguments.h"

#include <vector>

namespace sluice::runtime {

/// A context's arena, constants and error record. Gives each buffer of a call its address.
class Buffers {
public:
  /// Blocks until the constants are on the device, unless it shares those of `original`.
  Buffers(const Plan &plan, DLDevice device, const Buffers *original = nullptr);

  void beginCall() { arena.beginCall(); }

  /// Puts the addresses of a stage's buffers in the call's frame, which has the stage's sizes.
  void place(size_t stage, const Arguments &arguments, Results &call, Backend &backend);

  /// Zeroes the error record that an unfinished call left behind, and fails if it names a check.
  /// The back end is idle.
  void takeErrors(FailureLog &failures);

private:
  const Plan &plan;
  Arena arena;
  /// By buffer: the memory of constants and of the error record.
  std::vector<std::shared_ptr<Memory>> resident;
};

} // namespace sluice::runtime
