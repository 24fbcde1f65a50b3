#pragma once

#include "python/native/Module.h"
#include "python/native/Tensor.h"

namespace sluice::python {

/// Describes a NumPy array through the buffer protocol, which is quick but knows only the plain
/// element types. Returns false for any other.
bool readBuffer(nb::handle array, Tensor &tensor);

} // namespace sluice::python
