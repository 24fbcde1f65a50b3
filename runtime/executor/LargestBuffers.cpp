#include "runtime/executor/LargestBuffers.h"

#include <algorithm>

#include <fmt/format.h>

namespace sluice::runtime {

std::string listLargest(const Plan &plan, const Frame &frame, std::vector<uint32_t> buffers) {
  constexpr size_t mostNamed = 3;
  auto bytesOf = [&](uint32_t index) { return frame.byteCount(plan.buffers[index]->bytes); };
  std::ranges::sort(buffers, std::greater(), bytesOf);
  buffers.resize(std::min(buffers.size(), mostNamed));

  std::string largest = "The largest buffers:";
  for (uint32_t index : buffers) {
    const format::BufferT &buffer = *plan.buffers[index];
    largest += fmt::format("\n  {} bytes for {}{}{}", bytesOf(index),
                           buffer.kind == format::BufferKind::Output ? "a result" : "a temporary",
                           buffer.location.empty() ? "" : " at ", buffer.location);
  }
  return largest;
}

} // namespace sluice::runtime
