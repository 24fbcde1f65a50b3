#include "runtime/cuda/Transfers.h"

#include "runtime/cuda/Status.h"

#include <algorithm>

namespace sluice::runtime::cuda {
namespace {

using Chunk = uint4;

constexpr unsigned blockThreads = 256;
constexpr unsigned blocksPerMultiprocessor = 8;

template <typename Word>
__device__ void moveWords(const Transfer &transfer, uint64_t first, unsigned bytes) {
  auto *target = reinterpret_cast<Word *>(transfer.target + first);
  const auto *source = reinterpret_cast<const Word *>(transfer.source + first);
  for (unsigned word = 0; word < bytes / sizeof(Word); ++word)
    target[word] = transfer.source ? source[word] : Word{};
}

__device__ void moveNonzeroWords(const Transfer &transfer, uint64_t first, unsigned bytes) {
  auto *target = reinterpret_cast<uint64_t *>(transfer.target + first);
  const auto *source = reinterpret_cast<const uint64_t *>(transfer.source + first);
  for (unsigned word = 0; word < bytes / sizeof(uint64_t); ++word)
    if (uint64_t value = source[word])
      target[word] = value;
}

__device__ void moveChunk(const Transfer &transfer, uint64_t first) {
  auto bytes = static_cast<unsigned>(min(transfer.bytes - first, uint64_t{sizeof(Chunk)}));
  uintptr_t bits = reinterpret_cast<uintptr_t>(transfer.target) |
                   reinterpret_cast<uintptr_t>(transfer.source) | bytes;
  if (transfer.skipsZeros)
    moveNonzeroWords(transfer, first, bytes);
  else if (bits % sizeof(Chunk) == 0)
    moveWords<Chunk>(transfer, first, sizeof(Chunk));
  else if (bits % sizeof(uint64_t) == 0)
    moveWords<uint64_t>(transfer, first, bytes);
  else if (bits % sizeof(uint32_t) == 0)
    moveWords<uint32_t>(transfer, first, bytes);
  else
    moveWords<uint8_t>(transfer, first, bytes);
}

/// A thread takes the same offsets in every transfer, and transfers conflict only at equal
/// offsets. So program order keeps them in order on any grid, with no barrier.
__global__ void __launch_bounds__(blockThreads)
    runTransfers(const __grid_constant__ TransferBatch batch) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  uint64_t start = (uint64_t{blockIdx.x} * blockThreads + threadIdx.x) * sizeof(Chunk);
  uint64_t stride = uint64_t{gridDim.x} * blockThreads * sizeof(Chunk);
  for (uint64_t index = 0; index < batch.count; ++index) {
    const Transfer &transfer = batch.transfers[index];
    for (uint64_t first = start; first < transfer.bytes; first += stride)
      moveChunk(transfer, first);
    // The next transfer may reach the same bytes through another word type.
    asm volatile("" ::: "memory");
  }
}

} // namespace

Chip shareForHostTransfers(Chip chip) {
  chip.multiprocessors = std::min(chip.multiprocessors, 8);
  return chip;
}

unsigned transferBlocks(uint64_t bytes, const Chip &chip) {
  constexpr uint64_t blockBytes = blockThreads * sizeof(Chunk);
  return std::clamp<uint64_t>((bytes + blockBytes - 1) / blockBytes, 1,
                              chip.multiprocessors * blocksPerMultiprocessor);
}

void recordTransfers(const TransferBatch &batch, unsigned blocks, Recorder &recorder) {
  recorder.launch(runTransfers, {blocks, blockThreads}, batch);
}

bool builtInKernelsWait() {
  cudaFuncAttributes attributes;
  SLUICE_CUDA_CALL(cudaFuncGetAttributes, &attributes, runTransfers);
  return attributes.ptxVersion >= 90;
}

} // namespace sluice::runtime::cuda
