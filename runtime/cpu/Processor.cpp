#include "runtime/cpu/Processor.h"

#include "runtime/cpu/kernels/Vectors.h"
#include "runtime/support/Error.h"

namespace sluice::runtime::cpu {

void requireProcessor(const Plan &plan) {
  if (plan.host_code && plan.host_code->level > processorLevel())
    fail(SLUICE_UNAVAILABLE,
         "the program needs an x86-64-v{} processor, got x86-64-v{}; compile it on this machine",
         plan.host_code->level, processorLevel());
}

} // namespace sluice::runtime::cpu
