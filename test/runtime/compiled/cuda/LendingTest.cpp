#include "test/runtime/compiled/Source.h"
#include "test/runtime/compiled/cuda/Gate.h"

#include <thread>

namespace sluice::test {
namespace {

using runtime::cuda::createStream;
using runtime::cuda::Stream;

class Lending : public TargetTest {
protected:
  /// The first call allocates and loads, which may wait.
  void warmUp() {
    start(build(lookUpSource));
    bind(0, words(sequence(10, 100)));
    bind(1, words({0, 0, 0}));
    run();
  }

  static void copyWord(Tensor &target, const void *source, const Stream &stream) {
    SLUICE_CUDA_CALL(cudaMemcpyAsync, target.view().data, source, 8, cudaMemcpyDefault,
                     stream.get());
  }
};

TEST_P(Lending, AnotherStreamSeesTheStepAndTheHostNeverWaits) {
  warmUp();
  Tensor count = words({-1});
  bind(1, words({3, 4, 3}));
  Stream producer = createStream(), consumer = createStream();
  CountedOwner owner, later;
  Gate gate(producer.get());
  Results results = enqueue(producer.get());
  owner.giveTo(handle());
  const int64_t *onDevice = peek(results).counts[0];
  succeed(sluice_results_lend(results.get(), consumer.get()));
  copyWord(count, onDevice, consumer);
  later.giveTo(handle());
  EXPECT_EQ(owner.releases, 0);
  EXPECT_TRUE(gate.isHolding());

  gate.open();
  SLUICE_CUDA_CALL(cudaStreamSynchronize, consumer.get());
  EXPECT_EQ(download(count.view()), Words{2});
  cudaPointerAttributes attributes;
  SLUICE_CUDA_CALL(cudaPointerGetAttributes, &attributes, onDevice);
  EXPECT_EQ(attributes.type, cudaMemoryTypeDevice);
  results.reset();
  stop();
}

TEST_P(Lending, MemoryIsNotReusedWhileABorrowerMayReadIt) {
  warmUp();
  Tensor seen = words({-1}), otherIds = words({9, 9, 9});
  Stream producer = createStream(), consumer = createStream();
  Results first = enqueue(producer.get());
  void *memory = peek(first, 1).value.values.data;
  succeed(sluice_results_lend(first.get(), consumer.get()));
  Gate gate(consumer.get());
  copyWord(seen, memory, consumer);
  first.reset();

  bind(1, otherIds);
  Results second = enqueue(producer.get());
  EXPECT_EQ(peek(second, 1).value.values.data, memory);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  gate.open();
  EXPECT_EQ(download(seen.view()), Words{100});
  EXPECT_EQ(values(second, 1), Words{109});
}

SLUICE_ON_TARGETS(Lending, Target::CudaGraphs, Target::CudaStreams);

} // namespace
} // namespace sluice::test
