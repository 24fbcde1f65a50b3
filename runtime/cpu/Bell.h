#pragma once

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <thread>

namespace sluice::runtime::cpu {

/// Polls for about as long as sleeping and waking would take. Returns whether `isReady` held.
template <typename IsReady>
bool spinUntil(const IsReady &isReady) {
  constexpr std::chrono::microseconds spinTime{100};
  constexpr int pausesPerYield = 32;
  if (isReady())
    return true;
  auto deadline = std::chrono::steady_clock::now() + spinTime;
  do {
    for (int pause = 0; pause < pausesPerYield; ++pause) {
      __builtin_ia32_pause();
      if (isReady())
        return true;
    }
    // The thread that we wait for may need this core.
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

/// Lets threads sleep until a condition on atomics may have changed. It holds no lock, so it also
/// works in a forked child, where its sleepers are gone.
class Bell {
public:
  /// May return early. Both sides write their own word and then read the other's, all sequentially
  /// consistent, so either this sees the condition or `ring` sees the sleeper.
  template <typename IsReady>
  void sleepUnless(const IsReady &isReady) {
    ++sleepers;
    uint32_t heard = rings;
    if (!isReady())
      sleep(heard);
    --sleepers;
  }

  /// Call this after changing the condition.
  void ring(int mostWoken = INT_MAX) {
    if (sleepers > 0)
      wake(mostWoken);
  }

private:
  void sleep(uint32_t heard);
  void wake(int mostWoken);

  std::atomic<uint32_t> rings = 0;
  std::atomic<int> sleepers = 0;
};

} // namespace sluice::runtime::cpu
