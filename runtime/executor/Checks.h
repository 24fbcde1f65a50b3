#pragma once

#include "runtime/device/Frame.h"

namespace sluice::runtime {

/// Fails with the check of the stage's first requirement that does not hold.
void testRequirements(const Plan &plan, const format::StageT &stage, const Frame &frame);

/// With room for each of the plan's checks.
size_t errorRecordBytes(const Plan &plan);

/// Fails with the check that an error record in host memory names, if there is one.
void testErrorRecord(const Plan &plan, const uint64_t *record);

} // namespace sluice::runtime
