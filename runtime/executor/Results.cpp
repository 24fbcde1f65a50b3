#include "runtime/executor/Results.h"

#include "runtime/executor/Checks.h"
#include "runtime/support/Error.h"

namespace sluice::runtime {
namespace {

/// The count of a captured call until its first replay.
constexpr int64_t notYetCounted = -1;

} // namespace

Results::Results(std::shared_ptr<const Program> program, DLDevice device,
                 std::unique_ptr<Fence> fence, std::shared_ptr<FailureLog> failures)
    : program(std::move(program)), device(device), fence(std::move(fence)),
      failures(std::move(failures)) {
  const Plan &plan = this->program->plan();
  callFrame.sizes.resize(plan.sizes.size());
  callFrame.buffers.resize(plan.buffers.size());
  callFrame.failureLog = this->failures->words();
  stageOutputs.resize(plan.stages.size());
  views.resize(plan.results.size());
}

void Results::finishLater(Backend &backend) {
  backend.signal(*fence);
  state = State::Running;
}

void Results::finishNow(Backend &backend) {
  backend.drain();
  state = State::Finished;
}

void Results::finishCaptured(Backend &backend) {
  const Plan &plan = program->plan();
  if (plan.error_report >= 0)
    *static_cast<uint64_t *>(callFrame.buffers[plan.error_report]) = 0;
  for (const auto &result : plan.results)
    for (const format::Extent &extent : result->extents)
      if (extent.buffer() >= 0)
        *static_cast<int64_t *>(callFrame.buffers[extent.buffer()]) = notYetCounted;
  backend.signal(*fence);
  state = State::Captured;
}

void Results::wait() {
  if (state != State::Finished)
    fence->wait();
  if (state == State::Running)
    state = State::Finished;
  const Plan &plan = program->plan();
  if (plan.error_report < 0)
    return;
  const auto *report = static_cast<const uint64_t *>(callFrame.buffers[plan.error_report]);
  size_t bytes = callFrame.byteCount(plan.buffers[plan.error_report]->bytes);
  failures->noteReported({report, bytes / sizeof(uint64_t)});
  testErrorRecord(plan, report);
}

sluice_value Results::get(size_t index) {
  const format::ResultT &result = resultAt(index);
  wait();
  return describe(result, views[index].exact, /*exact=*/true);
}

sluice_pending Results::peek(size_t index) {
  const format::ResultT &result = resultAt(index);
  std::vector<const int64_t *> &counts = views[index].counts;
  counts.resize(result.extents.size());
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    bool onDevice = axis < result.device_counts.size() && result.device_counts[axis] >= 0;
    int32_t buffer = onDevice ? result.device_counts[axis] : result.extents[axis].buffer();
    counts[axis] = buffer < 0 ? nullptr : static_cast<const int64_t *>(callFrame.buffers[buffer]);
  }
  return {.value = describe(result, views[index].atCapacity, /*exact=*/false),
          .counts = counts.data(),
          .is_captured = state == State::Captured};
}

const format::ResultT &Results::resultAt(size_t index) const {
  if (index >= views.size())
    fail(SLUICE_INVALID_ARGUMENT, "the result index must be below {}, got {}", views.size(), index);
  return *program->plan().results[index];
}

int64_t Results::liveSize(const format::ResultT &result, const format::Extent &extent) const {
  int64_t capacity = callFrame.sizes[extent.size()];
  if (extent.buffer() < 0)
    return capacity;
  int64_t count = callFrame.readCount(extent.buffer());
  if (count == notYetCounted && state == State::Captured)
    fail(SLUICE_INVALID_ARGUMENT,
         "the shape of result '{}' depends on the data, and the graph that captured the call has "
         "not been replayed yet; use its capacity and its count instead",
         result.type->name);
  if (count < 0 || count > capacity)
    fail(SLUICE_INVALID_PROGRAM, "the program gave result '{}' a count of {}, outside [0, {}]",
         result.type->name, count, capacity);
  return count;
}

sluice_value Results::describe(const format::ResultT &result, Shapes &shape, bool exact) const {
  auto sizeOf = [&](const format::Extent &extent) {
    return exact ? liveSize(result, extent) : callFrame.sizes[extent.size()];
  };
  format::Storage storage = result.type->storage;
  shape.values.resize(storage == format::Storage::Csr ? 1 : result.type->shape.size());
  for (size_t axis = 0; axis < shape.values.size(); ++axis)
    shape.values[axis] = sizeOf(result.extents[axis]);

  constexpr DLTensor absent{nullptr, {kDLCPU, 0}, 0, {}, nullptr, nullptr, 0};
  sluice_value value{.storage = static_cast<sluice_storage>(storage),
                     .values = view(result.parts[Values], result.type->element, shape.values),
                     .indices = absent,
                     .offsets = absent,
                     .index_limit = 0};
  if (storage == format::Storage::Dense)
    return value;

  shape.values.front() = sizeOf(result.extents.back());
  value.indices = view(result.parts[Indices], format::ElementType::I64, {shape.values.data(), 1});
  value.index_limit = sizeOf(result.extents[storage == format::Storage::Csr ? 1 : 0]);
  if (storage == format::Storage::Csr) {
    shape.offsets = sizeOf(result.extents.front()) + 1;
    value.offsets = view(result.parts[Offsets], format::ElementType::I64, {&shape.offsets, 1});
  }
  return value;
}

DLTensor Results::view(uint32_t buffer, format::ElementType element,
                       std::span<int64_t> shape) const {
  DLDevice home = locate(program->plan().buffers[buffer]->place, device);
  // DLPack numbers GPUs only.
  if (home.device_type != kDLCUDA)
    home.device_id = 0;
  return {.data = callFrame.buffers[buffer],
          .device = home,
          .ndim = static_cast<int>(shape.size()),
          .dtype = dlpackType(element),
          .shape = shape.data(),
          .strides = nullptr,
          .byte_offset = 0};
}

} // namespace sluice::runtime
