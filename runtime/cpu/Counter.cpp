#include "runtime/cpu/Counter.h"

namespace sluice::runtime::cpu {

void Counter::increment(uint64_t amount) {
  count += amount;
  changed.ring();
}

void Counter::await(uint64_t target) {
  auto reached = [&] { return count >= target; };
  if (spinUntil(reached))
    return;
  while (!reached())
    changed.sleepUnless(reached);
}

} // namespace sluice::runtime::cpu
