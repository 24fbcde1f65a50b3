#pragma once

#include "runtime/cpu/Scheduler.h"
#include "runtime/cpu/Thread.h"

#include <mutex>
#include <optional>

namespace sluice::runtime::cpu {

/// A queue of tasks that a thread of its own runs in order. The thread starts with the first task.
/// One thread at a time may feed it.
class Stream {
public:
  explicit Stream(Workers &workers) : workers(workers) {}
  /// Runs what is left.
  ~Stream();

  /// In a forked child, lets a new thread take over. Fails if the parent had tasks queued.
  void recoverFromFork();

  void push(const TaskList &tasks);

  Mark tail() const { return {finished, pushed.value()}; }

private:
  void serve();

  Counter pushed;
  std::shared_ptr<Counter> finished = std::make_shared<Counter>();
  Workers &workers;
  std::mutex mutex;
  /// The thread swaps it for an empty list, so both keep their capacity.
  TaskList queue;
  std::atomic<bool> stopping = false;
  std::optional<Thread> thread;
};

} // namespace sluice::runtime::cpu
