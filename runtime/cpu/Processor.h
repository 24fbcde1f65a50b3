#pragma once

#include "runtime/loader/Plan.h"

namespace sluice::runtime::cpu {

/// Refuses a plan whose host code this processor cannot run.
void requireProcessor(const Plan &plan);

} // namespace sluice::runtime::cpu
