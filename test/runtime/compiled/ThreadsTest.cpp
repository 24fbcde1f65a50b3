#include "test/runtime/compiled/Source.h"

#include <barrier>
#include <complex>
#include <future>
#include <numbers>

#include <fmt/format.h>

namespace sluice::test {
namespace {

constexpr int threadCount = 16;
constexpr int roundCount = 2;
/// Together they need more FFT plans than a device keeps.
constexpr int lengthsPerRound = 10;

/// The transform is on a numbered device, which some threads are the first to use.
std::string transformOn(int device) {
  return fmt::format(R"(
func.func @f(%x: tensor<?xf32>) -> tensor<?xcomplex<f32>> {{
  %y = graph.rfft %x {{graph.device = {}}} : tensor<?xf32> -> tensor<?xcomplex<f32>>
  return %y : tensor<?xcomplex<f32>>
}})",
                     device);
}

class ManyThreads : public TargetTest {
protected:
  static Context createContext(const Program &program) {
    sluice_context_options chosen = options();
    sluice_context *context;
    succeed(sluice_context_create(program.get(), &chosen, &context));
    return Context(context);
  }

  static Results call(const Context &context, std::vector<Tensor> &arguments) {
    for (size_t index = 0; index < arguments.size(); ++index) {
      sluice_value value = arguments[index].dense();
      succeed(sluice_context_bind(context.get(), index, &value));
    }
    sluice_results *results;
    succeed(sluice_context_enqueue(context.get(), nullptr, &results));
    return Results(results);
  }

  /// An impulse at position 1 gives exp(-2 pi i k / n).
  static void transformImpulse(const Context &context, int length) {
    std::vector<float> impulse(length);
    impulse[1] = 1;
    std::vector arguments{Tensor(device(), f32, impulse)};
    auto bins = values<std::complex<float>>(call(context, arguments));
    ASSERT_EQ(bins.size(), length / 2 + 1);
    for (int bin = 0; bin < std::ssize(bins); ++bin)
      ASSERT_LT(std::abs(std::complex<double>(bins[bin]) -
                         std::polar(1.0, -2 * std::numbers::pi * bin / length)),
                1e-4)
          << "bin " << bin << " of " << length;
  }

  /// Returns results that outlive their context, for another thread to release.
  static Results lookUp(const Program &program, int64_t id) {
    std::vector arguments{words(sequence(100, 1000)), words(Words(20'000, id))};
    Results results = call(createContext(program), arguments);
    EXPECT_EQ(values(results, 1), Words{1000 + id});
    return results;
  }
};

TEST_P(ManyThreads, CompileLoadRunAndDestroyAtOnce) {
  CompileCache cache;
  Program shared = build(lookUpSource);
  std::barrier together(threadCount);
  auto work = [&](int thread) {
    std::vector<Results> kept;
    together.arrive_and_wait();
    for (int round = 0; round < roundCount; ++round) {
      // Threads share the compiles of the first round, and some make their own after that.
      std::string source = transformOn(round == 0 ? thread % 2 : thread % 8);
      Context context = createContext(load(cache.compile(source, optionsForThisMachine())));
      int first = 2 + (round * threadCount + thread) * lengthsPerRound;
      for (int length = first; length < first + lengthsPerRound; ++length) {
        transformImpulse(context, length);
        transformImpulse(context, 64);
      }
      kept.push_back(lookUp(shared, thread));
    }
    return kept;
  };
  std::vector<std::future<std::vector<Results>>> threads(threadCount);
  for (int thread = 0; thread < threadCount; ++thread)
    threads[thread] = std::async(std::launch::async, work, thread);
  for (int thread = 0; thread < threadCount; ++thread)
    for (const Results &results : threads[thread].get())
      EXPECT_EQ(values(results), Words{thread});
}

SLUICE_ON_TARGETS(ManyThreads, Target::Cpu, Target::CudaGraphs);

} // namespace
} // namespace sluice::test
