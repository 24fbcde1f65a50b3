#include "test/runtime/faults/Faults.h"
#include "test/runtime/FreshProcess.h"
#include "test/runtime/compiled/Source.h"

#if SLUICE_HAS_CUDA
#include "runtime/cuda/Handles.h"
#include "runtime/cuda/vendor/PerDevice.h"
#include "runtime/cuda/vendor/PlanCache.h"
#endif

#include <functional>
#include <thread>

namespace sluice::test {
namespace {

/// Each of these turns `%entries`, the table's at the distinct ids, into an equal `%result`.
constexpr std::string_view onTheHost = R"(
  %all = graph.take %table[%ids] : tensor<?xi64>, tensor<?xi64> -> tensor<?xi64>
  %again = graph.unique %all : tensor<?xi64> -> tensor<?xi64>
  %high = arith.maxsi %entries, %rows {graph.host} : tensor<?xi64>
  %result = arith.minsi %high, %again : tensor<?xi64>)";

constexpr std::string_view inABranch = R"(
  %c0 = arith.constant 0 : index
  %first = tensor.extract %table[%c0] : tensor<?xi64>
  %zero = arith.constant 0 : i64
  %isPositive = arith.cmpi sgt, %first, %zero : i64
  %result = scf.if %isPositive -> tensor<?xi64> {
    %distinct = graph.unique %entries : tensor<?xi64> -> tensor<?xi64>
    scf.yield %distinct : tensor<?xi64>
  } else {
    scf.yield %rows : tensor<?xi64>
  })";

constexpr std::string_view throughLibraries = R"(
  %ones = arith.constant dense<1.0> : tensor<32x32xf32>
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %square = linalg.matmul ins(%ones, %ones : tensor<32x32xf32>, tensor<32x32xf32>)
                          outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %spectra = graph.rfft %square : tensor<32x32xf32> -> tensor<32x17xcomplex<f32>>
  %c0 = arith.constant 0 : index
  %total = tensor.extract %spectra[%c0, %c0] : tensor<32x17xcomplex<f32>>
  %real = complex.re %total : complex<f32>
  %whole = arith.fptosi %real : f32 to i64
  %expected = arith.constant 1024 : i64
  %isRight = arith.cmpi eq, %whole, %expected : i64
  %result = arith.select %isRight, %entries, %rows : tensor<?xi64>)";

std::string fileEndingIn(std::string_view ops) {
  std::string source = R"(
func.func @f(%table: tensor<?xi64>, %ids: tensor<?xi64>) -> tensor<?xi64> {
  %rows = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  %entries = graph.take %table[%rows] : tensor<?xi64>, tensor<?xi64> -> tensor<?xi64>)";
  Compilation compilation = compile(source.append(ops) + "\n  return %result : tensor<?xi64>\n}",
                                    optionsForThisMachine());
  if (!compilation.output)
    throw std::runtime_error(compilation.log);
  return {reinterpret_cast<const char *>(compilation.output->data()), compilation.output->size()};
}

/// After this status, handles can only be released.
struct DeviceFailure {};

/// Calls the runtime. If the fault strikes and is reported, the same call must work next.
template <typename Function, typename... Arguments>
sluice_status attempt(Function function, Arguments... arguments) {
  auto call = [&] {
    faults::Exposure exposed(true);
    return function(arguments...);
  };
  bool wasSpent = !faults::victim().empty();
  sluice_status status = call();
  if (status == SLUICE_OK || status == SLUICE_CHECK_FAILED || wasSpent || faults::victim().empty())
    return status;
  EXPECT_STRNE(sluice_last_error(), "");
  if (faults::victim() == "thread")
    EXPECT_TRUE(failed(status, SLUICE_UNAVAILABLE, "cannot start a thread; raise the limit"));
  if (status == SLUICE_DEVICE_FAILURE)
    throw DeviceFailure();
  return call();
}

template <auto release, typename Handle>
void releaseExposed(Handle *handle) {
  faults::Exposure exposed(true);
  release(handle);
}

using ExposedContext =
    std::unique_ptr<sluice_context,
                    Release<releaseExposed<sluice_context_release, sluice_context>>>;

