#pragma once

#include "runtime/cuda/Recorder.h"
#include "runtime/library/SparseProduct.h"

/// `dot` with at most one column.
namespace sluice::runtime::cuda::dot_vector {

int64_t scratchBytes(ElementType, ProductShape<int64_t> capacities, const Chip &);

void record(const Operands &, const Chip &, Recorder &);

} // namespace sluice::runtime::cuda::dot_vector
