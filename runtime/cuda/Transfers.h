#pragma once

#include "runtime/cuda/Recorder.h"

#include <cstdint>

namespace sluice::runtime::cuda {

/// A copy, or a clear when `source` is null.
struct Transfer {
  std::byte *target;
  const std::byte *source;
  uint64_t bytes;
  /// Copies only the 8-byte words that are not 0. It is a word, so that a batch has no padding.
  uint64_t skipsZeros = 0;

  bool operator==(const Transfer &) const = default;
};

/// Transfers that one kernel does in order. A kernel node costs less than a copy or a fill node,
/// may overlap its neighbours, and can be patched to any address and length, zero included.
///
/// Any two of the ranges either start at the same address or share no written byte, as is true of
/// a plan's buffers.
struct TransferBatch {
  static constexpr uint64_t capacity = 8;

  Transfer transfers[capacity];
  uint64_t count;
};

/// From this size on, a copy to or from the host goes to a copy engine. That starts about 5
/// microseconds later than a kernel, but runs 7% faster and takes no multiprocessor.
inline constexpr uint64_t leastEngineBytes = 4 << 20;

/// The part of a chip that keeps PCIe busy. More would only stall, and crowd out other streams.
Chip shareForHostTransfers(Chip chip);

/// The blocks that suit one transfer.
unsigned transferBlocks(uint64_t bytes, const Chip &chip);

void recordTransfers(const TransferBatch &batch, unsigned blocks, Recorder &recorder);

/// Launches a kernel even for no bytes.
inline void recordClear(void *target, uint64_t bytes, const Chip &chip, Recorder &recorder) {
  TransferBatch batch{.transfers = {{static_cast<std::byte *>(target), nullptr, bytes}},
                      .count = 1};
  recordTransfers(batch, transferBlocks(bytes, chip), recorder);
}

/// Whether the kernels of this build wait for their predecessor on the current device. They do not
/// when they were compiled for a GPU before sm_90, whatever they now run on.
bool builtInKernelsWait();

} // namespace sluice::runtime::cuda
