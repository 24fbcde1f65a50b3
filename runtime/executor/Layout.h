#pragma once

#include "runtime/device/Frame.h"
#include "runtime/device/Places.h"

#include <vector>

namespace sluice::runtime {

/// Where a stage's slots, outputs and guests lie in its two blocks of each place. A block ends
/// where its last buffer does.
class Layout {
public:
  struct Entry {
    uint32_t buffer;
    /// Whether it holds an array of a result, which keeps its full alignment however small it is.
    bool isResult = false;
    /// As the plan gives it.
    int64_t bytes = -1;
    /// For a slot, with the guests that it has to hold.
    size_t length = 0;
    /// For an output: how much of it its guests take.
    size_t lent = 0;
    bool isAmongOutputs = false;
    size_t offset = 0;
  };

  Layout(const Plan &plan, size_t stage);

  /// For the frame's sizes. Returns where a buffer has moved.
  PerPlace<bool> update(const Frame &frame);

  std::span<const Entry> entries() const { return placed; }
  /// The buffers that take memory of their own, and so not the guests that are in an output.
  std::vector<uint32_t> owners() const;

  PerPlace<size_t> slotBytes;
  PerPlace<size_t> outputBytes;

private:
  /// A part of an output that the guests of one slot share.
  struct Room {
    uint32_t slot, output;
    size_t offset;
  };

  /// A guest's buffer, and the one that it is at some offset in.
  struct Stay {
    uint32_t guest, holder = 0;
    size_t offset = 0;
  };

  const format::BufferT &bufferOf(const Entry &entry) const { return *plan.buffers[entry.buffer]; }
  Entry &entryOf(uint32_t buffer);

  /// Returns whether any has changed.
  bool takeSizes(const Frame &frame);
  void lodgeGuests();
  const Room *findRoom(const Entry &guest);

  const Plan &plan;
  /// By buffer.
  std::vector<Entry> placed;
  std::vector<Stay> stays;
  std::vector<Room> rooms;
  bool isCurrent = false;
};

} // namespace sluice::runtime
