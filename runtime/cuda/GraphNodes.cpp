#include "runtime/cuda/GraphNodes.h"

#include "runtime/cuda/Conditions.h"
#include "runtime/cuda/Platform.h"
#include "runtime/cuda/vendor/Capture.h"

namespace sluice::runtime::cuda {

using Action = Recording::Action;

void GraphNodes::add(Recording &recording, cudaGraph_t target,
                     std::span<const cudaGraphNode_t> earlier) {
  graph = target;
  nodes.assign(recording.nodeCount(), {});
  std::vector<Dependencies> dependencies = findDependencies(recording.actions());
  fill(recording, graph, 0, recording.actions().size(), dependencies);
  for (size_t index = 0; index < nodes.size(); ++index)
    if (!nodes[index].isInBody && dependencies[index] == Dependencies())
      for (const cudaGraphNode_t &from : earlier)
        SLUICE_CUDA_CALL(cudaGraphAddDependencies, graph, &from, &nodes[index].handle, nullptr, 1);
}

std::vector<cudaGraphNode_t> GraphNodes::leaves() const {
  std::vector<cudaGraphNode_t> handles;
  for (const Node &node : nodes)
    if (node.isLeaf && !node.isInBody)
      handles.push_back(node.handle);
  return handles;
}

void GraphNodes::fill(Recording &recording, cudaGraph_t target, size_t first, size_t end,
                      std::span<const Dependencies> dependencies) {
  for (size_t position = first; position < end; ++position) {
    const Action &action = recording.actions()[position];
    if (action.kind == Action::Record || action.kind == Action::Wait)
      continue;
    // Profilers show a node under the range in which it was made.
    ProfilerRange range(recording.source(action.index).name);
    nodes[action.index].kind = action.kind;
    nodes[action.index].isInBody = target != graph;
    if (action.kind == Action::If || action.kind == Action::While)
      position = addConditional(recording, target, position, dependencies);
    else
      addPlain(recording, target, action.index);
    addEdges(target, action.index, dependencies[action.index]);
  }
}

void GraphNodes::addPlain(Recording &recording, cudaGraph_t target, uint32_t index) {
  Node &node = nodes[index];
  if (node.kind == Action::Launch) {
    cudaKernelNodeParams parameters = recording.parameters(index);
    SLUICE_CUDA_CALL(cudaGraphAddKernelNode, &node.handle, target, nullptr, 0, &parameters);
  } else if (node.kind == Action::Copy) {
    const Transfer &copy = recording.transfer(index);
    SLUICE_CUDA_CALL(cudaGraphAddMemcpyNode1D, &node.handle, target, nullptr, 0, copy.target,
                     copy.source, copy.bytes, cudaMemcpyDefault);
  } else if (node.kind == Action::Vendor) {
    SLUICE_CUDA_CALL(cudaGraphAddChildGraphNode, &node.handle, target, nullptr, 0,
                     captureCall(recording.vendorCall(index)).get());
  } else if (node.kind == Action::Signal) {
    SLUICE_CUDA_CALL(cudaGraphAddEventRecordNode, &node.handle, target, nullptr, 0,
                     recording.event(index));
  } else {
    const Recording::Test &test = recording.test(index);
    cudaGraphConditionalHandle &condition = nodes[test.conditional].condition;
    // Only the test ahead of a conditional is in the graph that the handle belongs to.
    if (test.conditional > index)
      SLUICE_CUDA_CALL(cudaGraphConditionalHandleCreate, &condition, target, 0, 0);
    ConditionKernel kernel(condition, test.flag);
    cudaKernelNodeParams parameters = kernel.parameters();
    SLUICE_CUDA_CALL(cudaGraphAddKernelNode, &node.handle, target, nullptr, 0, &parameters);
  }
}

size_t GraphNodes::addConditional(Recording &recording, cudaGraph_t target, size_t position,
                                  std::span<const Dependencies> dependencies) {
  Node &node = nodes[recording.actions()[position].index];
  bool hasElse = recording.actions()[recording.endOfBody(position)].kind == Action::Else;
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = node.condition;
  parameters.conditional.type =
      node.kind == Action::If ? cudaGraphCondTypeIf : cudaGraphCondTypeWhile;
  parameters.conditional.size = hasElse ? 2 : 1;
  SLUICE_CUDA_CALL(cudaGraphAddNode, &node.handle, target, nullptr, nullptr, 0, &parameters);

  for (cudaGraph_t body :
       std::span(parameters.conditional.phGraph_out, parameters.conditional.size)) {
    size_t end = recording.endOfBody(position);
    fill(recording, body, position + 1, end, dependencies);
    position = end;
  }
  return position;
}

void GraphNodes::addEdges(cudaGraph_t target, uint32_t index, const Dependencies &dependencies) {
  auto addEdge = [&](uint32_t from, bool programmatic) {
    cudaGraphEdgeData edge{};
    if (programmatic) {
      edge.from_port = cudaGraphKernelNodePortProgrammatic;
      edge.type = cudaGraphDependencyTypeProgrammatic;
    }
    nodes[from].isLeaf = false;
    SLUICE_CUDA_CALL(cudaGraphAddDependencies, target, &nodes[from].handle, &nodes[index].handle,
                     &edge, 1);
  };
  // A programmatic edge joins two kernels, and covers one only. Order still carries along a chain
  // of them, since no kernel ends before it has waited for its own predecessor.
  if (std::optional from = dependencies.predecessor)
    addEdge(*from, overlap && nodes[*from].isKernel() && nodes[index].isKernel());
  for (uint32_t awaited : dependencies.awaited)
    addEdge(awaited, false);
}

cudaError_t GraphNodes::patch(Recording &recording, size_t index, cudaGraphExec_t executable) {
  const Node &node = nodes[index];
  auto patchKernel = [&](const cudaKernelNodeParams &parameters) {
    return cudaGraphExecKernelNodeSetParams(executable, node.handle, &parameters);
  };
  if (node.kind == Action::Launch)
    return patchKernel(recording.parameters(index));
  if (node.kind == Action::Signal)
    return cudaGraphExecEventRecordNodeSetEvent(executable, node.handle, recording.event(index));
  if (node.kind == Action::Copy) {
    const Transfer &copy = recording.transfer(index);
    return cudaGraphExecMemcpyNodeSetParams1D(executable, node.handle, copy.target, copy.source,
                                              copy.bytes, cudaMemcpyDefault);
  }
  if (node.kind == Action::Vendor) {
    // Only a node of the graph that was instantiated is promised to take a new child.
    if (node.isInBody)
      return cudaErrorGraphExecUpdateFailure;
    return cudaGraphExecChildGraphNodeSetParams(executable, node.handle,
                                                captureCall(recording.vendorCall(index)).get());
  }
  const Recording::Test &test = recording.test(index);
  return patchKernel(ConditionKernel(nodes[test.conditional].condition, test.flag).parameters());
}

Owned<cudaGraph_t, cudaGraphDestroy> GraphNodes::captureCall(const PlannedCall &call) {
  if (!captureStream)
    captureStream = createStream();
  return capture(call, captureStream.get());
}

} // namespace sluice::runtime::cuda
