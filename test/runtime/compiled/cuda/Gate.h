#pragma once

#include "runtime/cuda/Handles.h"

#include <atomic>
#include <future>

namespace sluice::test {

/// Holds a stream until it is opened or destroyed. After 5 seconds it gives way by itself, so that
/// a wait that should not be there fails a test instead of hanging it.
class Gate {
public:
  explicit Gate(cudaStream_t stream) : stream(stream) {
    auto hold = [](void *gate) {
      static_cast<Gate *>(gate)->opened.wait_for(std::chrono::seconds(5));
      static_cast<Gate *>(gate)->holds = false;
    };
    SLUICE_CUDA_CALL(cudaLaunchHostFunc, stream, hold, this);
  }

  ~Gate() { open(); }

  bool isHolding() const { return holds; }

  /// Also waits for the stream.
  void open() {
    opener = {};
    cudaStreamSynchronize(stream);
  }

private:
  cudaStream_t stream;
  std::atomic<bool> holds = true;
  std::promise<void> opener;
  std::future<void> opened = opener.get_future();
};

} // namespace sluice::test
