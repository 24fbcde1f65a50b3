#pragma once

#include "python/native/Call.h"
#include "python/native/Scalars.h"

#include <list>

namespace sluice::python {

struct ContextSettings {
  bool usesGraphs = true;
  uint64_t adversarySeed = 0;
  /// The callbacks that the Python object has a function for.
  std::vector<std::string> callbacks;
};

/// A runtime context, for one caller at a time.
class Context {
public:
  Context(const sluice_program *program, DLDevice device, const ContextSettings &settings);
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  /// Prints a failure that nobody has been told of.
  ~Context();

  void bind(size_t index, const sluice_value &value);
  /// Runs a step on the CPU, or starts one on a GPU. `program` has the callbacks.
  sluice_results *start(nb::handle program, cuda::Handle stream);
  /// Keeps `owner` until the latest call has finished, or as long as the graph that captured it.
  void keep(std::shared_ptr<void> owner);
  /// The latest call, which was not captured, may still be running.
  void noteRunning();
  /// Empties it once the calls so far are known to have finished.
  void watch(const std::shared_ptr<Update> &update);
  /// Raises the failure of an earlier call that did not wait, unless that was raised before.
  void raiseEarlierFailure(bool waits);

  const DLDevice device;
  Scalars scalars;

private:
  friend class ContextPool;

  struct Callback {
    Context *context;
    const char *name;
  };

  static int runCallback(void *user, const DLTensor *operands, size_t operandCount,
                         const DLTensor *results, size_t resultCount);

  std::unique_ptr<sluice_context, decltype(&sluice_context_release)> handle;
  std::list<Callback> callbacks;
  nb::handle runningProgram;
  std::exception_ptr callbackFailure;
  /// What the calls so far may use, but nobody else keeps any more.
  std::vector<std::shared_ptr<const void>> inherited;
  std::vector<std::weak_ptr<Update>> updates;
  bool isBusy = false;
  bool mayBeRunning = false;
  /// The thread whose calls may be running. It comes back here, which keeps its calls in order.
  std::weak_ptr<void> thread;
};

/// As many contexts as a program has had callers at once. The GIL guards it.
class ContextPool {
public:
  struct GiveBack {
    void operator()(Context *context) const { context->isBusy = false; }
  };
  using Lease = std::unique_ptr<Context, GiveBack>;

  ContextPool(const sluice_program *program, ContextSettings settings)
      : program(program), settings(std::move(settings)) {}

  Lease take(DLDevice device);
  /// Waits for the calls of this thread, and of threads that have ended.
  void wait();
  /// Keeps `owner` until the calls so far have finished.
  void outlast(const std::shared_ptr<const void> &owner);

private:
  static Lease lease(Context &context);

  const sluice_program *program;
  ContextSettings settings;
  std::vector<std::unique_ptr<Context>> contexts;
};

} // namespace sluice::python
