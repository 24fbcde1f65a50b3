#pragma once

#include "runtime/device/Backend.h"
#include "runtime/device/Memory.h"

namespace sluice::runtime {

/// Memory that grows and stays so, so that calls of sizes seen before allocate nothing.
class Block {
public:
  std::byte *data() const { return memory.data(); }
  size_t size() const { return memory.size(); }

  /// Returns whether it grew. That loses the contents, and first drains the back end, whose calls
  /// may still use them. Slack never takes it past `ceiling`.
  bool reserve(DLDevice device, size_t bytes, Backend &backend, size_t ceiling = SIZE_MAX) {
    if (bytes <= size())
      return false;
    memory = replace(device, bytes, backend, ceiling);
    return true;
  }

  /// Likewise, for a block that holds zeros and is never written.
  void reserveZeros(DLDevice device, size_t bytes, Backend &backend);

  /// Gives up all but the first `bytes`, which move. The back end is idle.
  void shrink(size_t bytes);

private:
  Memory replace(DLDevice device, size_t bytes, Backend &backend, size_t ceiling);

  Memory memory;
};

} // namespace sluice::runtime
