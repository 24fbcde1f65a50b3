#pragma once

#include <cstdint>

#include <driver_types.h>

namespace sluice::runtime::cuda {

/// Keeps a stream busy for so long.
void delay(cudaStream_t stream, int64_t nanoseconds);

} // namespace sluice::runtime::cuda
