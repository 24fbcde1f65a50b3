#pragma once

#include "runtime/cuda/Device.h"
#include "runtime/cuda/Handles.h"
#include "runtime/device/Backend.h"

#include <thread>
#include <vector>

namespace sluice::runtime::cuda {

/// The event at the end of a call, and the streams that have borrowed its results.
class CudaFence final : public Fence {
public:
  /// The device is current. A caller's graph records the event of a fence that `isReplayed`.
  CudaFence(const Device &device, bool isReplayed) : device(device), isReplayed(isReplayed) {}
  ~CudaFence() override;

  cudaEvent_t event() const { return end.get(); }

  void wait() override;
  bool isDone() override;
  void lend(void *stream) override;
  void endLoans() noexcept override;

  bool wasLent() const { return loanCount > 0; }

  /// Holds a stream for the borrowers, and forgets them. Returns false if one could not be marked.
  /// The device is current.
  bool reclaim(cudaStream_t stream);

private:
  struct Loan {
    cudaStream_t stream = nullptr;
    /// Tells per-thread streams apart; nobody's for the others.
    std::thread::id thread;
    Event returned;
    enum { Open, Marked, Lost } state = Open;
  };

  Device device;
  bool isReplayed;
  Event end = createEvent();
  /// Those past the count are kept for their events.
  std::vector<Loan> loans;
  size_t loanCount = 0;
};

} // namespace sluice::runtime::cuda
