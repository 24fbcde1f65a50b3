#include "runtime/cpu/ThreadedScheduler.h"

namespace sluice::runtime::cpu {

ThreadedScheduler::ThreadedScheduler(size_t streamCount, std::shared_ptr<Workers> workers)
    : workers(std::move(workers)) {
  for (size_t index = 0; index < streamCount; ++index)
    streams.emplace_back(*this->workers);
}

void ThreadedScheduler::beginCall(bool blocks) {
  callerBlocks = blocks;
  for (Stream &stream : streams)
    stream.recoverFromFork();
  if (blocks)
    for (const Stream &stream : streams)
      stream.tail().await();
}

void ThreadedScheduler::push(size_t stream, const TaskList &tasks) {
  if (!callerBlocks)
    return streams[stream].push(tasks);
  for (size_t next = 0; next < tasks.size();)
    next = tasks.run(next, *workers);
}

void ThreadedScheduler::await(std::span<const Mark> marks) {
  for (const Mark &mark : marks)
    mark.await();
}

} // namespace sluice::runtime::cpu
