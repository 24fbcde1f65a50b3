#include "runtime/executor/Block.h"

#include "runtime/support/Error.h"

namespace sluice::runtime {

void Block::reserveZeros(DLDevice device, size_t bytes, Backend &backend) {
  if (bytes <= size())
    return;
  Memory grown = replace(device, paddedSize(bytes), backend, SIZE_MAX);
  grown.clear();
  memory = std::move(grown);
}

void Block::shrink(size_t bytes) {
  if (bytes >= size())
    return;
  if (bytes == 0) {
    memory = {};
    return;
  }
  // The contents wait on the host, since the device may have no room for both blocks.
  DLDevice home = memory.device();
  Memory parked({kDLCPU, 0}, bytes);
  copyMemory(parked.device(), parked.data(), home, data(), bytes);
  memory = {};
  if (home.device_type == kDLCPU) {
    memory = std::move(parked);
    return;
  }
  memory = {home, bytes};
  copyMemory(home, data(), parked.device(), parked.data(), bytes);
}

Memory Block::replace(DLDevice device, size_t bytes, Backend &backend, size_t ceiling) {
  // Growing by at least a quarter keeps reallocation rare when sizes creep up.
  size_t roomy = std::min(size() + size() / 4, ceiling);
  if (memory.data()) {
    backend.drain();
    memory = {};
  }
  try {
    return {device, std::max(bytes, roomy)};
  } catch (const Error &error) {
    if (error.status() != SLUICE_OUT_OF_MEMORY || roomy <= bytes)
      throw;
    return {device, bytes};
  }
}

} // namespace sluice::runtime
