#pragma once

#include "python/cuda/Cuda.h"
#include "python/native/Module.h"

#include <sluice/runtime.h>

#include <mutex>
#include <vector>

namespace sluice::python {

/// Handle 0 could mean either default stream, so it goes no further than the edge.
constexpr cuda::Handle orLegacy(cuda::Handle handle) {
  return handle ? handle : cuda::legacyStream;
}

/// A stream, and the Python object that keeps it from being destroyed, if there is one.
struct HeldStream {
  cuda::Handle handle = cuda::noStream;
  nb::object owner;
};

/// One call of a program, and the memory of its results. Any thread that holds the GIL may use it.
class Call {
public:
  Call(sluice_results *results, DLDevice device, HeldStream stream, bool isCaptured)
      : device(device), stream(std::move(stream)), isCaptured(isCaptured), results(results),
        hasSucceeded(device.device_type == kDLCPU) {}
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call();

  bool isFinished() const { return hasSucceeded && !isCaptured; }
  /// Whether the capture that it is part of is still going on.
  bool isCapturing() const;
  /// Raises the call's failure.
  void wait();
  sluice_pending peek(size_t index);
  /// Waits for the live sizes.
  Tensor get(size_t index, Part part);
  /// The stream's later work follows the call, and comes before any reuse of the results' memory.
  void lend(const HeldStream &borrower);

  const DLDevice device;
  const HeldStream stream;
  const bool isCaptured;

private:
  template <typename Function>
  auto locked(const Function &function);

  sluice_results *results;
  /// Whoever holds it does not need the GIL.
  std::mutex mutex;
  bool hasSucceeded;
  std::vector<nb::object> borrowers;
};

/// How states refer to the call that updates them. That call holds the memory of its results, so
/// its context lets go of it once it has finished.
struct Update {
  std::shared_ptr<Call> call;
};

/// Adds a stream's owner, if it has one and that is new.
void hold(std::vector<nb::object> &owners, const HeldStream &stream);

DLTensor &partOf(sluice_value &value, Part part);

} // namespace sluice::python
