#pragma once

#include "runtime/cuda/Handles.h"
#include "runtime/cuda/Recording.h"
#include "runtime/cuda/Stopwatch.h"

#include <unordered_map>
#include <vector>

namespace sluice::runtime::cuda {

/// Launches recordings node by node, with no graph, so the host reads the flag of each conditional.
/// The device must be current.
class StreamLauncher {
public:
  /// With `overlap`, a kernel may start before the one ahead of it on its stream has ended.
  StreamLauncher(uint32_t streamCount, bool overlap);

  /// `origin` stands for stream 0. The others fork from it and join it again, as in a graph.
  void launch(Recording &recording, cudaStream_t origin, Stopwatch *stopwatch = nullptr);

private:
  struct Lane {
    /// Null for stream 0.
    Stream stream;
    bool forked = false;
    bool endsInKernel = false;
  };

  void enqueueActions(Recording &recording, cudaStream_t origin, Stopwatch *stopwatch);
  /// A kernel, a copy or a vendor's call.
  void enqueueWork(Recording &recording, const Recording::Action &action,
                   cudaStream_t stream) const;
  void fork(const Recording &recording, cudaStream_t origin);
  void join(cudaStream_t origin);
  cudaEvent_t event(uint32_t index);

  bool overlap;
  std::vector<Lane> lanes;
  std::unordered_map<uint32_t, Event> events;
  /// A wait binds to the latest record, so this one serves every fork and join.
  Event junction = createEvent();
};

} // namespace sluice::runtime::cuda
