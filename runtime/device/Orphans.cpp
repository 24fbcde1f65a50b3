#include "runtime/device/Orphans.h"

#include <mutex>

namespace sluice::runtime {
namespace {

/// Never destroyed: CUDA may be gone by the time of exit, or may still be letting go.
Orphans &waiting = *new Orphans;
std::mutex mutex;

} // namespace

void abandon(Orphans &orphans) noexcept {
  std::scoped_lock lock(mutex);
  waiting.splice(waiting.end(), orphans);
}

void destroyOrphans() noexcept {
  // They are destroyed after the lock is released.
  Orphans taken;
  std::scoped_lock lock(mutex);
  taken.swap(waiting);
}

} // namespace sluice::runtime
