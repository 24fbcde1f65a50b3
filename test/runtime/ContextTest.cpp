#include "test/runtime/Harness.h"
#include "test/runtime/TestKernels.h"

#include <future>

#include <sys/wait.h>
#include <unistd.h>

namespace sluice::test {
namespace {

using format::SizeOp;

sluice_status tryCreate(const format::ProgramT &plan, const sluice_context_options &options) {
  sluice_context *context = nullptr;
  sluice_status status = sluice_context_create(load(plan).get(), &options, &context);
  sluice_context_release(context);
  return status;
}

/// Released binaries hold these numbers.
TEST(Api, KeepsItsLayout) {
  EXPECT_EQ((Words{SLUICE_OK, SLUICE_INVALID_ARGUMENT, SLUICE_INVALID_PROGRAM, SLUICE_CHECK_FAILED,
                   SLUICE_UNAVAILABLE, SLUICE_OUT_OF_MEMORY, SLUICE_DEVICE_FAILURE,
                   SLUICE_CALLBACK_FAILED}),
            sequence(8));
  EXPECT_EQ((Words{SLUICE_DENSE, SLUICE_ROW_SPARSE, SLUICE_CSR}), sequence(3));
  EXPECT_EQ(sizeof(sluice_value), 160);
  EXPECT_EQ(sizeof(sluice_pending), 176);
  EXPECT_EQ(offsetof(sluice_parameter, on_host), 33);
  EXPECT_EQ(offsetof(sluice_context_options, adversary_seed), 24);
  EXPECT_EQ(offsetof(sluice_span, duration), 40);
}

TEST(Api, RefusesNullPointersButReleasesThem) {
  sluice_results *results;
  EXPECT_TRUE(failed(sluice_program_load("", 0, nullptr), SLUICE_INVALID_ARGUMENT, "'program'"));
  EXPECT_TRUE(failed(sluice_context_run(nullptr, &results), SLUICE_INVALID_ARGUMENT, "'context'"));
  EXPECT_TRUE(failed(sluice_results_wait(nullptr), SLUICE_INVALID_ARGUMENT, "'results'"));
  sluice_program_release(nullptr);
  sluice_context_release(nullptr);
  sluice_results_release(nullptr);
  sluice_memory_free(gpu, nullptr);
}

TEST(Api, ChecksTheSizeOfTheOptions) {
  ProgramBuilder builder = sumProgram();
  EXPECT_TRUE(failed(tryCreate(builder.plan(), {0, cpu, 0, 0}), SLUICE_INVALID_ARGUMENT, "size"));
  EXPECT_EQ(tryCreate(builder.plan(), {/*size=*/32, cpu, 0, 0}), SLUICE_OK);
  struct {
    sluice_context_options known;
    uint64_t later;
  } extended{{sizeof extended, cpu, 0, 0}, 0};
  EXPECT_EQ(tryCreate(builder.plan(), extended.known), SLUICE_OK);
  extended.later = 1;
  EXPECT_TRUE(failed(tryCreate(builder.plan(), extended.known), SLUICE_INVALID_ARGUMENT, "field"));
}

TEST(Api, AMissingGpuIsUnavailable) {
  DLDevice missing{kDLCUDA, sluice_cuda_device_count()};
  void *memory;
  int32_t architecture;
  const char *advice = missing.device_id > 0 ? "number must be in" : "install NVIDIA's driver";
  EXPECT_TRUE(
      failed(tryCreate(sumProgram().plan(), {sizeof(sluice_context_options), missing, 0, 0}),
             SLUICE_UNAVAILABLE, SLUICE_HAS_CUDA ? advice : "rebuild it"));
  EXPECT_EQ(sluice_memory_allocate(missing, 8, &memory), SLUICE_UNAVAILABLE);
  EXPECT_EQ(sluice_cuda_architecture(missing.device_id, &architecture), SLUICE_UNAVAILABLE);
}

using Contexts = TargetTest;

TEST_P(Contexts, ComputeSizes) {
  ProgramBuilder builder;
  builder.argument("x", {-1});
  for (SizeOp op : {SizeOp::Add, SizeOp::Sub, SizeOp::Mul, SizeOp::Div, SizeOp::Min, SizeOp::Max}) {
    uint32_t size = builder.size(op, {builder.constant(7), builder.axis(0)});
    builder.result({builder.output(builder.words(size))}, {{size, -1}});
  }
  start(std::move(builder));
  auto sizesFor = [&](int64_t length) {
    bind(0, words(Words(length)));
    Results results = run();
    Words sizes(6);
    for (size_t index = 0; index < sizes.size(); ++index)
      sizes[index] = get(results, index).values.shape[0];
    return sizes;
  };
  EXPECT_EQ(sizesFor(2), (Words{9, 5, 14, 3, 2, 7}));
  EXPECT_EQ(sizesFor(0), (Words{7, 7, 0, 0, 0, 7}));
}

TEST_P(Contexts, ShareAProgramAcrossThreads) {
  Program program = load(sumProgram().plan());
  auto work = [&, chosen = options()](Tensor input) {
    sluice_context *created;
    succeed(sluice_context_create(program.get(), &chosen, &created));
    Context own(created);
    sluice_value value = input.dense();
    succeed(sluice_context_bind(created, 0, &value));
    succeed(sluice_context_bind(created, 1, &value));
    Results last;
    for (int call = 0; call < 50; ++call) {
      sluice_results *results;
      succeed(sluice_context_run(created, &results));
      last.reset(results);
    }
    return last;
  };
  std::future first = std::async(std::launch::async, work, words(sequence(100'000)));
  std::future second = std::async(std::launch::async, work, words({4}));
  EXPECT_EQ(values(first.get()), sequence(100'000, 0, 2));
  EXPECT_EQ(values(second.get()), Words{8});
}

TEST_P(Contexts, ReadAHostArgumentInPlace) {
  ProgramBuilder builder = sumProgram();
  builder.plan().arguments[1]->place = builder.plan().buffers[1]->place = format::Place::Host;
  start(std::move(builder));
  bind(0, words({1, 2}));
  bind(1, {host(), i64, Words{10, 20}});
  EXPECT_EQ(values(run()), (Words{11, 22}));
}

SLUICE_ON_EVERY_TARGET(Contexts);

using ForkedContexts = TargetTest;

TEST_P(ForkedContexts, TakeEnqueuedCallsWithThreadsOfTheirOwn) {
  start(sumProgram());
  bind(0, words({1, 2}));
  bind(1, words({10, 20}));
  values(enqueue());
  pid_t child = fork();
  if (child == 0) {
    alarm(30);
    bind(1, words({30, 40}));
    Words sums = values(enqueue());
    stop();
    _exit(static_cast<int>(sums[1]));
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, W_EXITCODE(42, 0));
}

SLUICE_ON_TARGETS(ForkedContexts, Target::Cpu);

/// Launches the probe on the rows of a matrix.
ProgramBuilder probeProgram() {
  ProgramBuilder builder;
  uint32_t matrix = builder.part(builder.argument("matrix", {-1, -1}));
  uint32_t four = builder.constant(4);
  uint32_t report = builder.output(builder.words(four));
  uint32_t rowLength = builder.axis(0, 1);
  builder.launch(ProbeKernel, {matrix, report}, {rowLength}, builder.axis(0)).row_length =
      rowLength;
  builder.result({report}, {{four, -1}});
  return builder;
}

using CpuContexts = TargetTest;

TEST_P(CpuContexts, LinkHostCodeToTheCLibrary) {
  start(probeProgram());
  bind(0, {cpu, i64, Words(1), {1, 1}});
  EXPECT_EQ(values(run()).front(), 3);
}

TEST_P(CpuContexts, TakeNoStream) {
  start(ProgramBuilder());
  int stream = 0;
  EXPECT_THAT([&] { enqueue(&stream); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("must be null")));
}

SLUICE_ON_TARGETS(CpuContexts, Target::Cpu);

using GpuContexts = TargetTest;

TEST_P(GpuContexts, ChangeVariantAndGeometryFromCallToCall) {
  start(probeProgram());
  auto probe = [&](int64_t rows, int64_t length) {
    bind(0, {gpu, i64, Words(rows * length), {rows, length}});
    return values(run());
  };
  EXPECT_EQ(probe(100, 20), (Words{0, 8, 32, 4}));
  EXPECT_EQ(probe(3, 1025), (Words{1, 256, 1, 3}));
  EXPECT_EQ(probe(0, 4), (Words{0, 1, 256, 1}));
  EXPECT_LT(probe(20'000, 513).back(), 20'000);
}

TEST_P(GpuContexts, RunPtxForAnEarlierGpu) {
  ProgramBuilder builder = sumProgram(delayed);
  builder.add(2, 2, 2, /*count=*/0);
  builder.plan().gpu_code.pop_back();
  start(std::move(builder));
  bind(0, words({1, 2}));
  bind(1, words({3, 4}));
  EXPECT_EQ(values(run()), (Words{8, 12}));
}

TEST_P(GpuContexts, RefuseAProgramWithNoCodeForThem) {
  ProgramBuilder builder = sumProgram();
  format::ProgramT &plan = builder.plan();
  plan.kernels[0]->gpu_variants[0]->symbol = "absent";
  EXPECT_TRUE(failed(tryCreate(plan, options()), SLUICE_INVALID_PROGRAM, "lacks 'absent'"));
  for (const auto &code : plan.gpu_code)
    code->architecture += 900;
  EXPECT_TRUE(failed(tryCreate(plan, options()), SLUICE_UNAVAILABLE, "compile it with --target"));
  plan.gpu_code.clear();
  EXPECT_TRUE(failed(tryCreate(plan, options()), SLUICE_UNAVAILABLE, "for the CPU alone"));
}

SLUICE_ON_TARGETS(GpuContexts, Target::CudaGraphs, Target::CudaStreams);

} // namespace
} // namespace sluice::test
