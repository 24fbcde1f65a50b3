#pragma once

#include "runtime/cpu/Counter.h"
#include "runtime/cpu/Thread.h"
#include "runtime/cpu/Workers.h"

#include <array>
#include <memory>
#include <vector>

namespace sluice::runtime::cpu {

/// Threads that help with kernels. The thread that runs a kernel works on it too, so it never waits
/// for a helper to wake up, or to finish with another's.
class WorkerPool final : public Workers {
public:
  /// The one pool of all who may run on the same cores as this thread.
  static std::shared_ptr<WorkerPool> shared();

  explicit WorkerPool(int cores);
  ~WorkerPool() override { stop(); }

  int64_t concurrency() const override { return std::ssize(threads) + 1; }

private:
  /// Its poster keeps it unchanged from setting `unclaimed` until every part has finished, so
  /// whoever has claimed a part may read it.
  struct alignas(64) Job {
    std::atomic<int64_t> unclaimed = 0;
    std::atomic<bool> isTaken = false;
    int64_t parts = 0;
    const void *closure = nullptr;
    void (*call)(const void *, int64_t) = nullptr;
    /// The poster's rounding and treatment of denormals, so that no bit depends on who runs a part.
    unsigned floatMode = 0;
    Counter finished;

    void work();
  };

  void run(int64_t parts, const void *closure, void (*call)(const void *, int64_t)) override;
  Job *takeJob();
  Job *findOpenJob();
  void recruit(const Job &job);
  void help();
  void stop();

  /// With more kernels than this at once, the others run unaided.
  std::array<Job, 8> jobs;
  /// The helpers that are awake and have no work.
  alignas(64) std::atomic<int> seekers = 0;
  Bell posted;
  alignas(64) std::atomic<bool> stopping = false;
  std::vector<Thread> threads;
};

} // namespace sluice::runtime::cpu