class Faults : public TargetTest {
protected:
  /// Goes through `life` once for each allocation and CUDA call in it, and fails that one.
  static void failEachInTurn(const std::function<void()> &life) {
    // What the process keeps for good is made here.
    faults::failAfter(-1);
    life();
    int64_t held = settle(0, /*patience=*/50);

    int64_t position = 0;
    for (; !HasFailure(); ++position) {
      faults::failAfter(position);
      try {
        life();
      } catch (const DeviceFailure &) {
        EXPECT_TRUE(onGpu());
      } catch (const std::exception &error) {
        ADD_FAILURE() << error.what();
      }
      EXPECT_LE(settle(held, /*patience=*/1000), held);
      EXPECT_FALSE(HasFailure()) << "after a fault in " << faults::victim() << " at " << position;
      if (faults::victim().empty())
        break;
    }
    EXPECT_GT(position, 20);
    RecordProperty("faults", position);
  }

  /// CUDA lets go of what a graph owned on a thread of its own, a little later.
  static int64_t settle(int64_t goal, int patience) {
#if SLUICE_HAS_CUDA
    auto &plans = runtime::cuda::perDevice<runtime::cuda::PlanCache>(0);
    std::destroy_at(&plans);
    std::construct_at(&plans);
#endif
    for (; onGpu() && patience > 0 && faults::heldResources() > goal; --patience) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      sluice_context_release(nullptr);
    }
    return faults::heldResources();
  }

  /// The arguments outlive the context, which may still be running when a life is cut short.
  void prepare(std::string_view ops) {
    std::string file = fileEndingIn(ops);
    sluice_program *loaded;
    succeed(sluice_program_load(file.data(), file.size(), &loaded));
    program.reset(loaded);
    tensors = {words(sequence(many, 100)), words({7, 2, 7}), words(sequence(many)), words({many})};
  }

  ExposedContext create() {
    sluice_context *context;
    sluice_context_options chosen = options();
    succeed(attempt(sluice_context_create, program.get(), &chosen, &context));
    ExposedContext owned(context);
    use(owned, 0, Table);
    return owned;
  }

  enum Input { Table, FewIds, ManyIds, BadId };

  void use(const ExposedContext &context, size_t index, Input input) {
    sluice_value value = tensors[input].dense();
    succeed(attempt(sluice_context_bind, context.get(), index, &value));
  }

  static void expectEntries(sluice_results *results, Input ids) {
    std::unique_ptr<sluice_results, Release<releaseExposed<sluice_results_release, sluice_results>>>
        owned(results);
    sluice_pending pending;
    succeed(attempt(sluice_results_peek, results, 0, &pending));
    sluice_value value;
    succeed(attempt(sluice_results_get, results, 0, &value));
    EXPECT_EQ(download(value.values), ids == FewIds ? (Words{102, 107}) : sequence(many, 100));
  }

  /// Calls of each kind, with memory that grows, and a failed check between them.
  void makeCalls() {
    CountedOwner owner;
    int kept = 0;
    {
      ExposedContext context = create();
      sluice_results *results;
      use(context, 1, FewIds);
      succeed(attempt(sluice_context_run, context.get(), &results));
      expectEntries(results, FewIds);

      use(context, 1, BadId);
      EXPECT_EQ(attempt(sluice_context_run, context.get(), &results), SLUICE_CHECK_FAILED);

      use(context, 1, ManyIds);
      succeed(attempt(sluice_context_enqueue, context.get(), nullptr, &results));
      Results guard(results);
      succeed(attempt(sluice_context_keep, context.get(), &owner.releases,
                      [](void *releases) { ++*static_cast<int *>(releases); }));
      ++kept;
      succeed(attempt(sluice_results_lend, results, nullptr));
      expectEntries(guard.release(), ManyIds);

      use(context, 1, FewIds);
      succeed(attempt(
          sluice_context_profile, context.get(), [](void *, const sluice_span *) {}, nullptr,
          &results));
      expectEntries(results, FewIds);
    }
    EXPECT_EQ(owner.releases, kept);
  }

  static constexpr int64_t many = 9000;
  Program program;
  std::vector<Tensor> tensors;
};

