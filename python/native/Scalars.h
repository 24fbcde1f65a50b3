#pragma once

#include "python/cuda/Cuda.h"

#include <vector>

namespace sluice::python {

/// Where one context's GPU calls find the scalars that were given on the host. A new value travels
/// as a kernel's parameter on the call's stream, so it cannot overtake the calls before it.
class Scalars {
public:
  /// The call must keep the cell until it has finished.
  std::shared_ptr<std::byte> place(size_t argument, cuda::Element value, DLDevice home,
                                   cuda::Stream stream, bool isCaptured);

private:
  struct Slot {
    std::shared_ptr<std::byte> cell;
    cuda::Handle stream = cuda::noStream;
    cuda::Element value{};
  };

  std::vector<Slot> slots;
};

} // namespace sluice::python
