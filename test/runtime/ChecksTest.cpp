#include "test/runtime/Harness.h"
#include "test/runtime/TestKernels.h"

#include <bit>
#include <cmath>

namespace sluice::test {
namespace {

using format::ElementType;
using format::SizeOp;

using Checks = TargetTest;

/// Checks that ids[0] < 10, and returns the error record.
uint32_t checkFirstId(ProgramBuilder &builder) {
  uint32_t ids = builder.part(builder.argument("ids", {-1}));
  uint32_t errors = builder.errorRecord();
  builder.check("take.mlir:4:7", "id {value} is outside [0, {limit})");
  builder.launch(CheckKernel, {ids, errors}, {builder.constant(10)}, builder.constant(1));
  return errors;
}

TEST_P(Checks, ARequirementFailsEveryCallUntilItHolds) {
  start(sumProgram());
  bind(0, words({1, 2}));
  bind(1, words({1, 2}));
  EXPECT_EQ(tryRun(), SLUICE_OK);
  bind(1, words({1, 2, 3}));
  for (int call = 0; call < 2; ++call) {
    EXPECT_EQ(tryRun(), SLUICE_INVALID_ARGUMENT);
    EXPECT_STREQ(sluice_last_error(), "sum.mlir:2:3: 'right' must have 2 items, got 3");
  }
  bind(1, words({5, 6}));
  EXPECT_EQ(values(run()), (Words{6, 8}));
}

TEST_P(Checks, OnlyTheQueuedCallWithBadDataFails) {
  ProgramBuilder builder;
  builder.reportErrors(checkFirstId(builder));
  start(std::move(builder));
  std::vector<Results> calls;
  for (int64_t id : {3, 12, 4}) {
    bind(0, words({id}));
    calls.push_back(enqueue());
  }
  EXPECT_EQ(sluice_results_wait(calls[2].get()), SLUICE_OK);
  EXPECT_EQ(sluice_results_wait(calls[1].get()), SLUICE_CHECK_FAILED);
  EXPECT_STREQ(sluice_last_error(), "take.mlir:4:7: id 12 is outside [0, 10)");
  EXPECT_EQ(sluice_results_wait(calls[0].get()), SLUICE_OK);
}

TEST_P(Checks, ARealIsPrintedWithTheDigitsThatItHad) {
  ProgramBuilder builder;
  uint32_t bits = builder.part(builder.argument("bits", {-1}));
  uint32_t errors = builder.errorRecord();
  builder.check("draw.mlir:2:3", "got {real}.");
  builder.launch(CheckKernel, {bits, errors}, {builder.constant(10)}, builder.constant(1));
  builder.reportErrors(errors);
  start(std::move(builder));

  using Case = std::pair<double, const char *>;
  for (auto [real, text] :
       {Case{1.1F, "got 1.1."}, Case{1 + 1e-12, "got 1.000000000001."}, Case{1e300, "got 1e+300."},
        Case{INFINITY, "got inf."}, Case{NAN, "got nan."}}) {
    bind(0, words({std::bit_cast<int64_t>(real)}));
    EXPECT_TRUE(failed(tryRun(), SLUICE_CHECK_FAILED, text));
  }
}

TEST_P(Checks, AFailureStopsLaterStateUpdates) {
  ProgramBuilder builder;
  uint32_t errors = checkFirstId(builder);
  uint32_t last = builder.part(builder.argument("last", {1}));
  builder.plan().arguments.back()->state = true;
  uint32_t one = builder.constant(1);
  builder.call("copy", {{0, ElementType::I64}}, {{last, ElementType::I64}}, {{one, -1}}).errors =
      errors;
  builder.reportErrors(errors);
  start(std::move(builder));

  Tensor state = words({-1});
  bind(1, state);
  bind(0, words({10}));
  EXPECT_EQ(tryRun(), SLUICE_CHECK_FAILED);
  EXPECT_EQ(download(state.view()), Words{-1});
  bind(0, words({9}));
  EXPECT_EQ(tryRun(), SLUICE_OK);
  EXPECT_EQ(download(state.view()), Words{9});
}

TEST_P(Checks, ACallAbandonedBetweenStagesLeavesNoErrorBehind) {
  ProgramBuilder builder;
  uint32_t errors = checkFirstId(builder);
  builder.syncHost();
  uint32_t tooFew = builder.check("take.mlir:5:7", "needs {limit} ids, got {value}");
  builder.require({builder.axis(0), builder.constant(2), tooFew, /*equal=*/false});
  builder.reportErrors(errors);
  start(std::move(builder));

  bind(0, words({11}));
  EXPECT_TRUE(failed(tryRun(), SLUICE_CHECK_FAILED, "id 11 is outside"));
  bind(0, words({1}));
  EXPECT_TRUE(failed(tryRun(), SLUICE_INVALID_ARGUMENT, "take.mlir:5:7: needs 2 ids, got 1"));
  bind(0, words({1, 2, 3}));
  EXPECT_EQ(tryRun(), SLUICE_OK);
}

TEST_P(Checks, ASizeThatIsTooLargeFailsOnlyItsCall) {
  ProgramBuilder builder;
  builder.argument("x", {-1});
  builder.slot(builder.size(SizeOp::Mul, {builder.axis(0), builder.constant(int64_t{1} << 60)}));
  start(std::move(builder));

  bind(0, words(Words(8)));
  EXPECT_TRUE(failed(tryRun(), SLUICE_INVALID_ARGUMENT, "overflows 64 bits"));
  bind(0, words(Words(1)));
  EXPECT_TRUE(failed(tryRun(), SLUICE_OUT_OF_MEMORY, "1152921504606846976 bytes"));
  EXPECT_THAT(sluice_last_error(), testing::HasSubstr("use smaller inputs"));
  bind(0, words({}));
  EXPECT_EQ(tryRun(), SLUICE_OK);
}

SLUICE_ON_EVERY_TARGET(Checks);

} // namespace
} // namespace sluice::test
