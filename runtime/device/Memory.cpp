#include "runtime/device/Memory.h"

#include "runtime/cuda/Platform.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace sluice::runtime {
namespace {

void requireKnown(DLDevice device) {
  DLDeviceType type = device.device_type;
  if (type != kDLCPU && type != kDLCUDA && type != kDLCUDAHost)
    fail(SLUICE_INVALID_ARGUMENT, "memory must be on the CPU, on a CUDA GPU or pinned, got {}",
         deviceName(device));
}

} // namespace

std::string deviceName(DLDevice device) {
  switch (device.device_type) {
  case kDLCPU:
    return "cpu";
  case kDLCUDA:
    return fmt::format("cuda:{}", device.device_id);
  case kDLCUDAHost:
    return "pinned host memory";
  default:
    return fmt::format("DLPack device type {}", static_cast<int>(device.device_type));
  }
}

void *allocateMemory(DLDevice device, size_t bytes) {
  requireKnown(device);
  void *memory = nullptr;
  if (std::in_range<int64_t>(bytes))
    memory = device.device_type == kDLCPU ? std::aligned_alloc(bufferAlignment, paddedSize(bytes))
                                          : cuda::allocate(device, std::max<size_t>(bytes, 1));
  if (!memory)
    fail(SLUICE_OUT_OF_MEMORY,
         "out of memory: cannot allocate {} bytes on {}; free some, release earlier results, use "
         "smaller inputs, or compile with a memory limit",
         bytes, deviceName(device));
  return memory;
}

void freeMemory(DLDevice device, void *memory) noexcept {
  if (device.device_type == kDLCPU)
    std::free(memory);
  else if (memory)
    cuda::release(device, memory);
}

void copyMemory(DLDevice targetDevice, void *target, DLDevice sourceDevice, const void *source,
                size_t bytes) {
  requireKnown(targetDevice);
  requireKnown(sourceDevice);
  if (bytes == 0)
    return;
  if (targetDevice.device_type == kDLCUDA)
    cuda::copy(targetDevice.device_id, target, source, bytes);
  else if (sourceDevice.device_type == kDLCUDA)
    cuda::copy(sourceDevice.device_id, target, source, bytes);
  else
    std::memcpy(target, source, bytes);
}

void clearMemory(DLDevice device, void *target, size_t bytes) {
  if (device.device_type == kDLCUDA)
    cuda::clear(device.device_id, target, bytes);
  else
    std::memset(target, 0, bytes);
}

} // namespace sluice::runtime
