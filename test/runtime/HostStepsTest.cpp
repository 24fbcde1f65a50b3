#include "test/runtime/Harness.h"
#include "test/runtime/TestKernels.h"

namespace sluice::test {
namespace {

using format::Place;

using HostSteps = TargetTest;

uint32_t hostArgument(ProgramBuilder &builder, const std::string &name, bool isState = false) {
  uint32_t argument = builder.argument(name, {-1});
  builder.plan().arguments.back()->place = Place::Host;
  builder.plan().arguments.back()->state = isState;
  return builder.part(argument);
}

TEST_P(HostSteps, WorkOnTheResultsOfSeveralStreams) {
  ProgramBuilder builder;
  uint32_t x = builder.part(builder.argument("x", {-1}));
  uint32_t count = builder.axis(0), bytes = builder.words(count);
  std::vector<uint32_t> downloads, events;
  for (uint32_t stream : {0, 1}) {
    builder.onStream(stream);
    uint32_t twice = builder.slot(bytes);
    builder.add(x, x, twice, count, delayed);
    builder.copy(twice, downloads.emplace_back(builder.slot(bytes, Place::Host)), bytes);
    events.push_back(builder.record());
  }
  uint32_t doubled = builder.output(bytes);
  builder.add(x, x, doubled, count, delayed);
  builder.nextStage(events);
  uint32_t sum = builder.slot(bytes, Place::Host), uploaded = builder.output(bytes);
  builder.onHost([&] {
    builder.launch(HostAddKernel, {downloads[0], downloads[1], sum}, {count, builder.constant(0)},
                   count);
  });
  builder.copy(sum, uploaded, bytes);
  builder.result({uploaded}, {{count, -1}});
  builder.result({doubled}, {{count, -1}});
  start(std::move(builder));

  int64_t first = 0;
  // The larger ones need several cores, and a copy engine.
  for (int64_t length : {5, 0, 600'000, 550'000, 7, 7}) {
    bind(0, words(sequence(length, ++first)));
    Results results = enqueue();
    EXPECT_EQ(values(results, 0), sequence(length, 4 * first, 4));
    EXPECT_EQ(values(results, 1), sequence(length, 2 * first, 2));
  }
}

TEST_P(HostSteps, CallTheLibraryWithScratchOfTheirOwn) {
  using enum format::ElementType;
  ProgramBuilder builder;
  uint32_t ids = hostArgument(builder, "ids"), count = builder.axis(0);
  uint32_t distinct = builder.output(builder.words(count), Place::Host);
  uint32_t found = builder.output(builder.constant(8), Place::Host);
  uint32_t scratch = builder.scratch("unique", {I64}, {count}, Place::Host);
  builder.onHost([&] {
    builder.call("unique", {{ids, I64}}, {{distinct, I64}, {found, I64}}, {{count, -1}}).scratch =
        scratch;
  });
  builder.result({distinct}, {{count, static_cast<int32_t>(found)}});
  start(std::move(builder));

  // A GPU would need no scratch for these.
  bind(0, {host(), i64, sequence(8000, 7999, -1)});
  EXPECT_EQ(values(enqueue()), sequence(8000));
}

TEST_P(HostSteps, FollowThePreviousCallWithOrWithoutAStageAhead) {
  for (bool stageAhead : {false, true}) {
    ProgramBuilder builder;
    uint32_t total = hostArgument(builder, "total", /*isState=*/true);
    uint32_t one = builder.constant(1), bytes = builder.words(one);
    if (stageAhead) {
      builder.clear(builder.slot(bytes), bytes);
      builder.nextStage();
    }
    uint32_t before = builder.slot(bytes, Place::Host);
    builder.onHost([&] { builder.copy(total, before, bytes); });
    builder.onStream(1);
    builder.add(before, before, total, one, delayed);
    start(std::move(builder));

    Tensor state(host(), i64, Words{1});
    bind(0, state);
    for (int call = 0; call < 9; ++call)
      enqueue();
    run();
    EXPECT_EQ(download(state.view()), Words{1024});
  }
}

TEST_P(HostSteps, ShareAnErrorRecordWithTheDevice) {
  ProgramBuilder builder;
  uint32_t ids = hostArgument(builder, "ids"), last = builder.part(builder.argument("last", {1}));
  builder.plan().arguments.back()->state = true;
  uint32_t errors = builder.errorRecord(Place::Host), one = builder.constant(1);
  builder.check("take.mlir:4:7", "id {value} is outside [0, {limit})");
  builder.onHost([&] { builder.launch(CheckKernel, {ids, errors}, {builder.constant(10)}, one); });
  constexpr auto word = format::ElementType::I64;
  builder.call("copy", {{ids, word}}, {{last, word}}, {{one, -1}}).errors = errors;
  builder.reportErrors(errors);
  start(std::move(builder));

  Tensor state = words({-1});
  bind(1, state);
  bind(0, {host(), i64, Words{12}});
  EXPECT_TRUE(failed(tryRun(), SLUICE_CHECK_FAILED, "id 12 is outside"));
  EXPECT_EQ(download(state.view()), Words{-1});
  bind(0, {host(), i64, Words{9}});
  EXPECT_EQ(tryRun(), SLUICE_OK);
  EXPECT_EQ(download(state.view()), Words{9});
}

SLUICE_ON_EVERY_TARGET(HostSteps);

/// A kernel stalls until a host step has run, which it never would if the host waited for it.
class Overlap : public TargetTest {
protected:
  enum class Host { SyncsAtOnce, SyncsAStageLater, DoesNotSync };

