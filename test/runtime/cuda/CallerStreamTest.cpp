#include "runtime/cuda/Handles.h"
#include "test/runtime/Harness.h"

#include <thread>

namespace sluice::test {
namespace {

using runtime::cuda::createStream;
using runtime::cuda::Stream;

class CallerStreams : public TargetTest {
protected:
  /// Each call slowly doubles `state`.
  void startDoubling(Tensor state) {
    ProgramBuilder builder;
    uint32_t total = builder.part(builder.argument("total", {1}));
    builder.plan().arguments[0]->state = true;
    uint32_t one = builder.constant(1);
    uint32_t before = builder.slot(builder.words(one));
    builder.copy(total, before, builder.words(one));
    builder.add(before, before, total, one, delayed);
    start(std::move(builder));
    bind(0, std::move(state));
  }
};

TEST_P(CallerStreams, ACallSitsBetweenTheCallersWork) {
  Tensor state = words({0}), input = words({21}), seen = words({0});
  startDoubling(state);
  Stream stream = createStream();
  auto copy = [&](Tensor &target, Tensor &source) {
    SLUICE_CUDA_CALL(cudaMemcpyAsync, target.view().data, source.view().data, 8, cudaMemcpyDefault,
                     stream.get());
  };
  enqueue(stream.get());
  copy(state, input);
  enqueue(stream.get());
  copy(seen, state);
  SLUICE_CUDA_CALL(cudaStreamSynchronize, stream.get());
  EXPECT_EQ(download(seen.view()), Words{42});
}

TEST_P(CallerStreams, AHostStepFollowsTheCallersWork) {
  ProgramBuilder builder;
  builder.argument("x", {1});
  builder.plan().arguments[0]->place = format::Place::Host;
  uint32_t x = builder.part(0), one = builder.constant(1);
  uint32_t twice = builder.output(builder.words(one), format::Place::Host);
  builder.onHost([&] { builder.add(x, x, twice, one); });
  builder.result({twice}, {{one, -1}});
  start(std::move(builder));

  Tensor input(pinned, i64, Words{0});
  bind(0, input);
  run();
  Stream stream = createStream();
  auto writeLate = [](void *word) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    *static_cast<int64_t *>(word) = 21;
  };
  SLUICE_CUDA_CALL(cudaLaunchHostFunc, stream.get(), writeLate, input.view().data);
  EXPECT_EQ(values(enqueue(stream.get())), Words{42});
}

TEST_P(CallerStreams, CallsKeepTheirOrderAcrossStreams) {
  Tensor state = words({1});
  startDoubling(state);
  for (int round = 0; round < 3; ++round) {
    enqueue(createStream().get());
    enqueue(createStream().get());
    enqueue(nullptr);
    enqueue(cudaStreamPerThread);
  }
  run();
  EXPECT_EQ(download(state.view()), Words{1 << 13});
}

SLUICE_ON_TARGETS(CallerStreams, Target::CudaGraphs, Target::CudaStreams);

} // namespace
} // namespace sluice::test
