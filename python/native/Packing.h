#pragma once

#include "python/native/Source.h"

namespace sluice::python {

/// A packed copy of a tensor, on the same device. With a stream, the copies are queued there.
class PackedCopy {
public:
  PackedCopy(const Tensor &source, cuda::Stream stream, bool widens = false);

  const Tensor &source() const { return repack.tensor; }
  Tensor packed() const;
  void writeBack();

  /// On a GPU it may go as soon as its last use is queued.
  std::shared_ptr<std::byte> memory;

private:
  void run() const;

  Repack repack;
  cuda::Stream stream;
};

/// The value of a tensor of rank 0 on the host.
cuda::Element readElement(const Tensor &tensor);

/// Waits for the array, and copies it.
Array copyTo(nb::handle value, DLDevice device);

} // namespace sluice::python
