#include "runtime/executor/Callbacks.h"

#include "runtime/executor/Checks.h"
#include "runtime/support/Error.h"

#include <fmt/ranges.h>

namespace sluice::runtime {

void Callbacks::set(std::string_view name, sluice_callback function, void *user) {
  auto found = std::ranges::find(plan.callbacks, name);
  if (found == plan.callbacks.end())
    fail(SLUICE_INVALID_ARGUMENT, "the program has no callback '{}'; it has [{}]", name,
         fmt::join(plan.callbacks, ", "));
  functions[found - plan.callbacks.begin()] = {function, user};
}

void Callbacks::requireReady() const {
  if (isRunning)
    fail(SLUICE_INVALID_ARGUMENT, "a callback must not make a call on the context that runs it");
  for (size_t index = 0; index < functions.size(); ++index)
    if (!functions[index].call)
      fail(SLUICE_INVALID_ARGUMENT, "callback '{}' is not set", plan.callbacks[index]);
}

void Callbacks::run(const format::StepT &step, const Frame &frame) {
  const format::CallbackT &callback = *step.command.AsCallback();
  testErrorRecord(plan, static_cast<const uint64_t *>(frame.buffers[callback.errors]));

  shapes.clear();
  for (const format::Extent &extent : callback.extents)
    shapes.push_back(extent.buffer() < 0 ? frame.sizes[extent.size()]
                                         : frame.readCount(extent.buffer()));
  tensors.clear();
  int64_t *shape = shapes.data();
  for (const auto *operands : {&callback.reads, &callback.writes})
    for (const format::Operand &operand : *operands) {
      auto rank = static_cast<int>(callback.ranks[tensors.size()]);
      tensors.push_back({.data = frame.buffers[operand.buffer()],
                         .device = {kDLCPU, 0},
                         .ndim = rank,
                         .dtype = dlpackType(operand.element()),
                         .shape = std::exchange(shape, shape + rank),
                         .strides = nullptr,
                         .byte_offset = 0});
    }

  auto [call, user] = functions[callback.callee];
  size_t reads = callback.reads.size();
  isRunning = true;
  std::unique_ptr<bool, decltype([](bool *flag) { *flag = false; })> onExit(&isRunning);
  if (int code = call(user, tensors.data(), reads, tensors.data() + reads, callback.writes.size()))
    fail(SLUICE_CALLBACK_FAILED, "{}: callback '{}' returned {}", step.location,
         plan.callbacks[callback.callee], code);
}

} // namespace sluice::runtime
