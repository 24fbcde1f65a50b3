#pragma once

#include "runtime/library/Operands.h"

#include <memory>
#include <string_view>

namespace sluice::runtime::test {

/// The least of a back end that runs a library kernel. Every call blocks until it is done.
class Machine {
public:
  virtual ~Machine() = default;

  /// Aligned to 256 bytes.
  virtual std::shared_ptr<std::byte> allocate(int64_t bytes) = 0;
  /// Between the host's memory and the machine's, either way.
  virtual void copy(void *target, const void *source, int64_t bytes) = 0;
  virtual void fill(void *target, std::byte value, int64_t bytes) = 0;

  virtual int64_t scratchBytes(std::string_view kernel, const ScratchQuery &) = 0;
  virtual void run(std::string_view kernel, const Operands &) = 0;
};

/// Kernels use the vectors of no higher x86-64 level than this.
std::unique_ptr<Machine> openCpu(int highestLevel);

/// Null without a GPU. Kernels are told of `multiprocessors`, or of the true number if it is zero.
std::unique_ptr<Machine> openCuda(int multiprocessors);

} // namespace sluice::runtime::test
