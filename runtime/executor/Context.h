#pragma once

#include "runtime/cpu/HostSteps.h"
#include "runtime/executor/Arguments.h"
#include "runtime/executor/Buffers.h"
#include "runtime/executor/Callbacks.h"
#include "runtime/executor/Owners.h"
#include "runtime/executor/ResultPool.h"

#include <memory>
#include <optional>

namespace sluice::runtime {

/// Runs a program on a device, one call after another. This is the same for every back end.
class Context {
public:
  /// Host steps share `workers` with the back end, if it has any.
  Context(std::shared_ptr<const Program> program, DLDevice device, std::unique_ptr<Backend> backend,
          std::shared_ptr<cpu::Workers> workers);

  void bind(size_t index, const sluice_value &value) { arguments.bind(index, value); }

  void setCallback(std::string_view name, sluice_callback function, void *user) {
    callbacks.set(name, function, user);
  }

  /// With a timeline, each step is timed.
  ResultPool::Lease run(Timeline *timeline = nullptr);
  ResultPool::Lease enqueue(void *stream);

  /// Holds the owner for as long as the latest call may touch its arguments.
  void keep(Owner owner);

  /// Fails if a call has, and nobody has been told.
  void check(bool wait);

private:
  enum class Progress { Finished, Enqueued, Captured };
  using Ending = void (Results::*)(Backend &);

  /// A caller's graph replays whenever it likes, and may outlive this context. So a captured call
  /// is made on a twin, which that graph owns. Calls of one capture and one shape share theirs.
  struct Twin {
    std::weak_ptr<Context> context;
    uint64_t capture = 0;
    uint64_t shapeVersion = 0;
  };

  /// Makes a twin.
  Context(const Context &original, std::unique_ptr<Backend> backend);

  ResultPool::Lease addToCapture(uint64_t capture, void *stream);
  ResultPool::Lease submit(std::optional<void *> callerStream, Ending end,
                           Timeline *timeline = nullptr);
  void prepareStage(size_t index, Results &call);
  /// Returns the stage to go on to.
  size_t runStage(size_t index, const Frame &frame, Timeline *timeline);
  void runHostStep(const format::StepT &step, const Frame &frame);
  void computeSizes(size_t index, Frame &frame);

  std::shared_ptr<const Program> program;
  DLDevice device;
  cpu::HostSteps hostSteps;
  Callbacks callbacks;
  Arguments arguments;
  Buffers buffers;
  std::shared_ptr<FailureLog> failures;
  std::shared_ptr<ResultPool> pool;
  Owners owners;
  Twin twin;
  Progress latestCall = Progress::Finished;
  /// Last, so that it goes first and waits for the calls that use all of the above.
  std::unique_ptr<Backend> backend;
};

} // namespace sluice::runtime
