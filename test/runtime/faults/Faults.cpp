#include "test/runtime/faults/Faults.h"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <system_error>
#include <unordered_set>
#include <utility>

namespace sluice::test::faults {
namespace {

thread_local bool exposed = false;
/// The set of blocks allocates too.
thread_local bool isBookkeeping = false;

int64_t countdown = -1;
const char *victimName = "";
std::atomic<int64_t> handles = 0;

template <typename Use>
size_t withBlocks(const Use &use) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  Exposure hidden(false);
  isBookkeeping = true;
  // Never destroyed, since blocks are freed until the very end.
  static auto &blocks = *new std::unordered_set<void *>;
  use(blocks);
  isBookkeeping = false;
  return blocks.size();
}

void *remember(void *block) {
  if (exposed && block)
    withBlocks([&](auto &blocks) { blocks.insert(block); });
  return block;
}

void forget(void *block) {
  if (!isBookkeeping)
    withBlocks([&](auto &blocks) { blocks.erase(block); });
}

} // namespace

void failAfter(int64_t count) {
  countdown = count;
  victimName = "";
}

std::string_view victim() { return victimName; }

int64_t heldResources() {
  return handles + static_cast<int64_t>(withBlocks([](auto &) {}));
}

Exposure::Exposure(bool isExposed) : wasExposed(std::exchange(exposed, isExposed)) {}

Exposure::~Exposure() { exposed = wasExposed; }

bool strikes(const char *name) {
  if (!exposed || countdown-- != 0)
    return false;
  victimName = name;
  return true;
}

void countHandles(int change) { handles += change; }

} // namespace sluice::test::faults

using namespace sluice::test::faults;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

decltype(aligned_alloc) __real_aligned_alloc;
decltype(free) __real_free;

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return strikes("aligned_alloc") ? nullptr : remember(__real_aligned_alloc(alignment, bytes));
}

void __wrap_free(void *block) {
  forget(block);
  __real_free(block);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

/// A member of `std::thread`. Sanitizers replace `pthread_create`, so this is where to step in.
using StartThread = void(void *thread, void *state, void *unused);
StartThread realStartThread asm("__real_" SLUICE_START_THREAD);
StartThread startThread asm("__wrap_" SLUICE_START_THREAD);

void startThread(void *thread, void *state, void *unused) {
  if (strikes("thread"))
    throw std::system_error(EAGAIN, std::generic_category());
  realStartThread(thread, state, unused);
}

void *operator new(size_t bytes) {
  void *block = strikes("new") ? nullptr : std::malloc(bytes);
  if (!block)
    throw std::bad_alloc();
  return remember(block);
}

// ASan's own would not call the one above.
void *operator new(size_t bytes, const std::nothrow_t & /*tag*/) noexcept {
  return strikes("new") ? nullptr : remember(std::malloc(bytes));
}

void operator delete(void *block) noexcept { __wrap_free(block); }
void operator delete(void *block, size_t) noexcept { __wrap_free(block); }
