#pragma once

#include "python/native/Module.h"
#include "python/native/Tensor.h"

#include <array>

/// The parts of DLPack 1.x that distributions' dlpack.h may be too old to have.
namespace sluice::python::dlpack {

struct Version {
  uint32_t major, minor;
};

/// What a type's `__dlpack_c_exchange_api__` points to. Its functions order no streams, and return
/// 0 unless they have set a Python error.
struct Exchange {
  Version version;
  const Exchange *olderVersion;
  std::array<void *, 2> unusedFunctions;
  int (*adopt)(void *managed, void **object);
  int (*borrow)(void *object, DLTensor *tensor);
  int (*currentStream)(DLDeviceType type, int32_t device, void **stream);
};

/// Null unless the type has one that can lend tensors.
const Exchange *findExchange(nb::handle type);

/// Consumes a capsule of either form. Returns the owner of the memory.
std::shared_ptr<void> take(nb::handle capsule, Tensor &tensor);

/// A capsule that keeps `owner` alive.
nb::object give(const Tensor &tensor, nb::handle owner, bool isVersioned, bool isCopy);

/// An array of the exchange's own type that keeps `owner` alive.
nb::object giveTo(const Exchange &exchange, const Tensor &tensor, nb::handle owner);

} // namespace sluice::python::dlpack
