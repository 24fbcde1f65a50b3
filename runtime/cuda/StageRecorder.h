#pragma once

#include "runtime/cuda/GeneratedKernels.h"
#include "runtime/cuda/HostEvents.h"
#include "runtime/cuda/Recording.h"
#include "runtime/cuda/Transfers.h"
#include "runtime/cuda/vendor/PlanCache.h"

#include <vector>

namespace sluice::runtime::cuda {

/// Turns a stage's steps into nodes. Copies and clears that follow each other on a stream share
/// one kernel. The device must be current.
class StageRecorder final : private Recorder {
public:
  StageRecorder(const Plan &plan, const Chip &chip, const HostEvents &events, PlanLeases &leases);

  /// Whether a kernel may be launched before the one ahead of it has ended.
  bool kernelsMayOverlap() const { return generated.waitForPredecessor() && builtInKernelsWait(); }

  /// The result depends on the stage and the frame alone, and is valid until the next call.
  Recording &recordStage(size_t index, const Frame &frame);

private:
  struct PendingTransfers {
    TransferBatch batch{};
    unsigned blocks = 1;
    const format::StepT *source = nullptr;
  };

  void record(const void *function, Geometry geometry, std::span<const Argument> values) override;
  void delegate(const VendorCall &call) override;

  void addStep(const format::StepT &step, const Frame &frame);
  void addBody(const Steps &steps, const Frame &frame);
  void add(const format::LaunchT &launch, const Frame &frame);
  void add(const format::CallT &call, const Frame &frame);
  void add(const format::CopyT &copy, const Frame &frame);
  void add(const format::ClearT &clear, const Frame &frame);
  void add(const format::RecordT &record, const Frame &frame);
  void add(const format::WaitT &wait, const Frame &frame);
  void add(const format::IfT &branch, const Frame &frame);
  void add(const format::WhileT &loop, const Frame &frame);
  static void add(const format::CallbackT &callback, const Frame &frame);

  bool isOnHost(uint32_t buffer) const { return placeOf(plan, buffer) == format::Place::Host; }
  void addTransfer(const Transfer &transfer, bool touchesHost);
  void flushTransfers();
  void allowAllSharedMemory(const void *function);

  const Plan &plan;
  const HostEvents &events;
  PlanLeases &leases;
  Chip chip;
  GeneratedKernels generated;
  Recording recording;
  size_t stage = 0;
  uint32_t stream = 0;
  const format::StepT *source = nullptr;
  /// Kept so that recording allocates nothing.
  std::vector<int64_t> callWords;
  /// By stream.
  std::vector<PendingTransfers> pendingTransfers;
  std::vector<const void *> allowedAllSharedMemory;
};

} // namespace sluice::runtime::cuda