  void expectHostStepDuringKernel(Host waiting, uint32_t stalledStream, uint32_t otherStream) {
    ProgramBuilder builder;
    uint32_t gate = hostArgument(builder, "gate", /*isState=*/true);
    uint32_t one = builder.constant(1), bytes = builder.words(one);
    uint32_t seen = builder.output(bytes), sum = builder.slot(bytes, Place::Host);
    uint32_t three = builder.constantBuffer({3}), six = builder.constantBuffer({6}, Place::Host);
    uint32_t event = 0;
    auto compute = [&] {
      builder.onStream(otherStream);
      builder.add(three, three, sum, one, delayed);
      event = builder.record();
    };
    if (otherStream <= stalledStream)
      compute();
    builder.onStream(stalledStream);
    builder.launch(StallKernel, {gate, seen}, {}, one);
    if (otherStream > stalledStream)
      compute();
    if (waiting != Host::SyncsAtOnce)
      builder.nextStage();
    if (waiting != Host::DoesNotSync)
      builder.nextStage({event});
    builder.onHost([&] { builder.copy(waiting == Host::DoesNotSync ? six : sum, gate, bytes); });
    builder.result({seen}, {{one, -1}});
    start(std::move(builder));

    for (int call = 0; call < 2; ++call) {
      bind(0, {host(), i64, Words{0}});
      ASSERT_EQ(values(enqueue()), Words{6}) << stalledStream << ", " << otherStream;
    }
  }
};

TEST_P(Overlap, ASyncWaitsForItsEventAlone) {
  expectHostStepDuringKernel(Host::SyncsAtOnce, 0, 0);
  expectHostStepDuringKernel(Host::SyncsAtOnce, 0, 1);
  expectHostStepDuringKernel(Host::SyncsAtOnce, 1, 0);
}

TEST_P(Overlap, SoDoesASyncOnTheEventOfAnEarlierStage) {
  expectHostStepDuringKernel(Host::SyncsAStageLater, 1, 0);
}

TEST_P(Overlap, TheFirstHostStepDoesNotWaitForItsOwnCall) {
  expectHostStepDuringKernel(Host::DoesNotSync, 0, 1);
}

SLUICE_ON_TARGETS(Overlap, Target::Cpu, Target::CudaGraphs, Target::CudaStreams);

} // namespace
} // namespace sluice::test
