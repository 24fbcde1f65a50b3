#pragma once

#include <nanobind/nanobind.h>

namespace sluice::python {

namespace nb = nanobind;

struct Failure;

/// Sets the Python exception that stands for it.
void setError(const Failure &failure);

void defineArray(nb::module_ &module);
void defineBuilder(nb::module_ &module);
void defineCompiler(nb::module_ &module);
void defineDescribe(nb::module_ &module);
void defineProgram(nb::module_ &module);

} // namespace sluice::python
