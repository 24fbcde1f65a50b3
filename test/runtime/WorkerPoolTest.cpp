#include "runtime/cpu/WorkerPool.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <latch>

#include <sched.h>
#include <sys/wait.h>

namespace sluice::runtime::cpu {
namespace {

/// Its parts end only once all have begun, so each takes a thread of its own.
template <typename Body>
void onEveryThread(WorkerPool &pool, const Body &body) {
  std::latch begun(pool.concurrency());
  pool.forEach(pool.concurrency(), [&](int64_t part) {
    body(part);
    begun.arrive_and_wait();
  });
}

TEST(WorkerPool, RunsEachPartOnceForMoreCallersThanItHasJobs) {
  WorkerPool pool(4);
  std::vector<std::jthread> callers(12);
  for (std::jthread &caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 300; ++round) {
        std::vector<int> runs(round % 19);
        pool.forEach(std::ssize(runs), [&](int64_t part) { ++runs[part]; });
        ASSERT_EQ(runs, std::vector(runs.size(), 1));
      }
    });
  }
}

TEST(WorkerPool, WakesEverySleepingHelperThatAKernelNeeds) {
  WorkerPool pool(9);
  for (int round = 0; round < 20; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(100 * round));
    std::atomic<int> parts = 0;
    onEveryThread(pool, [&](int64_t) { ++parts; });
    EXPECT_EQ(parts, 9);
  }
}

TEST(WorkerPool, HelpersRoundAsTheCallerDoes) {
  WorkerPool pool(3);
  for (int mode : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    std::vector<float> sums(3, 1);
    onEveryThread(pool, [&](int64_t part) { sums[part] += 1e-10F; });
    for (float sum : sums)
      EXPECT_EQ(sum > 1, mode == FE_UPWARD);
  }
}

TEST(WorkerPool, WorksAndStopsInAForkedChild) {
  // So many that the child unmaps some of their stacks.
  auto pool = std::make_unique<WorkerPool>(32);
  onEveryThread(*pool, [](int64_t) {});
  pid_t child = fork();
  if (child == 0) {
    int parts = 0;
    pool->forEach(50, [&](int64_t) { ++parts; });
    pool.reset();
    _exit(parts);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, W_EXITCODE(50, 0));
}

TEST(WorkerPool, IsSharedByThoseWithTheSameCores) {
  std::shared_ptr pool = WorkerPool::shared();
  EXPECT_EQ(WorkerPool::shared(), pool);
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(WorkerPool::shared()->concurrency(), 1);
  }).join();
}

} // namespace
} // namespace sluice::runtime::cpu
