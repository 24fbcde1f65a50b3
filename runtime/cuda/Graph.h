#pragma once

#include "runtime/cuda/GraphNodes.h"

#include <vector>

namespace sluice::runtime::cuda {

/// A recording as an executable CUDA graph. The device must be current.
class Graph {
public:
  /// With `overlap`, a kernel may start before the one ahead of it on its stream has ended.
  Graph(Recording recording, bool overlap);

  bool canBecome(const Recording &other) const;

  /// Patches the nodes that differ. Launches that are already queued keep the old ones.
  /// After a failure the graph is fit only to be destroyed.
  void become(const Recording &other);

  void launch(cudaStream_t stream) const;

private:
  void instantiate();

  Recording recording;
  GraphNodes nodes;
  /// Owns the nodes, which name their counterparts in the executable.
  Owned<cudaGraph_t, cudaGraphDestroy> graph;
  /// Null when there is nothing to launch.
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable;
  /// Kept so that patching allocates nothing.
  std::vector<size_t> changed;
};

} // namespace sluice::runtime::cuda
