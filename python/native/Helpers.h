#pragma once

#include "python/native/Module.h"

namespace sluice::python {

/// A name in sluice/_interop.py, which holds what need not be fast.
inline nb::object helper(const char *name) {
  static PyObject *module = nullptr;
  if (!module)
    module = nb::module_::import_("sluice._interop").release().ptr();
  return nb::getattr(module, name);
}

/// An interned string that is never freed.
inline nb::handle intern(const char *text) { return PyUnicode_InternFromString(text); }

template <typename Function>
auto withoutGil(const Function &function) {
  nb::gil_scoped_release released;
  return function();
}

inline nb::tuple toTuple(const int64_t *numbers, int count) {
  nb::list list;
  for (int index = 0; index < count; ++index)
    list.append(numbers[index]);
  return nb::tuple(list);
}

} // namespace sluice::python
