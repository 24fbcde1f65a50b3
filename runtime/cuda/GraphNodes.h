#pragma once

#include "runtime/cuda/Dependencies.h"
#include "runtime/cuda/Handles.h"
#include "runtime/cuda/Recording.h"

#include <vector>

namespace sluice::runtime::cuda {

/// A recording's nodes in a CUDA graph, which owns them. The device must be current.
class GraphNodes {
public:
  /// With `overlap`, a kernel may start before the one ahead of it on its stream has ended.
  explicit GraphNodes(bool overlap) : overlap(overlap) {}

  /// Adds them behind the `earlier` nodes of the graph, and forgets any that it added before.
  void add(Recording &recording, cudaGraph_t target, std::span<const cudaGraphNode_t> earlier = {});

  /// Those that no other follows.
  std::vector<cudaGraphNode_t> leaves() const;

  /// Sets a node's counterpart in an executable of the graph to that of a similar recording.
  cudaError_t patch(Recording &recording, size_t index, cudaGraphExec_t executable);

private:
  struct Node {
    cudaGraphNode_t handle = nullptr;
    Recording::Action::Kind kind{};
    /// Of a conditional.
    cudaGraphConditionalHandle condition = 0;
    bool isInBody = false;
    bool isLeaf = true;

    bool isKernel() const {
      return kind == Recording::Action::Launch || kind == Recording::Action::Test;
    }
  };

  /// Adds the actions at the positions from `first` up to `end`.
  void fill(Recording &recording, cudaGraph_t target, size_t first, size_t end,
            std::span<const Dependencies> dependencies);
  void addPlain(Recording &recording, cudaGraph_t target, uint32_t index);
  /// Returns the position of its end.
  size_t addConditional(Recording &recording, cudaGraph_t target, size_t position,
                        std::span<const Dependencies> dependencies);
  void addEdges(cudaGraph_t target, uint32_t index, const Dependencies &dependencies);
  Owned<cudaGraph_t, cudaGraphDestroy> captureCall(const PlannedCall &call);

  bool overlap;
  cudaGraph_t graph = nullptr;
  std::vector<Node> nodes;
  /// Null until a vendor call needs it. Nothing ever runs on it.
  Stream captureStream;
};

} // namespace sluice::runtime::cuda
