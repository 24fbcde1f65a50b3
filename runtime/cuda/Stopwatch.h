#pragma once

#include "runtime/cuda/Handles.h"
#include "runtime/cuda/Recording.h"
#include "runtime/device/Timeline.h"

#include <vector>

namespace sluice::runtime::cuda {

/// Times a recording's nodes with events, as they are launched. The device must be current.
class Stopwatch {
public:
  /// Holds the stream while the host launches the nodes, so that no time includes the host's.
  Stopwatch(Recording &recording, cudaStream_t origin);

  void start(const Recording::Action &action, cudaStream_t stream);
  void stop(cudaStream_t stream);

  /// Appends the spans, all of which have ended.
  void report(Timeline &timeline);

private:
  struct Lap {
    Recording::Action action;
    Event start;
    Event stop;
  };

  Recording &recording;
  Event zero;
  std::vector<Lap> laps;
};

} // namespace sluice::runtime::cuda
