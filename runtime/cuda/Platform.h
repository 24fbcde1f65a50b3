#pragma once

#include "runtime/device/Backend.h"

/// All that the rest of the runtime uses of CUDA. absent/Platform.cpp serves builds that lack it.
/// Every function leaves the thread's current device as it found it.
namespace sluice::runtime::cuda {

/// 0 when there is no driver.
int deviceCount() noexcept;

/// 90 for sm_90.
int architecture(int device);

/// Device or pinned memory. Null when there is not enough.
void *allocate(DLDevice device, size_t bytes);
void release(DLDevice device, void *memory) noexcept;

/// These block until the bytes have landed, and wait for no other work.
void copy(int device, void *target, const void *source, size_t bytes);
void clear(int device, void *target, size_t bytes);

/// The plan outlives the back end.
std::unique_ptr<Backend> createBackend(const Plan &plan, int device, bool useGraphs);

/// One whose calls run nothing, but join the graph that the caller's stream is capturing. They must
/// all be of one capture, and the plan must never need the host.
std::unique_ptr<Backend> createCaptureBackend(const Plan &plan, int device);

/// The graph that `stream` is capturing keeps the object, and then leaves it to `destroyOrphans`.
void giveToCapture(int device, void *stream, std::shared_ptr<void> object);

/// An NVTX range on this thread, which costs next to nothing unless a profiler is attached.
class ProfilerRange {
public:
  explicit ProfilerRange(const std::string &name);
  ProfilerRange(const ProfilerRange &) = delete;
  ProfilerRange &operator=(const ProfilerRange &) = delete;
  ~ProfilerRange();
};

} // namespace sluice::runtime::cuda
