#pragma once

#include "tools/sluice/Signature.h"

#include <deque>
#include <memory>

namespace sluice::cli {

/// A copy of a host value, in memory that a program can use.
class DeviceValue {
public:
  DeviceValue(const formats::Value &value, const Parameter &argument, DLDevice device);
  DeviceValue(const DeviceValue &) = delete;
  DeviceValue &operator=(const DeviceValue &) = delete;

  const sluice_value &view() const { return description; }

private:
  struct Free {
    void operator()(void *memory) const { sluice_memory_free(device, memory); }
    DLDevice device;
  };

  struct Array {
    std::unique_ptr<void, Free> memory;
    formats::Shape shape;
  };

  DLTensor upload(const void *data, formats::ElementType type, formats::Shape shape);
  DLTensor uploadIndices(const std::vector<int64_t> &indices, const Parameter &argument);

  DLDevice device;
  std::deque<Array> arrays;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): unused parts have no device.
  sluice_value description = {};
};

/// Copies an argument or a result to the host.
formats::Value download(const sluice_value &value);

} // namespace sluice::cli
