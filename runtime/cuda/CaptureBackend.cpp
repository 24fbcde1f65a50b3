#include "runtime/cuda/CallerStream.h"
#include "runtime/cuda/GraphNodes.h"
#include "runtime/cuda/Platform.h"
#include "runtime/cuda/RecordingBackend.h"
#include "runtime/device/Orphans.h"

namespace sluice::runtime::cuda {
namespace {

/// Adds nodes straight to the caller's graph, since one with a conditional cannot be a child.
/// Nothing runs, so there is never anything to wait for.
class CaptureBackend final : public RecordingBackend {
public:
  CaptureBackend(const Plan &plan, int ordinal)
      : RecordingBackend(plan, ordinal, /*isCapturing=*/true) {}

  ~CaptureBackend() override { teardown.emplace(device); }

  /// The last call shares this one's arena, and may be on another branch of the capture.
  void begin(std::optional<void *> callerStream) override {
    Device::Scope scope(device);
    stream = callerStreamOf(callerStream.value_or(nullptr));
    CaptureState capture = captureStateOf(stream);
    graph = capture.graph;
    for (cudaGraphNode_t node : capture.frontier)
      if (std::ranges::count(frontier, node) == 0)
        frontier.push_back(node);
  }

  void submit(size_t stage, const Frame &frame) override {
    Device::Scope scope(device);
    Recording &recording = recorder.recordStage(stage, frame);
    GraphNodes nodes(recorder.kernelsMayOverlap());
    holdsPartOfCall = true;
    nodes.add(recording, graph, frontier);
    if (recording.nodeCount() > 0)
      frontier = nodes.leaves();
  }

  /// The event's node joins the frontier and leaves it again. So the caller's next work need not
  /// wait for it, and the capture does not count it as unjoined.
  void signal(Fence &fence) override {
    Device::Scope scope(device);
    cudaGraphNode_t end;
    SLUICE_CUDA_CALL(cudaGraphAddEventRecordNode, &end, graph, frontier.data(), frontier.size(),
                     static_cast<CudaFence &>(fence).event());
    for (std::span nodes :
         {std::span<cudaGraphNode_t>(&end, 1), std::span<cudaGraphNode_t>(frontier)})
      SLUICE_CUDA_CALL(cudaStreamUpdateCaptureDependencies, stream, nodes.data(), nullptr,
                       nodes.size(), cudaStreamSetCaptureDependencies);
    holdsPartOfCall = false;
  }

  /// A graph with part of a step must never run, and not every node can be taken out again. So the
  /// capture ends as after any other failure in it: a query of its stream breaks it.
  void abandon() override {
    Device::Scope scope(device);
    if (std::exchange(holdsPartOfCall, false))
      cudaStreamQuery(stream);
  }

  void admitHost() override {}
  void sync(size_t) override {}
  void drain() override {}

  void profile(size_t, const Frame &, Timeline &) override {
    throw std::logic_error("a captured call cannot be timed");
  }

private:
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  std::vector<cudaGraphNode_t> frontier;
  bool holdsPartOfCall = false;
};

} // namespace

std::unique_ptr<Backend> createCaptureBackend(const Plan &plan, int ordinal) {
  Device::Scope scope{Device(ordinal)};
  return std::make_unique<CaptureBackend>(plan, ordinal);
}

void giveToCapture(int device, void *stream, std::shared_ptr<void> object) {
  Device::Scope scope{Device(device)};
  cudaGraph_t graph = captureStateOf(callerStreamOf(stream)).graph;
  auto held = std::make_unique<Orphans>();
  held->push_back(std::move(object));
  auto letGo = [](void *orphans) {
    runtime::abandon(*std::unique_ptr<Orphans>(static_cast<Orphans *>(orphans)));
  };
  cudaUserObject_t owner;
  SLUICE_CUDA_CALL(cudaUserObjectCreate, &owner, held.get(), letGo, 1,
                   cudaUserObjectNoDestructorSync);
  std::ignore = held.release();
  cudaError_t error = cudaGraphRetainUserObject(graph, owner);
  cudaUserObjectRelease(owner);
  check(error, "cudaGraphRetainUserObject");
}

} // namespace sluice::runtime::cuda
