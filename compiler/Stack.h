#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstddef>

namespace sluice {

/// Runs `work` on a thread with a stack of this size, waits for it, and passes its exception on.
/// Throws `std::bad_alloc` if there is no such thread to be had, where `llvm::thread` would abort.
void runWithStack(size_t bytes, llvm::function_ref<void()> work);

} // namespace sluice
