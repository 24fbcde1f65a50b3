#pragma once

#include "runtime/cpu/TaskList.h"

namespace sluice::runtime::cpu {

/// Decides when the tasks of some streams run. It keeps each stream in order and obeys its marks,
/// and orders nothing else. One thread at a time may push; any thread may wait.
class Scheduler {
public:
  /// A stream queues about this many tasks at most, so that a loop cannot fill the memory.
  static constexpr uint64_t backlogLimit = 1 << 13;

  virtual ~Scheduler() = default;

  /// Starts a call. If the caller `blocks` until its end, this may wait for the earlier calls, and
  /// `push` may run the tasks itself.
  virtual void beginCall(bool /*blocks*/) {}

  /// Otherwise it waits for earlier tasks only at the backlog's limit.
  virtual void push(size_t stream, const TaskList &tasks) = 0;

  virtual Mark tail(size_t stream) const = 0;

  /// Returns once all are reached.
  virtual void await(std::span<const Mark> marks) = 0;
};

} // namespace sluice::runtime::cpu
