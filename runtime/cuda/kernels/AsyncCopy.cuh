#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::runtime::cuda {

__device__ inline uint32_t sharedAddress(const void *pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts a copy to shared memory. Unless `isLive`, it reads nothing and writes zeros.
template <int bytes>
__device__ void copyAsync(uint32_t target, const void *source, bool isLive) {
  int read = isLive ? bytes : 0;
  if constexpr (bytes == 16) // NOLINT(bugprone-branch-clone): the check does not read assembly.
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source),
                 "r"(read));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(target), "l"(source),
                 "r"(read), "n"(bytes));
}

/// Makes a group of the copies that this thread has started since the last one.
__device__ inline void commitCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all of this thread's groups but the latest few.
template <int pending>
__device__ void awaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

} // namespace sluice::runtime::cuda
