#include "runtime/cpu/Bell.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sluice::runtime::cpu {

void Bell::sleep(uint32_t heard) { syscall(SYS_futex, &rings, FUTEX_WAIT_PRIVATE, heard, nullptr); }

void Bell::wake(int mostWoken) {
  ++rings;
  syscall(SYS_futex, &rings, FUTEX_WAKE_PRIVATE, mostWoken);
}

} // namespace sluice::runtime::cpu
