#pragma once

#include "runtime/cpu/Stream.h"

#include <deque>

namespace sluice::runtime::cpu {

/// Runs each task as soon as it can. A blocking call runs on the caller's thread in the order of
/// the plan, since handing it over would take as long as a small step. Other calls get a thread for
/// each stream.
class ThreadedScheduler final : public Scheduler {
public:
  ThreadedScheduler(size_t streamCount, std::shared_ptr<Workers> workers);

  void beginCall(bool blocks) override;
  void push(size_t stream, const TaskList &tasks) override;
  Mark tail(size_t stream) const override { return streams[stream].tail(); }
  void await(std::span<const Mark> marks) override;

private:
  std::shared_ptr<Workers> workers;
  std::deque<Stream> streams;
  bool callerBlocks = false;
};

} // namespace sluice::runtime::cpu
