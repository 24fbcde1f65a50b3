#include "runtime/cuda/Handles.h"
#include "test/runtime/compiled/Source.h"

#include <atomic>
#include <complex>
#include <thread>

namespace sluice::test {
namespace {

using runtime::cuda::createStream;
using runtime::cuda::Owned;
using runtime::cuda::Stream;
using Executable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

constexpr std::string_view incrementSource = R"(
func.func @f(%s: !graph.state<?xi64>) {
  %old = graph.read %s : !graph.state<?xi64>
  %new = linalg.map ins(%old : tensor<?xi64>) outs(%old : tensor<?xi64>) (%a: i64, %b: i64) {
    %one = arith.constant 1 : i64
    %sum = arith.addi %a, %one : i64
    linalg.yield %sum : i64
  }
  graph.write %s, %new : !graph.state<?xi64>
  return
})";

class Capture : public TargetTest {
protected:
  void SetUp() override {
    TargetTest::SetUp();
    if (!IsSkipped())
      stream = createStream();
  }

  /// In the mode that forbids the most. Only the executable is kept.
  Executable capture(const std::function<void()> &body) {
    SLUICE_CUDA_CALL(cudaStreamBeginCapture, stream.get(), cudaStreamCaptureModeGlobal);
    EXPECT_NO_THROW(body());
    cudaGraph_t graph;
    SLUICE_CUDA_CALL(cudaStreamEndCapture, stream.get(), &graph);
    Owned<cudaGraph_t, cudaGraphDestroy> owned(graph);
    cudaGraphExec_t executable;
    SLUICE_CUDA_CALL(cudaGraphInstantiate, &executable, graph, 0);
    return Executable(executable);
  }

  void replay(const Executable &executable) {
    SLUICE_CUDA_CALL(cudaGraphLaunch, executable.get(), stream.get());
  }

  Words settled(Tensor &tensor) {
    SLUICE_CUDA_CALL(cudaStreamSynchronize, stream.get());
    return download(tensor.view());
  }

  void overwrite(Tensor &tensor, const Words &elements) {
    SLUICE_CUDA_CALL(cudaStreamSynchronize, stream.get());
    succeed(sluice_memory_copy(gpu, tensor.view().data, cpu, elements.data(), 8 * elements.size()));
  }

