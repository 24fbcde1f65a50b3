#pragma once

#include "runtime/cuda/Recorder.h"
#include "runtime/loader/Plan.h"

#include <set>

namespace sluice::runtime::cuda {

/// The runtime's own `__global__` functions that a plan may launch, as long as its dynamic sizes
/// stay below 2^31. Generated kernels are not among them. Nothing here calls CUDA.
std::set<const void *> findRepertoire(const Plan &plan, const Chip &chip);

} // namespace sluice::runtime::cuda
