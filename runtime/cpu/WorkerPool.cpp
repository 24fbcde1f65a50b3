#include "runtime/cpu/WorkerPool.h"

#include <algorithm>
#include <mutex>

#include <sched.h>
#include <unistd.h>
#include <xmmintrin.h>

namespace sluice::runtime::cpu {
namespace {

/// All of the machine's, if there are too many for a mask.
cpu_set_t allowedCores() {
  cpu_set_t cores{};
  if (sched_getaffinity(0, sizeof cores, &cores) != 0)
    for (unsigned core = 0; core < std::thread::hardware_concurrency(); ++core)
      CPU_SET(core, &cores);
  return cores;
}

} // namespace

std::shared_ptr<WorkerPool> WorkerPool::shared() {
  static std::mutex mutex;
  static std::weak_ptr<WorkerPool> latest;
  // Threads keep the cores of the one that started them, and do not survive a fork.
  static cpu_set_t latestCores;
  static pid_t latestProcess;

  cpu_set_t cores = allowedCores();
  std::scoped_lock lock(mutex);
  std::shared_ptr pool = latest.lock();
  if (!pool || !CPU_EQUAL(&cores, &latestCores) || getpid() != latestProcess) {
    latest = pool = std::make_shared<WorkerPool>(CPU_COUNT(&cores));
    latestCores = cores;
    latestProcess = getpid();
  }
  return pool;
}

WorkerPool::WorkerPool(int cores) {
  try {
    for (int core = 1; core < cores; ++core)
      threads.emplace_back([this] { help(); });
  } catch (...) {
    stop();
    throw;
  }
}

void WorkerPool::stop() {
  stopping = true;
  posted.ring();
  for (Thread &thread : threads)
    thread.join();
}

void WorkerPool::Job::work() {
  // An unfinished part keeps the job from being replaced, so they are reported only at the end.
  uint64_t done = 0;
  for (int64_t left = unclaimed--; left > 0; left = unclaimed--) {
    if (done++ == 0)
      _mm_setcsr(floatMode);
    call(closure, parts - left);
  }
  if (done > 0)
    finished.increment(done);
}

void WorkerPool::run(int64_t parts, const void *closure, void (*call)(const void *, int64_t)) {
  Job *job = parts > 1 && !threads.empty() ? takeJob() : nullptr;
  if (!job) {
    for (int64_t part = 0; part < parts; ++part)
      call(closure, part);
    return;
  }
  uint64_t end = job->finished.value() + parts;
  job->parts = parts;
  job->closure = closure;
  job->call = call;
  job->floatMode = _mm_getcsr();
  job->unclaimed = parts;
  recruit(*job);
  job->work();
  job->finished.await(end);
  job->isTaken = false;
}

WorkerPool::Job *WorkerPool::takeJob() {
  auto job = std::ranges::find_if(jobs, [](Job &each) { return !each.isTaken.exchange(true); });
  return job == jobs.end() ? nullptr : &*job;
}

WorkerPool::Job *WorkerPool::findOpenJob() {
  auto job = std::ranges::find_if(jobs, [](const Job &each) { return each.unclaimed > 0; });
  return job == jobs.end() ? nullptr : &*job;
}

/// Each who joins wakes at most two more, so a short kernel neither pays for waking every core nor
/// keeps them all spinning.
void WorkerPool::recruit(const Job &job) {
  int64_t missing = job.unclaimed - 1 - seekers;
  if (missing > 0)
    posted.ring(missing > 1 ? 2 : 1);
}

void WorkerPool::help() {
  Job *job = nullptr;
  auto isCalled = [&] {
    job = findOpenJob();
    return job || stopping;
  };
  while (!stopping) {
    ++seekers;
    spinUntil(isCalled);
    --seekers;
    if (!job)
      posted.sleepUnless(isCalled);
    if (job) {
      recruit(*job);
      job->work();
    }
  }
}

} // namespace sluice::runtime::cpu
