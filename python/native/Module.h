#pragma once

#include <nanobind/nanobind.h>

namespace sluice::python {

namespace nb = nanobind;

} // namespace sluice::python
