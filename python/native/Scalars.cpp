#include "python/native/Scalars.h"

#include <map>

namespace sluice::python {
namespace {

/// Cells are recycled and never freed, because freeing waits for the GPU.
std::shared_ptr<std::byte> takeCell(DLDevice home) {
  constexpr size_t blockBytes = 4096;
  struct Pool {
    std::vector<std::shared_ptr<std::byte>> blocks;
    std::vector<std::byte *> idle;
  };
  static auto &pools = *new std::map<std::pair<int, int>, Pool>;
  Pool &pool = pools[{home.device_type, home.device_id}];
  if (pool.idle.empty()) {
    std::byte *block = pool.blocks.emplace_back(allocate(home, blockBytes)).get();
    for (size_t offset = 0; offset < blockBytes; offset += sizeof(cuda::Element))
      pool.idle.push_back(block + offset);
  }
  std::byte *cell = pool.idle.back();
  pool.idle.pop_back();
  return {cell, [&pool](std::byte *cell) { pool.idle.push_back(cell); }};
}

} // namespace

std::shared_ptr<std::byte> Scalars::place(size_t argument, cuda::Element value, DLDevice home,
                                          cuda::Stream stream, bool isCaptured) {
  if (argument >= slots.size())
    slots.resize(argument + 1);
  // A graph keeps its cell to itself, and the per-thread handle names many streams.
  Slot unshared;
  Slot &slot = isCaptured || stream.handle == cuda::perThreadStream ? unshared : slots[argument];
  if (slot.stream == stream.handle && slot.value == value)
    return slot.cell;
  // Calls on another stream may still be reading the old cell.
  std::shared_ptr cell = slot.stream == stream.handle ? slot.cell : takeCell(home);
  stream.store(cell.get(), value);
  slot = {cell, stream.handle, value};
  return cell;
}

} // namespace sluice::python
