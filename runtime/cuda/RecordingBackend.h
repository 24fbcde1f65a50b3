#pragma once

#include "runtime/cuda/CudaFence.h"
#include "runtime/cuda/StageRecorder.h"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/vendor/PerDevice.h"

namespace sluice::runtime::cuda {

/// What a back end needs to turn stages into recordings, whether it runs them or not.
class RecordingBackend : public Backend {
public:
  int64_t scratchBytes(std::string_view kernel, const ScratchQuery &query) const final {
    return findKernel(kernel)->scratchBytes(query, chip);
  }

  std::unique_ptr<Fence> createFence() final {
    Device::Scope scope(device);
    return std::make_unique<CudaFence>(device, /*isReplayed=*/isCapturing);
  }

  /// Each stage follows the whole of the one before anyway.
  void joinStreams() final {}

protected:
  /// The device is current.
  RecordingBackend(const Plan &plan, int ordinal, bool isCapturing)
      : device(ordinal), chip(describeChip(ordinal)), isCapturing(isCapturing), events(plan),
        leases(perDevice<PlanCache>(ordinal), isCapturing), recorder(plan, chip, events, leases) {}

  Device device;
  /// A subclass's destructor sets it, to keep the device current while the members are destroyed.
  std::optional<Device::Scope> teardown;
  Chip chip;
  bool isCapturing;
  HostEvents events;
  PlanLeases leases;
  StageRecorder recorder;
};

} // namespace sluice::runtime::cuda
