#include "runtime/executor/Sizes.h"

#include "runtime/cpu/kernels/Library.h"
#include "runtime/library/Signature.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <optional>

namespace sluice::runtime {
namespace {

using format::SizeOp;

/// Nothing on overflow.
std::optional<int64_t> compute(SizeOp op, int64_t left, int64_t right) {
  // No product or quotient of two 64-bit numbers overflows this.
  __int128 exact = left;
  switch (op) {
  case SizeOp::Add:
    exact += right;
    break;
  case SizeOp::Sub:
    exact -= right;
    break;
  case SizeOp::Mul:
    exact *= right;
    break;
  case SizeOp::Div:
    exact = right == 0 ? 0 : exact / right;
    break;
  default:
    return op == SizeOp::Min ? std::min(left, right) : std::max(left, right);
  }
  auto result = static_cast<int64_t>(exact);
  return result == exact ? std::optional(result) : std::nullopt;
}

/// The location of the first buffer whose size is computed from this one, ready to start a message.
std::string locateUse(const Plan &plan, uint32_t size) {
  std::vector<bool> depends(plan.sizes.size());
  depends[size] = true;
  for (size_t later = size + 1; later < depends.size(); ++later) {
    const format::SizeT &entry = *plan.sizes[later];
    depends[later] =
        entry.op != SizeOp::Argument && entry.op != SizeOp::Read &&
        std::ranges::any_of(entry.operands, [&](uint32_t term) { return depends[term]; });
  }
  for (const auto &buffer : plan.buffers)
    if (isLaidOut(*buffer) && depends[buffer->bytes] && !buffer->location.empty())
      return buffer->location + ": ";
  return "";
}

int64_t scratchBytes(const format::SizeT &size, const Frame &frame, const Backend &backend) {
  std::array<ElementType, maxOperands> types;
  std::array<int64_t, maxOperands> capacities;
  std::ranges::transform(size.types, types.begin(), libraryType);
  // Requirements, which refuse a negative capacity in the program's own words, come after sizes.
  std::ranges::transform(size.operands, capacities.begin(), [&](uint32_t operand) {
    return std::max<int64_t>(frame.sizes[operand], 0);
  });
  ScratchQuery query{.readTypes = {types.data(), size.types.size()},
                     .capacities = {capacities.data(), size.operands.size()}};
  return size.on_host ? cpu::findKernel(size.kernel)->scratchBytes(query)
                      : backend.scratchBytes(size.kernel, query);
}

} // namespace

int64_t evaluateSize(const Plan &plan, uint32_t index, const Frame &frame,
                     const Arguments &arguments, Backend &backend) {
  const format::SizeT &size = *plan.sizes[index];
  switch (size.op) {
  case SizeOp::Constant:
    return size.constant;
  case SizeOp::Argument:
    return arguments.extent(size.operands[0], size.operands[1]);
  case SizeOp::Read:
    backend.admitHost();
    return frame.readCount(size.operands[0]);
  case SizeOp::Scratch:
    return scratchBytes(size, frame, backend);
  default:
    int64_t left = frame.sizes[size.operands[0]], right = frame.sizes[size.operands[1]];
    if (std::optional<int64_t> result = compute(size.op, left, right))
      return *result;
    fail(SLUICE_INVALID_ARGUMENT, "{}a size is too large: {}({}, {}) overflows 64 bits",
         locateUse(plan, index), format::EnumNameSizeOp(size.op), left, right);
  }
}

} // namespace sluice::runtime
