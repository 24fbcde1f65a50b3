#pragma once

#include "runtime/cpu/Bell.h"

namespace sluice::runtime::cpu {

/// A count that only rises, and that threads can wait on. What a thread wrote before `increment`
/// is visible to those who see the new count. Each has a cache line of its own to spin on.
class alignas(64) Counter {
public:
  uint64_t value() const { return count.load(); }

  void increment(uint64_t amount = 1);

  /// Spins for a moment before it sleeps, since waking takes longer than a small step does.
  void await(uint64_t target);

private:
  std::atomic<uint64_t> count = 0;
  Bell changed;
};

} // namespace sluice::runtime::cpu