  Stream stream;
};

TEST_P(Capture, RunsNothingUntilTheReplays) {
  start(build(incrementSource));
  Tensor state = words({0});
  bind(0, state);
  for (int call = 0; call < 3; ++call)
    run();
  Executable graph = capture([&] { enqueue(stream.get()); });
  EXPECT_EQ(settled(state), Words{3});
  replay(graph);
  replay(graph);
  EXPECT_EQ(settled(state), Words{5});
  run();
  EXPECT_EQ(settled(state), Words{6});
}

TEST_P(Capture, CallsSitBetweenTheCallersNodes) {
  start(build(incrementSource));
  Tensor state = words({0}), input = words({40}), seen = words({0}), wider = words({7, 8});
  bind(0, state);
  auto copy = [&](Tensor &target, Tensor &source) {
    SLUICE_CUDA_CALL(cudaMemcpyAsync, target.view().data, source.view().data, 8, cudaMemcpyDefault,
                     stream.get());
  };
  Executable graph = capture([&] {
    copy(state, input);
    enqueue(stream.get());
    enqueue(stream.get());
    copy(seen, state);
    bind(0, wider);
    enqueue(stream.get());
  });
  replay(graph);
  replay(graph);
  EXPECT_EQ(settled(seen), Words{42});
  EXPECT_EQ(settled(wider), (Words{9, 10}));
}

TEST_P(Capture, EachReplayGivesItsOwnCountOrError) {
  start(build(lookUpSource));
  Tensor ids = words({1, 1, 1});
  bind(0, words(sequence(10, 100)));
  bind(1, ids);
  Results results;
  Executable graph = capture([&] {
    results = enqueue(stream.get());
    sluice_value value;
    EXPECT_TRUE(failed(sluice_results_get(results.get(), 0, &value), SLUICE_INVALID_ARGUMENT,
                       "not been replayed"));
  });
  EXPECT_TRUE(peek(results).is_captured);
  replay(graph);
  EXPECT_EQ(values(results, 1), Words{101});
  overwrite(ids, {1, 10, 1});
  replay(graph);
  EXPECT_TRUE(failed(sluice_results_wait(results.get()), SLUICE_CHECK_FAILED, "index 10"));
  overwrite(ids, {5, 3, 4});
  replay(graph);
  EXPECT_EQ(values(results, 1), (Words{103, 104, 105}));
}

TEST_P(Capture, TheGraphKeepsAllThatItNeedsAndThenLetsGo) {
  start(build(lookUpSource));
  bind(0, words(sequence(10, 100)));
  bind(1, words({2, 2}));
  CountedOwner owner;
  int64_t two = 2;
  DLTensor entries = noTensor;
  Executable graph = capture([&] {
    entries = peek(enqueue(stream.get()), 1).value.values;
    owner.giveTo(handle());
  });
  entries.shape = &two;
  stop();
  Tensor thief = words(Words(1 << 20, 7));
  replay(graph);
  EXPECT_EQ(settled(thief), Words(1 << 20, 7));
  EXPECT_EQ(download(entries).front(), 102);
  EXPECT_EQ(owner.releases, 0);

  // CUDA lets go on a thread of its own.
  graph.reset();
  for (int tries = 0; owner.releases == 0 && tries < 1000; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    sluice_context_release(nullptr);
  }
  EXPECT_EQ(owner.releases, 1);
}

TEST_P(Capture, TakesBranchesAndLoops) {
  start(build(R"(
func.func @collatz(%start: tensor<1xi64>) -> i64 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %three = arith.constant 3 : i64
  %first = tensor.extract %start[%c0] : tensor<1xi64>
  %end:2 = scf.while (%n = %first, %steps = %zero) : (i64, i64) -> (i64, i64) {
    %goes = arith.cmpi sgt, %n, %one : i64
    scf.condition(%goes) %n, %steps : i64, i64
  } do {
  ^bb0(%n: i64, %steps: i64):
    %isOdd = arith.trunci %n : i64 to i1
    %next = scf.if %isOdd -> i64 {
      %triple = arith.muli %n, %three : i64
      %up = arith.addi %triple, %one : i64
      scf.yield %up : i64
    } else {
      %half = arith.shrsi %n, %one : i64
      scf.yield %half : i64
    }
    %more = arith.addi %steps, %one : i64
    scf.yield %next, %more : i64, i64
  }
  return %end#1 : i64
})"));
  Tensor first = words({27});
  bind(0, first);
  Results results;
  Executable graph = capture([&] { results = enqueue(stream.get()); });
  replay(graph);
  EXPECT_EQ(values(results), Words{111});
  overwrite(first, {6});
  replay(graph);
  EXPECT_EQ(values(results), Words{8});
}

class CapturedTransforms : public Capture {
protected:
  void startOnImpulse(int64_t length) {
    std::vector<float> impulse(length);
    impulse.front() = 1;
    start(program);
    bind(0, Tensor(gpu, f32, impulse));
  }

  void expectOnes(const Executable &graph, const Results &results, int64_t length) {
    replay(graph);
    auto bins = values<std::complex<float>>(results);
    EXPECT_EQ(bins.size(), length / 2 + 1);
    for (std::complex<float> bin : bins)
      ASSERT_LT(std::abs(bin - 1.0F), 1e-4) << length;
  }

