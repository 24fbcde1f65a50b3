#include "python/native/Module.h"

#include "python/native/Failure.h"
#include "python/native/Helpers.h"

#include <cstring>

namespace sluice::python {
namespace {

void translate(const std::exception_ptr &exception, void *) {
  try {
    std::rethrow_exception(exception);
  } catch (const Failure &failure) {
    setError(failure);
  }
}

int32_t architectureOf(int32_t device) {
  int32_t architecture = 0;
  check(sluice_cuda_architecture(device, &architecture));
  return architecture;
}

} // namespace

void setError(const Failure &failure) {
  // A program may outlive the modules when Python ends.
  nb::object type = nb::borrow(PyExc_RuntimeError);
  if (nb::object errors = helper("ERRORS"); !errors.is_none())
    type = errors[static_cast<int>(failure.status)];
  auto length = static_cast<Py_ssize_t>(std::strlen(failure.what()));
  if (nb::object text = nb::steal(PyUnicode_DecodeUTF8(failure.what(), length, "replace")))
    PyErr_SetObject(type.ptr(), text.ptr());
}

} // namespace sluice::python

NB_MODULE(_native, module) {
  using namespace sluice::python;
  // Arguments that a captured graph keeps may well outlive Python.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = SLUICE_VERSION;
  module.def("cuda_device_count", sluice_cuda_device_count,
             "0 when there is no GPU, no driver, or no CUDA support in this build.");
  module.def("cuda_architecture", architectureOf);
  defineArray(module);
  nb::module_ builder = module.def_submodule("builder");
  defineBuilder(builder);
  defineCompiler(module);
  defineDescribe(module);
  defineProgram(module);
}
