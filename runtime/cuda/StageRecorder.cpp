#include "runtime/cuda/StageRecorder.h"

#include "runtime/cuda/kernels/Library.h"
#include "runtime/device/BoundCall.h"

namespace sluice::runtime::cuda {

StageRecorder::StageRecorder(const Plan &plan, const Chip &chip, const HostEvents &events,
                             PlanLeases &leases)
    : plan(plan), events(events), leases(leases), chip(chip), generated(plan, chip),
      pendingTransfers(plan.stream_count) {}

Recording &StageRecorder::recordStage(size_t index, const Frame &frame) {
  stage = index;
  recording.clear();
  std::ranges::fill(pendingTransfers, PendingTransfers{});
  for (const auto &step : plan.stages[stage]->steps) {
    stream = step->stream;
    addStep(*step, frame);
  }
  for (stream = 0; stream < pendingTransfers.size(); ++stream)
    flushTransfers();
  return recording;
}

void StageRecorder::record(const void *function, Geometry geometry,
                           std::span<const Argument> values) {
  if (geometry.sharedBytes > 0)
    allowAllSharedMemory(function);
  recording.launch(stream, function, geometry, values);
}

void StageRecorder::delegate(const VendorCall &call) {
  recording.call(stream, {leases.get(call.problem), call.operands});
}

void StageRecorder::addStep(const format::StepT &step, const Frame &frame) {
  if (!step.command.AsCopy() && !step.command.AsClear())
    flushTransfers();
  source = &step;
  recording.attributeTo(source);
  visitCommand(step, [&](const auto &command) { add(command, frame); });
}

void StageRecorder::addBody(const Steps &steps, const Frame &frame) {
  for (const auto &step : steps)
    addStep(*step, frame);
  flushTransfers();
}

void StageRecorder::add(const format::LaunchT &launch, const Frame &frame) {
  generated.record(launch, frame, *this);
}

void StageRecorder::add(const format::CallT &call, const Frame &frame) {
  bool isHostTransfer = call.kernel == "copy" &&
                        (isOnHost(call.reads[0].buffer()) || isOnHost(call.writes[0].buffer()));
  callWords.clear();
  appendCallWords(call, frame, callWords);
  findKernel(call.kernel)
      ->record(BoundCall(call, callWords.data()).operands(),
               isHostTransfer ? shareForHostTransfers(chip) : chip, *this);
}

void StageRecorder::add(const format::CopyT &copy, const Frame &frame) {
  Transfer transfer{static_cast<std::byte *>(frame.buffers[copy.target]),
                    static_cast<const std::byte *>(frame.buffers[copy.source]),
                    frame.byteCount(copy.bytes)};
  if (std::cmp_equal(copy.target, plan.error_report))
    addTransfer({static_cast<std::byte *>(frame.failureLog), transfer.source, transfer.bytes,
                 /*skipsZeros=*/1},
                /*touchesHost=*/true);
  // Outside a graph, an engine's copy from host to host would block the calling thread.
  if (isOnHost(copy.source) == isOnHost(copy.target) || transfer.bytes < leastEngineBytes)
    return addTransfer(transfer, isOnHost(copy.source) || isOnHost(copy.target));
  flushTransfers();
  recording.copy(stream, transfer);
}

void StageRecorder::add(const format::ClearT &clear, const Frame &frame) {
  auto *target = static_cast<std::byte *>(frame.buffers[clear.target]);
  addTransfer({target, nullptr, frame.byteCount(clear.bytes)}, isOnHost(clear.target));
}

void StageRecorder::add(const format::RecordT &record, const Frame &) {
  recording.record(stream, record.event);
  if (cudaEvent_t event = events.signalAt(stage, record))
    recording.signal(stream, event);
}

void StageRecorder::add(const format::WaitT &wait, const Frame &) {
  recording.wait(stream, wait.event);
}

void StageRecorder::add(const format::IfT &branch, const Frame &frame) {
  Recording::Action conditional = recording.beginIf(stream, frame.buffers[branch.flag]);
  addBody(branch.then_steps, frame);
  if (!branch.else_steps.empty()) {
    recording.beginElse(conditional);
    addBody(branch.else_steps, frame);
  }
  recording.end(conditional);
}

void StageRecorder::add(const format::WhileT &loop, const Frame &frame) {
  Recording::Action conditional = recording.beginWhile(stream, frame.buffers[loop.flag]);
  addBody(loop.steps, frame);
  recording.end(conditional);
}

void StageRecorder::add(const format::CallbackT &, const Frame &) {
  throw std::logic_error("a callback is no node");
}

void StageRecorder::addTransfer(const Transfer &transfer, bool touchesHost) {
  // An empty one is kept, so that small sizes have no say in the graph's topology.
  auto &[batch, blocks, firstSource] = pendingTransfers[stream];
  if (batch.count == 0)
    firstSource = source;
  batch.transfers[batch.count++] = transfer;
  blocks = std::max(
      blocks, transferBlocks(transfer.bytes, touchesHost ? shareForHostTransfers(chip) : chip));
  if (batch.count == TransferBatch::capacity)
    flushTransfers();
}

void StageRecorder::flushTransfers() {
  PendingTransfers &pending = pendingTransfers[stream];
  if (pending.batch.count == 0)
    return;
  recording.attributeTo(pending.source);
  recordTransfers(pending.batch, pending.blocks, *this);
  recording.attributeTo(source);
  pending = {};
}

void StageRecorder::allowAllSharedMemory(const void *function) {
  if (std::ranges::count(allowedAllSharedMemory, function) > 0)
    return;
  // Contexts share the attribute, so all of them set it to the same value.
  cudaFuncAttributes attributes;
  SLUICE_CUDA_CALL(cudaFuncGetAttributes, &attributes, function);
  SLUICE_CUDA_CALL(cudaFuncSetAttribute, function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                   chip.maxSharedBytes - static_cast<int>(attributes.sharedSizeBytes));
  allowedAllSharedMemory.push_back(function);
}

} // namespace sluice::runtime::cuda
