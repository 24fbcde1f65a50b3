// What a JIT needs to know of its arguments. Nothing here waits or copies.

#include "python/native/Helpers.h"
#include "python/native/Source.h"

#include <nanobind/stl/string.h>

namespace sluice::python {
namespace {

using namespace nb::literals;

Tensor inspect(const Source &source) {
  Loan loan;
  source.locate(loan);
  if (!source.array())
    source.borrow(loan, {});
  return loan.tensor;
}

nb::object describe(nb::handle value) {
  if (nb::object described = helper("describe")(value); !described.is_none())
    return described;
  Source source(value);
  Tensor tensor = inspect(source);
  std::string device = nameOf(tensor.device);
  return nb::make_tuple(
      "dense", helper("dtype_of")(tensor.dtype.code, tensor.dtype.bits).attr("name"),
      source.array() ? source.array()->knownShape() : toTuple(tensor.shape, tensor.rank),
      device.substr(0, device.find(':')));
}

void appendDense(std::string &key, nb::handle value) {
  Source source(value);
  Tensor tensor = inspect(source);
  key += {'a', static_cast<char>(tensor.device.device_type), static_cast<char>(tensor.dtype.code),
          static_cast<char>(tensor.dtype.bits)};
  for (int axis = 0; axis < tensor.rank; ++axis) {
    bool isPending = source.array() && source.array()->dependsOnData(axis);
    key += tensor.shape[axis] == 1 && !isPending ? '1' : '?';
  }
}

/// Returns false if it is no array.
bool appendArray(std::string &key, nb::handle value) {
  if (!Source::isDirect(value)) {
    nb::object part = helper("signature_of")(value);
    if (part.is_none())
      return false;
    if (nb::len(part) > 0) {
      key += nb::borrow<nb::str>(part).c_str();
      return true;
    }
  }
  appendDense(key, value);
  return true;
}

nb::object signature(const nb::tuple &values) {
  std::string key;
  for (nb::handle value : values) {
    PyObject *object = value.ptr();
    if (PyBool_Check(object)) {
      key += object == Py_True ? 'T' : 'F';
    } else if (PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
               PyComplex_CheckExact(object)) {
      key += Py_TYPE(object)->tp_name[0];
    } else if (!appendArray(key, value)) {
      return nb::none();
    }
    key += ';';
  }
  return nb::bytes(key.data(), key.size());
}

} // namespace

void defineDescribe(nb::module_ &module) {
  module.def("describe", describe, "value"_a.none());
  module.def("signature", signature);
}

} // namespace sluice::python
