#include "runtime/cuda/StreamLauncher.h"

#include "runtime/cuda/Platform.h"

#include <algorithm>
#include <utility>

namespace sluice::runtime::cuda {
namespace {

void launchKernel(const cudaKernelNodeParams &kernel, cudaStream_t stream, bool overlap) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{.gridDim = kernel.gridDim,
                            .blockDim = kernel.blockDim,
                            .dynamicSmemBytes = kernel.sharedMemBytes,
                            .stream = stream,
                            .attrs = &attribute,
                            .numAttrs = overlap ? 1U : 0U};
  SLUICE_CUDA_CALL(cudaLaunchKernelExC, &config, kernel.func, kernel.kernelParams);
}

bool readFlag(const void *flag, cudaStream_t stream) {
  int64_t value;
  SLUICE_CUDA_CALL(cudaMemcpyAsync, &value, flag, sizeof value, cudaMemcpyDefault, stream);
  SLUICE_CUDA_CALL(cudaStreamSynchronize, stream);
  return value != 0;
}

} // namespace

StreamLauncher::StreamLauncher(uint32_t streamCount, bool overlap)
    : overlap(overlap), lanes(streamCount) {
  for (Lane &lane : std::span(lanes).subspan(1))
    lane.stream = createStream();
}

void StreamLauncher::launch(Recording &recording, cudaStream_t origin, Stopwatch *stopwatch) {
  try {
    fork(recording, origin);
    enqueueActions(recording, origin, stopwatch);
    join(origin);
  } catch (...) {
    // The caller will wait for the origin alone.
    for (const Lane &lane : lanes)
      if (lane.forked)
        cudaStreamSynchronize(lane.stream.get());
    throw;
  }
}

void StreamLauncher::enqueueActions(Recording &recording, cudaStream_t origin,
                                    Stopwatch *stopwatch) {
  std::span actions = recording.actions();
  bool isSet = false;
  for (size_t position = 0; position < actions.size(); ++position) {
    const Recording::Action &action = actions[position];
    Lane &lane = lanes[action.stream];
    cudaStream_t stream = lane.stream ? lane.stream.get() : origin;
    switch (action.kind) {
    case Recording::Action::Launch:
    case Recording::Action::Copy:
    case Recording::Action::Vendor:
      if (stopwatch)
        stopwatch->start(action, stream);
      enqueueWork(recording, action, stream);
      if (stopwatch)
        stopwatch->stop(stream);
      break;
    case Recording::Action::Signal:
      SLUICE_CUDA_CALL(cudaEventRecord, recording.event(action.index), stream);
      break;
    case Recording::Action::Test:
      isSet = readFlag(recording.test(action.index).flag, stream);
      break;
    case Recording::Action::If:
    case Recording::Action::While:
      if (!isSet)
        position = recording.endOfBody(position);
      break;
    case Recording::Action::Else:
      position = recording.endOfBody(position);
      break;
    case Recording::Action::EndIf:
      break;
    case Recording::Action::EndWhile:
      if (isSet)
        position = std::ranges::find(actions, Recording::Action{Recording::Action::While,
                                                                action.stream, action.index}) -
                   actions.begin();
      break;
    case Recording::Action::Record:
      SLUICE_CUDA_CALL(cudaEventRecord, event(action.index), stream);
      break;
    case Recording::Action::Wait:
      SLUICE_CUDA_CALL(cudaStreamWaitEvent, stream, event(action.index));
      break;
    }
    lane.endsInKernel = action.kind == Recording::Action::Launch;
  }
}

void StreamLauncher::enqueueWork(Recording &recording, const Recording::Action &action,
                                 cudaStream_t stream) const {
  ProfilerRange range(recording.source(action.index).name);
  if (action.kind == Recording::Action::Launch)
    return launchKernel(recording.parameters(action.index), stream,
                        overlap && lanes[action.stream].endsInKernel);
  if (action.kind == Recording::Action::Vendor)
    return recording.vendorCall(action.index).enqueue(stream);
  const Transfer &copy = recording.transfer(action.index);
  SLUICE_CUDA_CALL(cudaMemcpyAsync, copy.target, copy.source, copy.bytes, cudaMemcpyDefault,
                   stream);
}

void StreamLauncher::fork(const Recording &recording, cudaStream_t origin) {
  for (Lane &lane : lanes)
    lane.forked = lane.endsInKernel = false;
  bool recorded = false;
  for (const Recording::Action &action : recording.actions()) {
    Lane &lane = lanes[action.stream];
    if (!lane.stream || std::exchange(lane.forked, true))
      continue;
    if (!std::exchange(recorded, true))
      SLUICE_CUDA_CALL(cudaEventRecord, junction.get(), origin);
    SLUICE_CUDA_CALL(cudaStreamWaitEvent, lane.stream.get(), junction.get());
  }
}

void StreamLauncher::join(cudaStream_t origin) {
  for (const Lane &lane : lanes) {
    if (!lane.forked)
      continue;
    SLUICE_CUDA_CALL(cudaEventRecord, junction.get(), lane.stream.get());
    SLUICE_CUDA_CALL(cudaStreamWaitEvent, origin, junction.get());
  }
}

cudaEvent_t StreamLauncher::event(uint32_t index) {
  Event &known = events[index];
  if (!known)
    known = createEvent();
  return known.get();
}

} // namespace sluice::runtime::cuda
