#include "runtime/cuda/Platform.h"
#include "runtime/support/Error.h"

namespace sluice::runtime::cuda {
namespace {

[[noreturn]] void refuse() {
  fail(SLUICE_UNAVAILABLE, "this build of Sluice has no CUDA support; rebuild it with a toolkit");
}

} // namespace

int deviceCount() noexcept { return 0; }
int architecture(int) { refuse(); }
void *allocate(DLDevice, size_t) { refuse(); }
void release(DLDevice, void *) noexcept {}
void copy(int, void *, const void *, size_t) { refuse(); }
void clear(int, void *, size_t) { refuse(); }
std::unique_ptr<Backend> createBackend(const Plan &, int, bool) { refuse(); }
std::unique_ptr<Backend> createCaptureBackend(const Plan &, int) { refuse(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
void giveToCapture(int, void *, std::shared_ptr<void>) { refuse(); }
ProfilerRange::ProfilerRange(const std::string &) {}
ProfilerRange::~ProfilerRange() {}

} // namespace sluice::runtime::cuda
