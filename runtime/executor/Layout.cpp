#include "runtime/executor/Layout.h"

#include "runtime/device/Memory.h"
#include "runtime/format/KernelContract.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace sluice::runtime {
namespace {

using format::BufferKind;

/// So that even an empty buffer has an address.
constexpr size_t leastBlockBytes = 8;

/// Counts and scalars go last and close together, so that each costs no more than a vector.
bool isPacked(const Layout::Entry &entry) {
  return !entry.isResult && entry.length <= format::vectorAlignment;
}

size_t startAfter(size_t end, const Layout::Entry &entry) {
  size_t alignment = isPacked(entry) ? format::vectorAlignment : bufferAlignment;
  return (end + alignment - 1) & ~(alignment - 1);
}

/// Adds a buffer to a block that ends at `end`, and returns its offset.
size_t append(size_t &end, const Layout::Entry &entry) {
  if (entry.length == 0)
    return 0;
  size_t offset = startAfter(end, entry);
  end = offset + entry.length;
  if (!std::in_range<int64_t>(end))
    fail(SLUICE_OUT_OF_MEMORY, "out of memory: the call needs 2^63 bytes or more");
  return offset;
}

} // namespace

Layout::Layout(const Plan &plan, size_t stage) : plan(plan) {
  uint32_t first = firstBufferOf(plan, stage);
  uint32_t end = plan.stages[stage]->buffers_end;
  for (uint32_t index = first; index < end; ++index) {
    if (isLaidOut(*plan.buffers[index]))
      placed.push_back({index});
    if (plan.buffers[index]->kind == BufferKind::Guest)
      stays.push_back({index});
  }
  rooms.reserve(stays.size());
  for (const auto &result : plan.results)
    for (uint32_t part : result->parts)
      if (part >= first && part < end)
        entryOf(part).isResult = true;
}

Layout::Entry &Layout::entryOf(uint32_t buffer) {
  return *std::ranges::lower_bound(placed, buffer, {}, &Entry::buffer);
}

PerPlace<bool> Layout::update(const Frame &frame) {
  PerPlace<bool> moved;
  if (!takeSizes(frame) && isCurrent)
    return moved;
  isCurrent = false;
  for (Entry &entry : placed) {
    if (entry.bytes < 0)
      fail(SLUICE_INVALID_ARGUMENT, "the arguments give a buffer a negative size, {}", entry.bytes);
    entry.length = entry.bytes;
    entry.lent = 0;
  }
  lodgeGuests();

  auto put = [&](Entry &entry, bool isAmongOutputs, size_t offset) {
    moved[bufferOf(entry).place] |= entry.offset != offset;
    entry.isAmongOutputs = isAmongOutputs;
    entry.offset = offset;
  };
  auto endOf = [&](const Entry &entry) -> size_t & {
    const format::BufferT &buffer = bufferOf(entry);
    return (buffer.kind == BufferKind::Output ? outputBytes : slotBytes)[buffer.place];
  };
  slotBytes = outputBytes = {};
  for (bool packed : {false, true})
    for (Entry &entry : placed)
      if (BufferKind kind = bufferOf(entry).kind;
          kind != BufferKind::Guest && isPacked(entry) == packed)
        put(entry, kind == BufferKind::Output, append(endOf(entry), entry));
  for (const Entry &entry : placed)
    endOf(entry) = std::max(endOf(entry), leastBlockBytes);
  for (const Stay &stay : stays) {
    const Entry &holder = entryOf(stay.holder);
    put(entryOf(stay.guest), holder.isAmongOutputs, holder.offset + stay.offset);
  }
  isCurrent = true;
  return moved;
}

bool Layout::takeSizes(const Frame &frame) {
  bool changed = false;
  for (Entry &entry : placed) {
    int64_t bytes = frame.sizes[bufferOf(entry).bytes];
    changed |= std::exchange(entry.bytes, bytes) != bytes;
  }
  return changed;
}

/// Largest first, so a room that is made for one guest holds the later ones of its slot.
void Layout::lodgeGuests() {
  rooms.clear();
  std::ranges::sort(stays, {}, [&](const Stay &stay) {
    return std::pair(-entryOf(stay.guest).bytes, stay.guest);
  });
  for (Stay &stay : stays) {
    const Entry &guest = entryOf(stay.guest);
    Entry &slot = entryOf(bufferOf(guest).slot);
    if (const Room *room = guest.length > slot.length ? findRoom(guest) : nullptr) {
      stay = {stay.guest, room->output, room->offset};
    } else {
      slot.length = std::max(slot.length, guest.length);
      stay = {stay.guest, slot.buffer};
    }
  }
}

/// One that its slot has already, or else a new one in the output that it fills best.
const Layout::Room *Layout::findRoom(const Entry &guest) {
  const format::BufferT &buffer = bufferOf(guest);
  for (const Room &room : rooms)
    if (room.slot == buffer.slot && std::ranges::count(buffer.outputs, room.output) > 0)
      return &room;
  Entry *best = nullptr;
  for (uint32_t index : buffer.outputs) {
    Entry &output = entryOf(index);
    if (startAfter(output.lent, guest) + guest.length <= output.length &&
        (!best || output.length - output.lent < best->length - best->lent))
      best = &output;
  }
  return best ? &rooms.emplace_back(buffer.slot, best->buffer, append(best->lent, guest)) : nullptr;
}

std::vector<uint32_t> Layout::owners() const {
  std::vector<uint32_t> buffers;
  for (const Entry &entry : placed)
    if (entry.bytes > 0 && (bufferOf(entry).kind != BufferKind::Guest || !entry.isAmongOutputs))
      buffers.push_back(entry.buffer);
  return buffers;
}

} // namespace sluice::runtime
