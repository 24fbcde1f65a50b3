#include "test/runtime/FreshProcess.h"
#include "test/runtime/compiled/Source.h"
#include "test/runtime/compiled/cuda/Gate.h"

#include <sys/wait.h>

namespace sluice::test {
namespace {

/// The status with which a forked child ends, if `answer` gives its exit code.
int askChild(int (*answer)()) {
  pid_t child = fork();
  if (child == 0)
    _exit(answer());
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST(Startup, AForkedChildCountsNoGpuWhereItsParentFoundNone) {
  auto body = [] {
    // This program has a CUDA runtime of its own, as PyTorch does.
    int count = 0;
    EXPECT_NE(cudaGetDeviceCount(&count), cudaSuccess);
    EXPECT_EQ(askChild(sluice_cuda_device_count), 0);
  };
  inFreshProcess(body, "CUDA_VISIBLE_DEVICES", "");
}

using GpuStartup = TargetTest;

TEST_P(GpuStartup, AForkedChildIsToldToSpawn) {
  auto isUntold = []() -> int {
    void *memory;
    return !failed(sluice_memory_allocate(gpu, 8, &memory), SLUICE_UNAVAILABLE, "spawn");
  };
  EXPECT_EQ(askChild(isUntold), 0);
}

TEST_P(GpuStartup, TheFirstCallOfEachSizeWaitsForNoKernelToLoad) {
  inFreshProcess([&] {
    Program program = build(lookUpSource);
    runtime::cuda::Stream stream = runtime::cuda::createStream();
    for (int64_t count : {3, 20'000, 500'000}) {
      start(program);
      bind(0, words(sequence(count, 100)));
      bind(1, words(sequence(count, count - 1, -1)));
      Gate gate(stream.get());
      Results results = enqueue(stream.get());
      EXPECT_TRUE(gate.isHolding()) << count;
      gate.open();
      EXPECT_EQ(values(results, 1), sequence(count, 100));
    }
  });
}

/// The driver then ignores all machine code, as it must on a GPU later than any that it is for.
TEST_P(GpuStartup, PtxAloneServes) {
  auto body = [&] {
    CompileOptions options;
    options.targets = {"sm_80"};
    Program program = load(compile(R"(
      func.func @f(%x: tensor<?xi64>, %y: tensor<?xi64>) -> tensor<?x1xi64> {
        %mask = arith.cmpi slt, %x, %y : tensor<?xi64>
        %kept = graph.nonzero %mask : tensor<?xi1> -> tensor<?x1xi64>
        return %kept : tensor<?x1xi64>
      })",
                                   options));
#ifdef SLUICE_LIBRARY_HAS_PTX
    start(program);
    bind(0, words({1, 9, 3}));
    bind(1, words({5, 5, 5}));
    EXPECT_EQ(values(run()), (Words{0, 2}));
#else
    EXPECT_THAT([&] { start(program); }, testing::ThrowsMessage<std::runtime_error>(
                                             testing::HasSubstr("CMAKE_CUDA_ARCHITECTURES")));
#endif
  };
  inFreshProcess(body, "CUDA_FORCE_PTX_JIT", "1");
}

SLUICE_ON_TARGETS(GpuStartup, Target::CudaGraphs, Target::CudaStreams);

} // namespace
} // namespace sluice::test
