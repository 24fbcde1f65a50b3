#include "runtime/executor/Arena.h"

#include "runtime/executor/LargestBuffers.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace sluice::runtime {
namespace {

using format::Place;

/// More than any block takes, and safe to add to one's size.
constexpr size_t anySlack = size_t{1} << 62;

} // namespace

Arena::Arena(const Plan &plan, DLDevice device) : plan(plan), device(device) {
  stages.reserve(plan.stages.size());
  for (size_t stage = 0; stage < plan.stages.size(); ++stage)
    stages.push_back({Layout(plan, stage)});
}

void Arena::beginCall() {
  ++callNumber;
  neededBytes = 0;
}

void Arena::place(size_t stage, Results &call, Backend &backend) {
  StageMemory &memory = stages[stage];
  bool again = isReached(stage);
  bool limited = plan.memory_limit >= 0;
  if (again && limited)
    neededBytes -= deviceBytes(stage);
  memory.call = callNumber;
  PerPlace<bool> moved = memory.layout.update(call.frame());
  if (limited)
    requireWithinLimit(stage, call.frame());

  // The plan orders the uses of each slot, but a slot that moves takes the bytes of another, which
  // the last iteration may still be using.
  if (again && moved[Place::Host])
    backend.drain();
  else if (again && moved[Place::Device])
    backend.joinStreams();

  std::array<const Block *, 2 * allPlaces.size()> fresh;
  size_t freshCount = 0;
  for (Place place : allPlaces) {
    size_t slack = limited && place == Place::Device ? makeRoom(stage, call, backend) : anySlack;
    auto fit = [&](Block &block, size_t needed, size_t wanted) {
      size_t ceiling = std::max(block.size(), needed) + slack;
      bool grew = false;
      try {
        grew = block.reserve(locate(place, device), std::min(wanted, ceiling), backend, ceiling);
      } catch (const Error &error) {
        if (error.status() != SLUICE_OUT_OF_MEMORY)
          throw;
        fail(error.status(), "{}. {}", error.what(),
             listLargest(plan, call.frame(), memory.layout.owners()));
      }
      slack = ceiling - block.size();
      if (block.data() && (grew || !again))
        fresh[freshCount++] = &block;
    };
    fit(memory.slots[place], memory.layout.slotBytes[place], memory.layout.slotBytes[place]);
    // Recycled outputs catch up with the largest call at once, so that allocation ends. New ones
    // take only what they need, since the caller may be keeping every result.
    Block &outputs = call.outputs(stage)[place];
    size_t needed = memory.layout.outputBytes[place];
    size_t most = std::max(memory.mostOutputBytes[place], needed);
    fit(outputs, needed, outputs.data() ? most : needed);
    memory.mostOutputBytes[place] = most;
  }

  assignAddresses(stage, call);
  for (const Block *block : std::span(fresh).first(freshCount))
    backend.discard({block->data(), block->size()}, stage, call.frame());
}

size_t Arena::deviceBytes(size_t stage) const {
  return stages[stage].layout.slotBytes[Place::Device] +
         stages[stage].layout.outputBytes[Place::Device];
}

void Arena::assignAddresses(size_t stage, Results &call) const {
  for (const Layout::Entry &entry : stages[stage].layout.entries()) {
    const auto &blocks = entry.isAmongOutputs ? call.outputs(stage) : stages[stage].slots;
    call.frame().buffers[entry.buffer] =
        blocks[plan.buffers[entry.buffer]->place].data() + entry.offset;
  }
}

void Arena::requireWithinLimit(size_t stage, const Frame &frame) {
  if (__builtin_add_overflow(neededBytes, deviceBytes(stage), &neededBytes))
    neededBytes = SIZE_MAX;
  if (std::cmp_less_equal(neededBytes, plan.memory_limit))
    return;
  std::vector<uint32_t> counted;
  for (size_t other = 0; other < stages.size(); ++other)
    for (uint32_t index : stages[other].layout.owners())
      if (isReached(other) && plan.buffers[index]->place == Place::Device)
        counted.push_back(index);
  fail(SLUICE_OUT_OF_MEMORY,
       "out of memory: the call needs at least {} bytes on the device, but the memory limit is {} "
       "bytes. {}\nCompile with a higher --memory-limit, or promise a tighter capacity for a size "
       "that depends on the data",
       neededBytes, plan.memory_limit, listLargest(plan, frame, std::move(counted)));
}

size_t Arena::makeRoom(size_t stage, Results &call, Backend &backend) {
  const StageMemory &current = stages[stage];
  bool grows =
      current.layout.slotBytes[Place::Device] > current.slots[Place::Device].size() ||
      current.layout.outputBytes[Place::Device] > call.outputs(stage)[Place::Device].size();
  // The first stage must look too: this call's outputs may stem from a time of a smaller arena.
  if (!grows && stage != 0)
    return 0;

  size_t limit = plan.memory_limit;
  // Blocks that hold nothing go first, since the others have to be copied.
  for (bool live : {false, true}) {
    if (heldBytes(call) <= limit)
      break;
    backend.drain();
    for (size_t other = 0; other < stages.size(); ++other) {
      if (isReached(other) != live)
        continue;
      StageMemory &memory = stages[other];
      memory.slots[Place::Device].shrink(live ? memory.layout.slotBytes[Place::Device] : 0);
      call.outputs(other)[Place::Device].shrink(live ? memory.layout.outputBytes[Place::Device]
                                                     : 0);
      if (live && other != stage)
        assignAddresses(other, call);
    }
  }
  return std::min(limit - heldBytes(call), anySlack);
}

size_t Arena::heldBytes(Results &call) const {
  size_t held = 0;
  for (size_t stage = 0; stage < stages.size(); ++stage) {
    const StageMemory &memory = stages[stage];
    auto hold = [&](const PerPlace<Block> &blocks, const PerPlace<size_t> &needed) {
      held += std::max(blocks[Place::Device].size(), isReached(stage) ? needed[Place::Device] : 0);
    };
    hold(memory.slots, memory.layout.slotBytes);
    hold(call.outputs(stage), memory.layout.outputBytes);
  }
  return held;
}

} // namespace sluice::runtime
