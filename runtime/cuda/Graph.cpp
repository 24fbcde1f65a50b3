#include "runtime/cuda/Graph.h"

#include <algorithm>

namespace sluice::runtime::cuda {

using Action = Recording::Action;

Graph::Graph(Recording recording, bool overlap) : recording(std::move(recording)), nodes(overlap) {
  if (this->recording.nodeCount() > 0)
    instantiate();
}

void Graph::instantiate() {
  executable.reset();
  cudaGraph_t created;
  SLUICE_CUDA_CALL(cudaGraphCreate, &created, 0);
  graph.reset(created);
  nodes.add(recording, created);

  cudaGraphExec_t instantiated;
  SLUICE_CUDA_CALL(cudaGraphInstantiate, &instantiated, created, 0);
  executable.reset(instantiated);
}

bool Graph::canBecome(const Recording &other) const {
  // Another plan may have other cluster sizes, and an update is known to drop those silently.
  auto keepsPlan = [&](const Action &action) {
    return action.kind != Action::Vendor ||
           recording.vendorCall(action.index).plan == other.vendorCall(action.index).plan;
  };
  return recording.sameTopology(other) && std::ranges::all_of(recording.actions(), keepsPlan);
}

void Graph::become(const Recording &other) {
  changed.clear();
  for (size_t index = 0; index < recording.nodeCount(); ++index)
    if (!recording.sameNode(other, index))
      changed.push_back(index);
  recording = other;
  // The driver may refuse to swap one kernel for another. Any other fault comes up again.
  for (size_t index : changed)
    if (nodes.patch(recording, index, executable.get()) != cudaSuccess)
      return instantiate();
}

void Graph::launch(cudaStream_t stream) const {
  if (executable)
    SLUICE_CUDA_CALL(cudaGraphLaunch, executable.get(), stream);
}

} // namespace sluice::runtime::cuda
