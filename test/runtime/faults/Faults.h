#pragma once

#include <cstdint>
#include <string_view>

/// Fails one of the runtime's allocations, new threads or CUDA calls, and counts what it holds.
namespace sluice::test::faults {

/// Lets that many pass, and fails the next one. A negative number fails none.
void failAfter(int64_t count);

/// The name of what was made to fail, or nothing yet.
std::string_view victim();

/// Heap blocks, and handles of CUDA and its libraries. An open capture counts as one.
int64_t heldResources();

/// Sets whether this thread is in the runtime's own code, the only place where faults strike.
class Exposure {
public:
  explicit Exposure(bool isExposed);
  Exposure(const Exposure &) = delete;
  Exposure &operator=(const Exposure &) = delete;
  ~Exposure();

private:
  bool wasExposed;
};

/// Until this is called with null, `dlopen` finds no file whose name holds this word.
void hideLibrary(const char *word);

/// For interceptors: counts a call, and says whether it is to fail.
bool strikes(const char *name);
void countHandles(int change);

} // namespace sluice::test::faults
