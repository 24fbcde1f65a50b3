#pragma once

#include "runtime/executor/Results.h"

#include <memory>
#include <mutex>
#include <vector>

namespace sluice::runtime {

/// Recycles a context's results. Those that are out may come back on any thread, and free
/// themselves if the pool is gone by then.
class ResultPool : public std::enable_shared_from_this<ResultPool> {
public:
  struct GiveBack {
    void operator()(Results *results) const noexcept;
  };
  using Lease = std::unique_ptr<Results, GiveBack>;

  /// Unless it `recycles`, it only keeps what comes back, for a graph that still writes it.
  ResultPool(std::shared_ptr<const Program> program, DLDevice device, bool recycles)
      : program(std::move(program)), device(device), recycles(recycles) {}

  /// The last call to use these results may still be running, which is safe since the next one
  /// runs after it.
  Lease take(Backend &backend, const std::shared_ptr<FailureLog> &failures);

private:
  std::shared_ptr<const Program> program;
  DLDevice device;
  bool recycles;
  size_t created = 0;
  std::mutex mutex;
  /// Has room for all that were created, so that giving back cannot fail.
  std::vector<std::unique_ptr<Results>> idle;
};

} // namespace sluice::runtime
