#pragma once

#include "runtime/cpu/Scheduler.h"

#include <mutex>
#include <random>

namespace sluice::runtime::cpu {

/// Runs tasks in the worst order that their marks allow, so that a missing wait shows. They run
/// only within `await`, on the thread that waits, so the order follows from the seed alone.
class Adversary final : public Scheduler {
public:
  /// The seed's remainder by 4 picks the strategy, and its quotient the stream to starve, which is
  /// one of the first `victimCount`.
  Adversary(size_t streamCount, size_t victimCount, uint64_t seed,
            std::shared_ptr<Workers> workers);

  void push(size_t stream, const TaskList &tasks) override;
  Mark tail(size_t stream) const override;
  void await(std::span<const Mark> marks) override;

private:
  enum class Strategy {
    Random,
    /// Only what the host waits for, and of that the latest first.
    Laziest,
    /// All other streams as far as they can go, and the victim only when they are stuck.
    Starve,
    /// The task that was pushed last, of all that can run.
    LatestFirst,
  };

  struct Lane {
    TaskList tasks;
    /// By task: when it was pushed.
    std::vector<uint64_t> stamps;
    size_t next = 0;
    /// How many tasks came before those in the list.
    uint64_t retired = 0;
    /// How many tasks must finish for the current wait to end.
    uint64_t needed = 0;
    /// How many of those have been searched for waits of their own.
    uint64_t searched = 0;
    std::shared_ptr<Counter> finished = std::make_shared<Counter>();

    bool isNeeded() const { return finished->value() < needed; }
    bool canRun();
  };

  void runUntil(std::span<const Mark> marks);
  void findNeeded(std::span<const Mark> marks);
  /// Null ends the wait.
  Lane *choose();
  uint64_t priority(const Lane &lane);
  void runNext(Lane &lane);

  std::shared_ptr<Workers> workers;
  std::vector<Lane> lanes;
  Strategy strategy;
  const Lane *victim;
  /// The standard fixes its sequence, which it does not for the distributions.
  std::mt19937_64 random;
  uint64_t pushes = 0;
  /// Results may be awaited on another thread than the context's.
  mutable std::mutex mutex;
};

} // namespace sluice::runtime::cpu