TEST_P(Faults, WithStreamsAndAHostOp) {
  prepare(onTheHost);
  failEachInTurn([&] { makeCalls(); });
}

TEST_P(Faults, WithABranch) {
  prepare(inABranch);
  failEachInTurn([&] { makeCalls(); });
}

TEST_P(Faults, WithAMatmulAndAnFft) {
  prepare(throughLibraries);
  failEachInTurn([&] { makeCalls(); });
}

SLUICE_ON_EVERY_TARGET(Faults);

using LoadingFaults = Faults;

TEST_P(LoadingFaults, LeaveNothingBehind) {
  std::string file = fileEndingIn(inABranch);
  failEachInTurn([&] {
    sluice_program *loaded;
    succeed(attempt(sluice_program_load, file.data(), file.size(), &loaded));
    EXPECT_EQ(sluice_program_argument_count(loaded), 2U);
    releaseExposed<sluice_program_release>(loaded);
  });
}

SLUICE_ON_TARGETS(LoadingFaults, Target::Cpu);

#if SLUICE_HAS_CUDA
class CaptureFaults : public Faults {
protected:
  /// The caller's graph gets the whole step or none of it, or else the capture is broken.
  void capture(cudaStream_t stream) {
    using runtime::cuda::Owned;
    ExposedContext context = create();
    use(context, 1, FewIds);
    SLUICE_CUDA_CALL(cudaStreamBeginCapture, stream, cudaStreamCaptureModeGlobal);
    sluice_results *results = nullptr;
    sluice_status status = [&] {
      faults::Exposure exposed(true);
      return sluice_context_enqueue(context.get(), stream, &results);
    }();
    cudaGraph_t graph = nullptr;
    bool isBroken = cudaStreamEndCapture(stream, &graph) != cudaSuccess;
    Owned<cudaGraph_t, cudaGraphDestroy> ownedGraph(graph);
    if (status != SLUICE_OK) {
      size_t nodes = 0;
      if (!isBroken)
        SLUICE_CUDA_CALL(cudaGraphGetNodes, graph, nullptr, &nodes);
      EXPECT_EQ(nodes, 0U);
      EXPECT_NE(faults::victim(), "") << sluice_last_error();
      return;
    }
    cudaGraphExec_t executable;
    SLUICE_CUDA_CALL(cudaGraphInstantiate, &executable, graph, 0);
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> ownedExecutable(executable);
    SLUICE_CUDA_CALL(cudaGraphLaunch, executable, stream);
    expectEntries(results, FewIds);
  }
};

TEST_P(CaptureFaults, WithABranch) {
  prepare(inABranch);
  runtime::cuda::Stream stream = runtime::cuda::createStream();
  failEachInTurn([&] { capture(stream.get()); });
}

TEST_P(CaptureFaults, WithAMatmulAndAnFft) {
  prepare(throughLibraries);
  runtime::cuda::Stream stream = runtime::cuda::createStream();
  failEachInTurn([&] { capture(stream.get()); });
}

SLUICE_ON_TARGETS(CaptureFaults, Target::CudaGraphs);

using MissingLibraries = Faults;

TEST_P(MissingLibraries, SayWhatToInstallAndLeaveTheContextUsable) {
  inFreshProcess([&] {
    prepare(throughLibraries);
    ExposedContext context = create();
    use(context, 1, FewIds);
    sluice_results *results;
    for (auto [library, package] :
         {std::pair("libcublasLt", "nvidia-cublas"), std::pair("libcufft", "nvidia-cufft")}) {
      faults::hideLibrary(library);
      EXPECT_TRUE(failed(sluice_context_run(context.get(), &results), SLUICE_UNAVAILABLE, library));
      EXPECT_THAT(sluice_last_error(), testing::HasSubstr(package));
    }
    faults::hideLibrary(nullptr);
    succeed(sluice_context_run(context.get(), &results));
    expectEntries(results, FewIds);
  });
}

SLUICE_ON_TARGETS(MissingLibraries, Target::CudaGraphs);
#endif

} // namespace
} // namespace sluice::test
