#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstddef>

namespace sluice {

/// Runs `work` on a thread with a stack of this size, waits for it, and passes its exception on.
/// Throws `std::bad_alloc` if there is no such thread to be had, where `llvm::thread` would abort.
void runWithStack(size_t bytes, llvm::function_ref<void()> work);

/// Likewise, with a stack like that of this thread, which is one of those and calls `meanwhile`.
void runBeside(llvm::function_ref<void()> work, llvm::function_ref<void()> meanwhile);

} // namespace sluice
