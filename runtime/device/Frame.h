#pragma once

#include "runtime/loader/Plan.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace sluice::runtime {

/// What the plan's sizes and buffers stand for in one call. It is filled stage by stage.
struct Frame {
  std::vector<int64_t> sizes;
  std::vector<void *> buffers;
  /// The `Arguments::shapeVersion` that the first stage's sizes were computed and tested for, or 0.
  uint64_t shapeVersion = 0;

  /// On the host. The copy to the plan's error report also leaves its nonzero words here.
  void *failureLog = nullptr;

  /// A size as the length of a copy or a clear.
  size_t byteCount(uint32_t size) const { return std::max<int64_t>(sizes[size], 0); }

  /// The first I64 of a host buffer.
  int64_t readCount(uint32_t buffer) const {
    int64_t count;
    std::memcpy(&count, buffers[buffer], sizeof count);
    return count;
  }

  /// Appends the parameters of a generated kernel.
  void appendArguments(const format::LaunchT &launch, std::vector<int64_t> &words) const {
    for (uint32_t buffer : launch.buffers)
      words.push_back(reinterpret_cast<int64_t>(buffers[buffer]));
    for (uint32_t size : launch.sizes)
      words.push_back(sizes[size]);
  }
};

} // namespace sluice::runtime
