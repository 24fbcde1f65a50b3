#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include <vector_types.h>

namespace sluice::runtime::cuda {

struct VendorCall;

struct Chip {
  int architecture; ///< 90 for sm_90.
  int multiprocessors;
  int maxSharedBytes; ///< For one block, with opt-in.
};

struct Geometry {
  dim3 grid;
  dim3 block;
  unsigned sharedBytes = 0;
  /// Whether the kernel was compiled to group its blocks.
  bool hasClusters = false;
};

/// Takes down kernel launches, which then run in order, as graph nodes or on a stream. A graph is
/// patched where arguments or geometry change; another sequence of kernels needs another graph.
///
/// From sm_90 on, a kernel may start before the one ahead of it has ended. So each of its threads
/// must run `griddepcontrol.wait` before it touches global memory or exits.
class Recorder {
public:
  struct Argument {
    const void *value;
    size_t bytes;
  };

  virtual ~Recorder() = default;

  /// `function` is a `__global__` function or a `cudaKernel_t`. The arguments are copied.
  virtual void record(const void *function, Geometry, std::span<const Argument>) = 0;

  /// Takes down a call of a vendor's library. It overlaps no kernel, before it or after it.
  virtual void delegate(const VendorCall &) = 0;

  template <typename... Parameters>
  void launch(void (*kernel)(Parameters...), Geometry geometry,
              std::type_identity_t<Parameters>... values) {
    std::array<Argument, sizeof...(Parameters)> arguments{
        Argument{static_cast<const void *>(&values), sizeof(Parameters)}...};
    record(reinterpret_cast<const void *>(kernel), geometry, arguments);
  }
};

} // namespace sluice::runtime::cuda
