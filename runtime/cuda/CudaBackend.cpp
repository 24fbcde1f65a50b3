#include "runtime/cuda/CallerStream.h"
#include "runtime/cuda/Graph.h"
#include "runtime/cuda/GraphCache.h"
#include "runtime/cuda/Platform.h"
#include "runtime/cuda/RecordingBackend.h"
#include "runtime/cuda/Repertoire.h"
#include "runtime/cuda/StreamLauncher.h"
#include "runtime/device/RequireKernels.h"

#include <deque>

namespace sluice::runtime::cuda {
namespace {

/// CUDA would load it at its first launch, and might wait for the whole device then.
void loadKernel(const void *function) {
  cudaFuncAttributes attributes;
  SLUICE_CUDA_CALL(cudaFuncGetAttributes, &attributes, function);
}

/// A call runs on one stream, the caller's if it gave one, and each stage forks and joins within
/// it. So calls on the same stream are ordered at no cost.
class CudaBackend final : public RecordingBackend {
public:
  CudaBackend(const Plan &plan, int ordinal, bool useGraphs)
      : RecordingBackend(plan, ordinal, /*isCapturing=*/false), plan(plan),
        overlap(recorder.kernelsMayOverlap()) {
    std::ranges::for_each(findRepertoire(plan, chip), loadKernel);
    if (useGraphs)
      for (const auto &stage : plan.stages)
        graphs.emplace_back(usesOf(stage->steps));
    else
      launcher.emplace(plan.stream_count, overlap);
  }

  ~CudaBackend() override {
    teardown.emplace(device);
    if (lastCall)
      cudaEventSynchronize(lastCall->end);
  }

  std::optional<uint64_t> findCapture(void *callerStream) override {
    Device::Scope scope(device);
    CaptureState capture = captureStateOf(callerStreamOf(callerStream));
    return capture.graph ? std::optional(capture.id) : std::nullopt;
  }

  void begin(std::optional<void *> callerStream) override {
    Device::Scope scope(device);
    stream = callerStream ? NamedStream(callerStreamOf(*callerStream)) : ownStreamName;
    if (lastCall && lastCall->streamId != stream.id)
      SLUICE_CUDA_CALL(cudaStreamWaitEvent, stream.handle, lastCall->end);
    earlierWork = callerStream || lastCall ? EarlierWork::AtStreamEnd : EarlierWork::Done;
    events.forget();
  }

  bool reclaim(Fence &fence) override {
    auto &lent = static_cast<CudaFence &>(fence);
    if (!lent.wasLent())
      return true;
    Device::Scope scope(device);
    earlierWork = EarlierWork::AtStreamEnd;
    bool isOrdered = lent.reclaim(stream.handle);
    // Should this call be refused, the next one must still follow the borrowers.
    signal(fence);
    return isOrdered;
  }

  void admitHost() override {
    if (earlierWork == EarlierWork::Done)
      return;
    if (earlierWork == EarlierWork::AtStreamEnd)
      return drain();
    Device::Scope scope(device);
    SLUICE_CUDA_CALL(cudaEventSynchronize, callStart.get());
    earlierWork = EarlierWork::Done;
  }

  void submit(size_t stage, const Frame &frame) override {
    Device::Scope scope(device);
    if (earlierWork == EarlierWork::AtStreamEnd && mayGoOnWithoutSync(stage)) {
      SLUICE_CUDA_CALL(cudaEventRecord, callStart.get(), stream.handle);
      earlierWork = EarlierWork::AtCallStart;
    }
    if (launcher) {
      launcher->launch(record(stage, frame), stream.handle);
    } else {
      Graph *graph = graphs[stage].find(frame);
      if (!graph)
        graph = &graphs[stage].insert(record(stage, frame), overlap);
      graph->launch(stream.handle);
    }
    events.finishStage(stage, stream.handle);
  }

  void profile(size_t stage, const Frame &frame, Timeline &timeline) override {
    Device::Scope scope(device);
    Recording &recording = record(stage, frame);
    Stopwatch stopwatch(recording, stream.handle);
    StreamLauncher timedLauncher(plan.stream_count, /*overlap=*/false);
    timedLauncher.launch(recording, stream.handle, &stopwatch);
    drain();
    stopwatch.report(timeline);
  }

  void sync(size_t stage) override {
    if (events.drains(stage))
      return drain();
    Device::Scope scope(device);
    for (uint32_t event : plan.stages[stage]->syncs)
      if (events.await(event))
        earlierWork = EarlierWork::Done;
  }

  void signal(Fence &fence) override {
    Device::Scope scope(device);
    cudaEvent_t end = static_cast<CudaFence &>(fence).event();
    SLUICE_CUDA_CALL(cudaEventRecord, end, stream.handle);
    lastCall = {end, stream.id};
  }

  void drain() override {
    Device::Scope scope(device);
    SLUICE_CUDA_CALL(cudaStreamSynchronize, stream.handle);
    lastCall.reset();
    earlierWork = EarlierWork::Done;
    events.forget();
  }

private:
  struct PendingCall {
    cudaEvent_t end;
    unsigned long long streamId;
  };

  /// Where the host can wait for what the call in progress follows.
  enum class EarlierWork { Done, AtStreamEnd, AtCallStart };

  Recording &record(size_t stage, const Frame &frame) {
    // Only a caller whose shapes keep changing comes to wait here. The stream follows all the work
    // that this context has queued.
    if (leases.hasTooManyIdle()) {
      SLUICE_CUDA_CALL(cudaStreamSynchronize, stream.handle);
      leases.releaseIdle();
    }
    return recorder.recordStage(stage, frame);
  }

  bool mayGoOnWithoutSync(size_t index) const {
    const format::StageT &stage = *plan.stages[index];
    return stage.syncs.empty() && (index + 1 < plan.stages.size() || stage.jump >= 0);
  }

  const Plan &plan;
  bool overlap;
  /// By stage; or else there is a launcher.
  std::deque<GraphCache<Graph>> graphs;
  std::optional<StreamLauncher> launcher;
  Stream ownStream = createStream();
  NamedStream ownStreamName{ownStream.get()};
  /// Of the call in progress.
  NamedStream stream = ownStreamName;
  EarlierWork earlierWork = EarlierWork::Done;
  Event callStart = createEvent();
  /// Empty once the host has waited for every call.
  std::optional<PendingCall> lastCall;
};

} // namespace

std::unique_ptr<Backend> createBackend(const Plan &plan, int ordinal, bool useGraphs) {
  Device::Scope scope{Device(ordinal)};
  requireKernels(plan, findKernel, /*onHost=*/false);
  return std::make_unique<CudaBackend>(plan, ordinal, useGraphs);
}

} // namespace sluice::runtime::cuda
