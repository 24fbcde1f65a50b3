#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/Vectors.h"
#include "test/runtime/kernels/Machine.h"

#include <algorithm>
#include <thread>
#include <vector>

namespace sluice::runtime::test {
namespace {

class ThreadPerPart final : public cpu::Workers {
  int64_t concurrency() const override { return 5; }

  void run(int64_t parts, const void *closure, void (*call)(const void *, int64_t)) override {
    std::vector<std::jthread> threads;
    threads.reserve(parts);
    for (int64_t part = parts - 1; part >= 0; --part)
      threads.emplace_back(call, closure, part);
  }
};

class CpuMachine final : public Machine {
  std::shared_ptr<std::byte> allocate(int64_t bytes) override {
    static constexpr std::align_val_t alignment{256};
    return {static_cast<std::byte *>(operator new(bytes, alignment)),
            [](std::byte *memory) { operator delete(memory, alignment); }};
  }

  void copy(void *target, const void *source, int64_t bytes) override {
    std::copy_n(static_cast<const std::byte *>(source), bytes, static_cast<std::byte *>(target));
  }

  void fill(void *target, std::byte value, int64_t bytes) override {
    std::fill_n(static_cast<std::byte *>(target), bytes, value);
  }

  int64_t scratchBytes(std::string_view kernel, const ScratchQuery &query) override {
    return cpu::findKernel(kernel)->scratchBytes(query);
  }

  void run(std::string_view kernel, const Operands &operands) override {
    cpu::findKernel(kernel)->run(operands, workers);
  }

  ThreadPerPart workers;
};

} // namespace

std::unique_ptr<Machine> openCpu(int highestLevel) {
  cpu::kernelLevel = std::min(cpu::processorLevel(), highestLevel);
  return std::make_unique<CpuMachine>();
}

} // namespace sluice::runtime::test
