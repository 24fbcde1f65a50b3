#include "runtime/executor/Buffers.h"

#include "runtime/executor/Checks.h"

#include <algorithm>

namespace sluice::runtime {
namespace {

using format::BufferKind;

constexpr DLDevice hostDevice{kDLCPU, 0};

std::shared_ptr<Memory> zeroed(DLDevice device, size_t bytes) {
  auto memory = std::make_shared<Memory>(device, bytes);
  memory->clear();
  return memory;
}

} // namespace

Buffers::Buffers(const Plan &plan, DLDevice device, const Buffers *original)
    : plan(plan), arena(plan, device), resident(plan.buffers.size()) {
  for (size_t index = 0; index < resident.size(); ++index) {
    const format::BufferT &buffer = *plan.buffers[index];
    DLDevice home = locate(buffer.place, device);
    if (buffer.kind == BufferKind::Errors) {
      resident[index] = zeroed(home, errorRecordBytes(plan));
    } else if (original) {
      resident[index] = original->resident[index];
    } else if (buffer.kind == BufferKind::Constant) {
      resident[index] = zeroed(home, paddedSize(buffer.data.size()));
      copyMemory(home, resident[index]->data(), hostDevice, buffer.data.data(), buffer.data.size());
    }
  }
}

void Buffers::place(size_t stage, const Arguments &arguments, Results &call, Backend &backend) {
  arena.place(stage, call, backend);
  uint32_t first = firstBufferOf(plan, stage);
  for (uint32_t index = first; index < plan.stages[stage]->buffers_end; ++index) {
    const format::BufferT &buffer = *plan.buffers[index];
    if (buffer.kind == BufferKind::Argument)
      call.frame().buffers[index] = arguments.address(buffer.argument, buffer.part);
    else if (resident[index])
      call.frame().buffers[index] = resident[index]->data();
  }
}

void Buffers::takeErrors(FailureLog &failures) {
  auto buffer = std::ranges::find(plan.buffers, BufferKind::Errors, &format::BufferT::kind);
  if (buffer == plan.buffers.end())
    return;
  const Memory &record = *resident[buffer - plan.buffers.begin()];
  std::vector<uint64_t> words(record.size() / sizeof(uint64_t));
  copyMemory(hostDevice, words.data(), record.device(), record.data(), record.size());
  record.clear();
  failures.noteReported(words);
  testErrorRecord(plan, words.data());
}

} // namespace sluice::runtime
