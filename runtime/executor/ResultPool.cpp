#include "runtime/executor/ResultPool.h"

#include <bit>

namespace sluice::runtime {

void ResultPool::GiveBack::operator()(Results *results) const noexcept {
  std::unique_ptr<Results> owned(results);
  results->fence->endLoans();
  if (std::shared_ptr pool = results->pool.lock()) {
    std::scoped_lock lock(pool->mutex);
    pool->idle.push_back(std::move(owned));
  }
}

ResultPool::Lease ResultPool::take(Backend &backend, const std::shared_ptr<FailureLog> &failures) {
  std::unique_lock lock(mutex);
  if (idle.empty() || !recycles) {
    idle.reserve(std::bit_ceil(created + 1));
    idle.push_back(std::make_unique<Results>(program, device, backend.createFence(), failures));
    idle.back()->pool = weak_from_this();
    ++created;
  }
  Lease results(idle.back().release());
  idle.pop_back();
  lock.unlock();
  // Freeing waits for whoever may still be reading.
  if (!backend.reclaim(*results->fence))
    for (PerPlace<Block> &outputs : results->stageOutputs)
      outputs = {};
  return results;
}

} // namespace sluice::runtime
