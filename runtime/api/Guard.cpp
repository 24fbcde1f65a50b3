#include "runtime/api/Guard.h"

#include <array>
#include <cstdio>
#include <new>
#include <system_error>

namespace sluice::runtime {
namespace {

/// Of fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 4096> lastError;

sluice_status report(sluice_status status, const char *message) {
  std::snprintf(lastError.data(), lastError.size(), "%s", message);
  return status;
}

} // namespace

sluice_status reportCurrentException() noexcept {
  try {
    throw;
  } catch (const Error &error) {
    return report(error.status(), error.what());
  } catch (const std::bad_alloc &) {
    return report(SLUICE_OUT_OF_MEMORY, "out of host memory; free some, or use smaller inputs");
  } catch (const std::system_error &error) {
    bool lacksThreads = error.code() == std::errc::resource_unavailable_try_again;
    return report(SLUICE_UNAVAILABLE,
                  lacksThreads ? "cannot start a thread; raise the limit on processes or on memory"
                               : error.what());
  } catch (const std::exception &error) {
    return report(SLUICE_DEVICE_FAILURE, error.what());
  }
}

} // namespace sluice::runtime

const char *sluice_last_error() { return sluice::runtime::lastError.data(); }
