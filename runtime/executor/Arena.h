#pragma once

#include "runtime/executor/Layout.h"
#include "runtime/executor/Results.h"

#include <vector>

namespace sluice::runtime {

/// Lays out a call's slots in the context's memory and its outputs in its own, stage by stage, and
/// holds them to the plan's memory limit.
class Arena {
public:
  Arena(const Plan &plan, DLDevice device);

  void beginCall();

  /// Puts the addresses of a stage's slots and outputs in the call's frame, which has the stage's
  /// sizes. Those of earlier stages may change too, with their contents kept.
  void place(size_t stage, Results &call, Backend &backend);

private:
  /// Each stage has blocks of its own, since it is sized while earlier ones hold live data.
  struct StageMemory {
    Layout layout;
    PerPlace<Block> slots = {};
    PerPlace<size_t> mostOutputBytes = {};
    /// The last call to reach the stage.
    uint64_t call = 0;
  };

  bool isReached(size_t stage) const { return stages[stage].call == callNumber; }
  size_t deviceBytes(size_t stage) const;

  void assignAddresses(size_t stage, Results &call) const;

  void requireWithinLimit(size_t stage, const Frame &frame);
  /// Returns how much slack the stage's device blocks may take.
  size_t makeRoom(size_t stage, Results &call, Backend &backend);
  /// On the device, once the stages that were reached have what they need.
  size_t heldBytes(Results &call) const;

  const Plan &plan;
  DLDevice device;
  std::vector<StageMemory> stages;
  uint64_t callNumber = 0;
  /// On the device, by this call so far. Counted only under a limit.
  size_t neededBytes = 0;
};

} // namespace sluice::runtime
