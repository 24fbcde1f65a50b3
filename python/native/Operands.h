#pragma once

#include "python/native/Failure.h"
#include "python/native/Source.h"

namespace sluice::python {

/// One array of an argument.
struct Operand {
  Source source;
  const sluice_parameter *declared;
  size_t argument;
  Part part = Part::Values;
  /// Of a sparse argument.
  int64_t indexLimit = 0;
};

/// By argument, and each argument's values last.
struct Operands : std::vector<Operand> {
  /// As a bound call does. That spares each call an event.
  bool isKeptByCaller = false;
};

/// Matches what a caller wrote to the program's arguments. The keyword `stream` is left out.
std::shared_ptr<Operands> readOperands(const sluice_program *program, const nb::args &args,
                                       const nb::kwargs &keywords);

/// Rethrows the current exception, with the argument's name if it is about a bad argument.
[[noreturn]] void blame(const sluice_parameter &declared);

/// Takes None, a handle, or the stream object of a library.
HeldStream readStream(nb::handle stream);

} // namespace sluice::python
