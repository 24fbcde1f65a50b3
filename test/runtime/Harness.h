#pragma once

#include "test/runtime/ProgramBuilder.h"

#include <memory>
#include <ostream>
#include <vector>

#include <gmock/gmock.h>
#include <sluice/runtime.h>

namespace sluice::test {

template <auto release>
struct Release {
  template <typename Handle>
  void operator()(Handle *handle) const {
    release(handle);
  }
};

using Program = std::unique_ptr<sluice_program, Release<sluice_program_release>>;
using Context = std::unique_ptr<sluice_context, Release<sluice_context_release>>;
using Results = std::unique_ptr<sluice_results, Release<sluice_results_release>>;
using Words = std::vector<int64_t>;

inline constexpr DLDevice cpu{kDLCPU, 0};
inline constexpr DLDevice gpu{kDLCUDA, 0};
inline constexpr DLDevice pinned{kDLCUDAHost, 0};
inline constexpr DLDataType boolean{6, 8, 1};
inline constexpr DLDataType i8{kDLInt, 8, 1};
inline constexpr DLDataType i64{kDLInt, 64, 1};
inline constexpr DLDataType f32{kDLFloat, 32, 1};
inline constexpr DLTensor noTensor{nullptr, cpu, 0, {}, nullptr, nullptr, 0};

/// Ends the test with the runtime's message unless the status is SLUICE_OK.
void succeed(sluice_status status);

/// For EXPECT_TRUE: the call failed so, and its message holds `text`.
testing::AssertionResult failed(sluice_status actual, sluice_status expected,
                                std::string_view text);

Program load(const format::ProgramT &plan);

/// What `malloc` has handed out, which includes the memory of CPU contexts.
int64_t heapBytes();

/// first, first + step, and so on.
Words sequence(int64_t count, int64_t first = 0, int64_t step = 1);

/// Owns the memory of an argument.
class Tensor {
public:
  template <typename T>
  Tensor(DLDevice device, DLDataType dtype, const std::vector<T> &elements, Words shape = {})
      : Tensor(device, dtype, elements.data(), elements.size() * sizeof(T),
               shape.empty() ? Words{std::ssize(elements)} : std::move(shape)) {}

  DLTensor view();
  sluice_value dense() { return {SLUICE_DENSE, view(), noTensor, noTensor, 0}; }

private:
  Tensor(DLDevice device, DLDataType dtype, const void *data, size_t bytes, Words shape);

  DLDevice device;
  DLDataType dtype;
  Words shape;
  std::shared_ptr<void> memory;
};

template <typename T = int64_t>
std::vector<T> download(const DLTensor &tensor) {
  int64_t count = 1;
  for (int axis = 0; axis < tensor.ndim; ++axis)
    count *= tensor.shape[axis];
  std::vector<T> elements(count);
  succeed(sluice_memory_copy(cpu, elements.data(), tensor.device, tensor.data, count * sizeof(T)));
  return elements;
}

sluice_value get(const Results &results, size_t index = 0);

template <typename T = int64_t>
std::vector<T> values(const Results &results, size_t index = 0) {
  return download<T>(get(results, index).values);
}

enum class Target { Cpu, CpuAdversary, CudaGraphs, CudaStreams };

void PrintTo(Target target, std::ostream *out);

/// Holds one context on the target. Skips a CUDA target when there is no GPU.
class TargetTest : public testing::TestWithParam<Target> {
protected:
  void SetUp() override;

  static bool onGpu() {
    return GetParam() == Target::CudaGraphs || GetParam() == Target::CudaStreams;
  }
  static DLDevice device() { return onGpu() ? gpu : cpu; }
  static DLDevice host() { return onGpu() ? pinned : cpu; }
  static Tensor words(const Words &elements) { return {device(), i64, elements}; }
  static sluice_context_options options();

  void start(ProgramBuilder builder, const sluice_context_options &chosen = options());

  void start(const Program &program, const sluice_context_options &chosen = options());
  sluice_context *handle() const { return context.get(); }

  sluice_status tryBind(size_t index, const sluice_value &value);
  /// The tensor's memory is kept until the test ends.
  void bind(size_t index, Tensor tensor);

  sluice_status tryRun();
  Results run();
  Results enqueue(void *stream = nullptr);

  void stop() { context.reset(); }

private:
  std::vector<Tensor> bound;
  Context context;
};

} // namespace sluice::test

#define SLUICE_ON_TARGETS(suite, ...)                                                              \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())
#define SLUICE_ON_EVERY_TARGET(suite)                                                              \
  SLUICE_ON_TARGETS(suite, Target::Cpu, Target::CpuAdversary, Target::CudaGraphs,                  \
                    Target::CudaStreams)
