#include "runtime/device/Orphans.h"

#include <atomic>
#include <mutex>

namespace sluice::runtime {
namespace {

/// Never destroyed: CUDA may be gone by the time of exit, or may still be letting go.
Orphans &waiting = *new Orphans;
std::mutex mutex;
/// Spares every call the lock.
std::atomic<bool> areAnyWaiting = false;

} // namespace

void abandon(Orphans &orphans) noexcept {
  std::scoped_lock lock(mutex);
  waiting.splice(waiting.end(), orphans);
  areAnyWaiting = true;
}

void destroyOrphans() noexcept {
  if (!areAnyWaiting)
    return;
  // They are destroyed after the lock is released.
  Orphans taken;
  std::scoped_lock lock(mutex);
  taken.swap(waiting);
  areAnyWaiting = false;
}

} // namespace sluice::runtime
