#pragma once

#include <sluice/runtime.h>

#include <stdexcept>
#include <string>

namespace sluice::python {

/// Reaches Python as the `sluice.Error` for its status.
struct Failure : std::runtime_error {
  Failure(sluice_status status, const std::string &message)
      : std::runtime_error(message), status(status) {}

  sluice_status status;
};

[[noreturn]] inline void refuse(const std::string &message) {
  throw Failure(SLUICE_INVALID_ARGUMENT, message);
}

inline void check(sluice_status status) {
  if (status != SLUICE_OK)
    throw Failure(status, sluice_last_error());
}

} // namespace sluice::python
