#include "test/runtime/Harness.h"

#include <stdexcept>

#include <malloc.h>

namespace sluice::test {

void succeed(sluice_status status) {
  if (status != SLUICE_OK)
    throw std::runtime_error(sluice_last_error());
}

testing::AssertionResult failed(sluice_status actual, sluice_status expected,
                                std::string_view text) {
  if (actual == SLUICE_OK)
    return testing::AssertionFailure() << "the call succeeded";
  std::string_view message = sluice_last_error();
  if (actual != expected || message.find(text) == std::string_view::npos)
    return testing::AssertionFailure() << "got status " << actual << ": " << message;
  return testing::AssertionSuccess();
}

Program load(const format::ProgramT &plan) {
  std::vector<std::byte> file = serialize(plan);
  sluice_program *program;
  succeed(sluice_program_load(file.data(), file.size(), &program));
  return Program(program);
}

int64_t heapBytes() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

Words sequence(int64_t count, int64_t first, int64_t step) {
  Words words(count);
  for (int64_t index = 0; index < count; ++index)
    words[index] = first + index * step;
  return words;
}

Tensor::Tensor(DLDevice device, DLDataType dtype, const void *data, size_t bytes, Words shape)
    : device(device), dtype(dtype), shape(std::move(shape)) {
  void *allocated;
  succeed(sluice_memory_allocate(device, bytes, &allocated));
  memory.reset(allocated, [device](void *first) { sluice_memory_free(device, first); });
  succeed(sluice_memory_copy(device, allocated, cpu, data, bytes));
}

DLTensor Tensor::view() {
  return {memory.get(), device, static_cast<int>(shape.size()), dtype, shape.data(), nullptr, 0};
}

sluice_value get(const Results &results, size_t index) {
  sluice_value value;
  succeed(sluice_results_get(results.get(), index, &value));
  return value;
}

void PrintTo(Target target, std::ostream *out) {
  constexpr std::array names = {"Cpu", "CpuAdversary", "CudaGraphs", "CudaStreams"};
  *out << names[static_cast<size_t>(target)];
}

void TargetTest::SetUp() {
  if (onGpu() && sluice_cuda_device_count() == 0)
    GTEST_SKIP() << "no GPU";
}

sluice_context_options TargetTest::options() {
  return {sizeof(sluice_context_options), device(), GetParam() == Target::CudaStreams,
          GetParam() == Target::CpuAdversary ? 1U : 0U};
}

void TargetTest::start(ProgramBuilder builder, const sluice_context_options &chosen) {
  start(load(builder.plan()), chosen);
}

void TargetTest::start(const Program &program, const sluice_context_options &chosen) {
  sluice_context *created;
  succeed(sluice_context_create(program.get(), &chosen, &created));
  context.reset(created);
}

sluice_status TargetTest::tryBind(size_t index, const sluice_value &value) {
  return sluice_context_bind(context.get(), index, &value);
}

void TargetTest::bind(size_t index, Tensor tensor) {
  succeed(tryBind(index, bound.emplace_back(std::move(tensor)).dense()));
}

sluice_status TargetTest::tryRun() {
  sluice_results *results = nullptr;
  sluice_status status = sluice_context_run(context.get(), &results);
  sluice_results_release(results);
  return status;
}

Results TargetTest::run() {
  sluice_results *results;
  succeed(sluice_context_run(context.get(), &results));
  return Results(results);
}

Results TargetTest::enqueue(void *stream) {
  sluice_results *results;
  succeed(sluice_context_enqueue(context.get(), stream, &results));
  return Results(results);
}

} // namespace sluice::test
