#pragma once

#include "python/native/Module.h"

#include <unistd.h>

#include <memory>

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

/// Runs a function that may take the GIL and throws nothing. Once Python is ending, it stops a
/// daemon thread that does so by unwinding it, which C++ frames do not survive. So that thread
/// stays here.
template <typename Function>
void parkIfPythonEnds(const Function &function) {
  struct Guard {
    bool hasReturned = false;
    ~Guard() {
      while (!hasReturned)
        pause();
    }
  } guard;
  function();
  guard.hasReturned = true;
}

template <typename Function>
auto withoutGil(const Function &function) {
  auto restore = [](PyThreadState *state) {
    parkIfPythonEnds([&] { PyEval_RestoreThread(state); });
  };
  std::unique_ptr<PyThreadState, decltype(restore)> released(PyEval_SaveThread());
  return function();
}

inline nb::tuple toTuple(const int64_t *numbers, int count) {
  nb::list list;
  for (int index = 0; index < count; ++index)
    list.append(numbers[index]);
  return nb::tuple(list);
}

} // namespace sluice::python
