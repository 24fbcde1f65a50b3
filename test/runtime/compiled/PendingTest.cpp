#include "test/runtime/compiled/Source.h"

namespace sluice::test {
namespace {

class PendingResults : public TargetTest {
protected:
  void startLookUp(const Words &ids) {
    start(build(lookUpSource));
    bind(0, words(sequence(10, 100)));
    bind(1, words(ids));
  }
};

TEST_P(PendingResults, GiveABufferACapacityAndACount) {
  startLookUp({7, 2, 7, 7, 2});
  Results results = enqueue();
  sluice_pending pending = peek(results, 1);
  EXPECT_EQ(pending.value.values.shape[0], 5);
  EXPECT_FALSE(pending.is_captured);

  EXPECT_EQ(get(results, 1).values.shape[0], 2);
  EXPECT_EQ(pending.value.values.shape[0], 5);
  int64_t count = 0;
  succeed(sluice_memory_copy(cpu, &count, device(), pending.counts[0], sizeof count));
  EXPECT_EQ(count, 2);
  Words buffer = download(pending.value.values);
  EXPECT_EQ(Words(buffer.begin(), buffer.begin() + 2), (Words{102, 107}));
}

TEST_P(PendingResults, KeepTheirOwnCounts) {
  startLookUp({1, 1, 1});
  Results first = enqueue();
  bind(1, words({1, 2, 3}));
  Results second = run();
  int64_t count = 0;
  succeed(sluice_memory_copy(cpu, &count, device(), peek(first).counts[0], sizeof count));
  EXPECT_EQ(count, 1);
}

TEST_P(PendingResults, HaveNoCountWhereTheHostKnowsTheSize) {
  start(sumProgram());
  bind(0, words({1, 2}));
  bind(1, words({3, 4}));
  Results results = enqueue();
  EXPECT_EQ(peek(results).counts[0], nullptr);
  EXPECT_EQ(peek(results).value.values.shape[0], 2);
  sluice_pending pending;
  EXPECT_TRUE(failed(sluice_results_peek(results.get(), 1, &pending), SLUICE_INVALID_ARGUMENT,
                     "must be below 1, got 1"));
}

TEST_P(PendingResults, DescribeSparseStorage) {
  start(build(R"(
func.func @f(%values: tensor<?xf32>) -> !graph.rsp<?xf32> {
  %0 = graph.cast_storage %values : tensor<?xf32> -> !graph.rsp<?xf32>
  return %0 : !graph.rsp<?xf32>
})"));
  bind(0, Tensor(device(), f32, std::vector<float>{0, 5, 0, 6}));
  Results results = run();
  sluice_pending pending = peek(results);
  EXPECT_EQ(pending.value.index_limit, 4);
  EXPECT_EQ(pending.value.indices.shape[0], 4);
  EXPECT_EQ(pending.counts[0], nullptr);
  int64_t stored = 0;
  succeed(sluice_memory_copy(cpu, &stored, device(), pending.counts[1], sizeof stored));
  EXPECT_EQ(stored, 2);
}

TEST_P(PendingResults, AnOwnerIsReleasedOnceAndAfterItsCall) {
  startLookUp({1});
  std::array<CountedOwner, 4> owners;
  Results first = enqueue();
  owners[0].giveTo(handle());
  EXPECT_EQ(owners[0].releases, 0);

  run();
  owners[1].giveTo(handle());
  EXPECT_EQ(owners[0].releases, 1);
  EXPECT_EQ(owners[1].releases, 1);

  bind(1, words({10}));
  EXPECT_EQ(tryRun(), SLUICE_CHECK_FAILED);
  owners[2].giveTo(handle());
  EXPECT_EQ(owners[2].releases, 1);

  enqueue();
  owners[3].giveTo(handle());
  stop();
  for (const CountedOwner &owner : owners)
    EXPECT_EQ(owner.releases, 1);
}

TEST_P(PendingResults, AFailureThatNobodySawIsReportedOnce) {
  startLookUp({12});
  enqueue();
  bind(1, words({1}));
  Results good = enqueue();
  EXPECT_EQ(values(good, 1), Words{101});
  EXPECT_TRUE(failed(sluice_context_check(handle(), 0), SLUICE_CHECK_FAILED, "index 12 "));
  EXPECT_EQ(sluice_context_check(handle(), 1), SLUICE_OK);

  bind(1, words({11}));
  enqueue();
  EXPECT_TRUE(failed(sluice_context_check(handle(), 1), SLUICE_CHECK_FAILED, "index 11 "));
  EXPECT_EQ(tryRun(), SLUICE_CHECK_FAILED);
  EXPECT_EQ(sluice_context_check(handle(), 1), SLUICE_OK);
}

TEST_P(PendingResults, AFailureThatWasReturnedIsNotReportedAgain) {
  startLookUp({});
  // The record holds the least number as a word of 0.
  for (int64_t id : {int64_t{12}, INT64_MIN}) {
    bind(1, words({id}));
    EXPECT_EQ(tryRun(), SLUICE_CHECK_FAILED);
    EXPECT_EQ(sluice_context_check(handle(), 1), SLUICE_OK) << id;
  }
}

TEST_P(PendingResults, NorIsOneThatEndedACallBetweenItsStages) {
  start(build(R"(
func.func @f(%sizes: tensor<?xi64>, %i: tensor<1xi64>) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %taken = graph.take %sizes[%i] : tensor<?xi64>, tensor<1xi64> -> tensor<1xi64>
  %size = tensor.extract %taken[%c0] : tensor<1xi64>
  %n = arith.index_cast %size : i64 to index
  %filled = tensor.splat %size[%n] : tensor<?xi64>
  return %filled : tensor<?xi64>
})"));
  bind(0, words({INT64_MAX}));
  bind(1, words({7}));
  EXPECT_TRUE(failed(tryRun(), SLUICE_CHECK_FAILED, "index 7 "));
  EXPECT_EQ(sluice_context_check(handle(), 1), SLUICE_OK);
}

TEST_P(PendingResults, AProfileNamesTheSourceAndGivesTheResults) {
  startLookUp({7, 2, 7});
  Results earlier = enqueue();
  std::vector<std::string> seen;
  auto sink = [](void *names, const sluice_span *span) {
    EXPECT_GT(span->duration, 0);
    EXPECT_STRNE(span->kernel, "");
    static_cast<std::vector<std::string> *>(names)->push_back(std::string(span->location) + " " +
                                                              span->name);
  };
  sluice_results *profiled;
  succeed(sluice_context_profile(handle(), sink, &seen, &profiled));
  EXPECT_EQ(values(Results(profiled), 1), (Words{102, 107}));
  EXPECT_THAT(seen,
              testing::IsSupersetOf({"test.mlir:3:11 graph.unique", "test.mlir:4:14 graph.take"}));
}

SLUICE_ON_EVERY_TARGET(PendingResults);

} // namespace
} // namespace sluice::test
