#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <dlpack/dlpack.h>

namespace sluice::runtime {

/// Of every allocation, and of every buffer within one but the smallest.
inline constexpr size_t bufferAlignment = 256;

/// Rounds up to a positive multiple of the alignment. `bytes` is below 2^63.
constexpr size_t paddedSize(size_t bytes) {
  return bytes == 0 ? bufferAlignment : (bytes + bufferAlignment - 1) & ~(bufferAlignment - 1);
}

/// "cpu", "cuda:0" and so on, for messages.
std::string deviceName(DLDevice device);

/// Never null, even for no bytes.
void *allocateMemory(DLDevice device, size_t bytes);
void freeMemory(DLDevice device, void *memory) noexcept;

/// These block until the bytes have landed, and wait for no other work.
void copyMemory(DLDevice targetDevice, void *target, DLDevice sourceDevice, const void *source,
                size_t bytes);
void clearMemory(DLDevice device, void *target, size_t bytes);

/// Owns one allocation, or none.
class Memory {
public:
  Memory() = default;
  Memory(DLDevice device, size_t bytes)
      : memory(static_cast<std::byte *>(allocateMemory(device, bytes)), Free{device, bytes}) {}

  std::byte *data() const { return memory.get(); }
  size_t size() const { return memory ? memory.get_deleter().bytes : 0; }
  DLDevice device() const { return memory.get_deleter().device; }

  void clear() const { clearMemory(device(), data(), size()); }

private:
  struct Free {
    DLDevice device;
    size_t bytes;
    void operator()(std::byte *first) const { freeMemory(device, first); }
  };

  std::unique_ptr<std::byte, Free> memory;
};

} // namespace sluice::runtime
