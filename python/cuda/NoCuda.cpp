#include "python/cuda/Cuda.h"
#include "python/native/Failure.h"

namespace sluice::python::cuda {
namespace {

[[noreturn]] void unavailable() {
  throw Failure(SLUICE_UNAVAILABLE, "cannot find a GPU: this Sluice was built without CUDA");
}

} // namespace

int currentDevice() { unavailable(); }
void loadKernels(int) { unavailable(); }
DLDevice locate(const void *) { unavailable(); }
bool Stream::isCapturing() const { unavailable(); }
void Stream::follow(Handle) const { unavailable(); }
void Stream::store(std::byte *, Element) const { unavailable(); }
void Stream::repack(const Repack &) const { unavailable(); }
std::shared_ptr<std::byte> Stream::allocate(size_t) const { unavailable(); }
void Stream::synchronize() const { unavailable(); }

} // namespace sluice::python::cuda
