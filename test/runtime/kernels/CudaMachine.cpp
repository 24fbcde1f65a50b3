#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/vendor/PerDevice.h"
#include "runtime/cuda/vendor/PlanCache.h"
#include "test/runtime/kernels/Machine.h"

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <vector>

namespace sluice::runtime::test {
namespace {

void require(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(status));
}

int attribute(cudaDeviceAttr name) {
  int value = 0;
  require(cudaDeviceGetAttribute(&value, name, 0));
  return value;
}

class CudaMachine final : public Machine, cuda::Recorder {
public:
  explicit CudaMachine(int multiprocessors)
      : chip{10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                 attribute(cudaDevAttrComputeCapabilityMinor),
             multiprocessors > 0 ? multiprocessors : attribute(cudaDevAttrMultiProcessorCount),
             attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)} {}

private:
  std::shared_ptr<std::byte> allocate(int64_t bytes) override {
    void *memory = nullptr;
    require(cudaMalloc(&memory, bytes));
    return {static_cast<std::byte *>(memory), cudaFree};
  }

  void copy(void *target, const void *source, int64_t bytes) override {
    if (bytes > 0)
      require(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
  }

  void fill(void *target, std::byte value, int64_t bytes) override {
    if (bytes > 0)
      require(cudaMemset(target, std::to_integer<int>(value), bytes));
  }

  int64_t scratchBytes(std::string_view kernel, const ScratchQuery &query) override {
    return cuda::findKernel(kernel)->scratchBytes(query, chip);
  }

  void run(std::string_view kernel, const Operands &operands) override {
    cuda::findKernel(kernel)->record(operands, chip, *this);
    require(cudaDeviceSynchronize());
  }

  /// Lets kernels start early, as the runtime does.
  void record(const void *function, cuda::Geometry geometry,
              std::span<const Argument> arguments) override {
    std::vector<void *> values;
    for (const Argument &argument : arguments)
      values.push_back(const_cast<void *>(argument.value));
    if (geometry.sharedBytes > 0)
      require(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(geometry.sharedBytes)));
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t launch{geometry.grid, geometry.block, geometry.sharedBytes,
                              nullptr,       &early,         chip.architecture >= 90 ? 1U : 0U};
    require(cudaLaunchKernelExC(&launch, function, values.data()));
  }

  void delegate(const cuda::VendorCall &call) override {
    cuda::perDevice<cuda::PlanCache>(0).get(call.problem)->enqueue(call.operands, nullptr);
  }

  cuda::Chip chip;
};

} // namespace

std::unique_ptr<Machine> openCuda(int multiprocessors) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
    return nullptr;
  return std::make_unique<CudaMachine>(multiprocessors);
}

} // namespace sluice::runtime::test