  Program program = build(R"(
func.func @f(%x: tensor<?xf32>) -> tensor<?xcomplex<f32>> {
  %y = graph.rfft %x : tensor<?xf32> -> tensor<?xcomplex<f32>>
  return %y : tensor<?xcomplex<f32>>
})");
};

TEST_P(CapturedTransforms, EvenTheFirstContextAndPlanAreMadeInsideIt) {
  for (int64_t length :
       {1, 4096, 1 << 22, 59'049, 17 * 19 * 23, 113, 127, 254, 127 * 127, 101'000}) {
    SCOPED_TRACE(length);
    Results results;
    Executable graph = capture([&] {
      startOnImpulse(length);
      results = enqueue(stream.get());
      stop();
    });
    expectOnes(graph, results, length);
  }
}

TEST_P(CapturedTransforms, ALargePrimeFactorIsRefusedUntilItHasAPlan) {
  for (int64_t length : {1031, 8 * 257}) {
    startOnImpulse(length);
    capture([&] {
      sluice_results *refused;
      EXPECT_TRUE(failed(sluice_context_enqueue(handle(), stream.get(), &refused),
                         SLUICE_INVALID_ARGUMENT, "prime factor above 127"));
    });
    run();
    Results results;
    Executable graph = capture([&] { results = enqueue(stream.get()); });
    expectOnes(graph, results, length);
  }
}

TEST_P(Capture, AHostSyncIsRefusedAndTheCaptureStaysValid) {
  CompileOptions eager = optionsForThisMachine();
  eager.sync = SyncMode::Eager;
  start(load(compile(lookUpSource, eager)));
  Tensor table = words({1});
  bind(0, table);
  bind(1, words({0}));
  Executable graph = capture([&] {
    sluice_results *results;
    EXPECT_TRUE(failed(sluice_context_enqueue(handle(), stream.get(), &results),
                       SLUICE_INVALID_ARGUMENT, "cannot be captured"));
    SLUICE_CUDA_CALL(cudaMemsetAsync, table.view().data, 0, 8, stream.get());
  });
  replay(graph);
  EXPECT_EQ(settled(table), Words{0});
  EXPECT_EQ(values(run(), 1), Words{0});
}

TEST_P(Capture, EarlierResultsMayBeLentAndReleasedInsideIt) {
  start(build(lookUpSource));
  bind(0, words({5}));
  bind(1, words({0}));
  Results earlier = enqueue(stream.get());
  succeed(sluice_results_lend(earlier.get(), stream.get()));
  Results results;
  Executable graph = capture([&] {
    succeed(sluice_results_lend(earlier.get(), stream.get()));
    earlier.reset();
    results = enqueue(stream.get());
    succeed(sluice_results_lend(results.get(), stream.get()));
  });
  replay(graph);
  EXPECT_EQ(values(results, 1), Words{5});
  EXPECT_EQ(values(run(), 1), Words{5});
}

TEST_P(Capture, AnotherThreadMayLoadRunAndFreeMeanwhile) {
  Program program = build(lookUpSource);
  Tensor flag = words({1});
  Executable graph = capture([&] {
    std::thread([&] {
      start(program);
      bind(0, words({5, 6}));
      for (int64_t count : {1, 100'000}) {
        bind(1, words(Words(count, 1)));
        EXPECT_EQ(values(run(), 1), Words{6});
      }
      stop();
    }).join();
    SLUICE_CUDA_CALL(cudaMemsetAsync, flag.view().data, 0, 8, stream.get());
  });
  replay(graph);
  EXPECT_EQ(settled(flag), Words{0});
}

TEST_P(Capture, FirstCallsLeaveTheLegacyStreamOfAnotherThreadAlone) {
  Program program = build(incrementSource);
  std::atomic<int> rounds = 0;
  std::jthread neighbour([&](const std::stop_token &token) {
    for (int64_t word = 0; !token.stop_requested(); ++rounds) {
      void *memory = nullptr;
      EXPECT_EQ(cudaMalloc(&memory, sizeof word), cudaSuccess);
      EXPECT_EQ(cudaMemcpy(memory, &word, sizeof word, cudaMemcpyHostToDevice), cudaSuccess);
      EXPECT_EQ(cudaFree(memory), cudaSuccess);
    }
  });
  for (int call = 0; call < 20 || rounds < 20; ++call) {
    start(program);
    Tensor state = words({1});
    bind(0, state);
    run();
    EXPECT_EQ(download(state.view()), Words{2});
  }
}

SLUICE_ON_TARGETS(Capture, Target::CudaGraphs, Target::CudaStreams);
SLUICE_ON_TARGETS(CapturedTransforms, Target::CudaGraphs);

} // namespace
} // namespace sluice::test
