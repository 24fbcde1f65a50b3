#include "runtime/cpu/Stream.h"

#include "runtime/support/Error.h"

namespace sluice::runtime::cpu {

Stream::~Stream() {
  if (!thread)
    return;
  finished->await(pushed.value());
  stopping = true;
  pushed.increment();
  thread->join();
}

void Stream::recoverFromFork() {
  if (!thread || thread->exists())
    return;
  if (!tail().reached())
    fail(SLUICE_UNAVAILABLE, "the process forked while a call of this context was running; wait "
                             "for its results before the fork");
  thread->join();
  thread.reset();
}

void Stream::push(const TaskList &tasks) {
  if (!thread)
    thread.emplace([this] { serve(); });
  {
    std::scoped_lock lock(mutex);
    queue.append(tasks);
  }
  pushed.increment(tasks.size());
  if (pushed.value() > finished->value() + Scheduler::backlogLimit)
    finished->await(pushed.value() - Scheduler::backlogLimit / 2);
}

void Stream::serve() {
  TaskList batch;
  while (!stopping) {
    pushed.await(finished->value() + 1);
    {
      std::scoped_lock lock(mutex);
      std::swap(batch, queue);
    }
    // No mark points into a loop, so the furthest task that was reached tells the progress.
    for (size_t next = 0, furthest = 0; next < batch.size();) {
      next = batch.run(next, workers);
      if (next > furthest)
        finished->increment(next - std::exchange(furthest, next));
    }
    batch.clear();
  }
}

} // namespace sluice::runtime::cpu
