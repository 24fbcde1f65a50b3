#include "tools/sluice/CommandLine.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/Steps.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace {

enum class ExitStatus { Done = 0, BadProgramOrData = 1, BadUsage = 2 };

ExitStatus report(ExitStatus status, const char *message) {
  std::fprintf(stderr, "sluice: error: %s\n", message);
  return status;
}

ExitStatus runReportingErrors(int argc, char **argv) {
  using namespace sluice::cli;
  try {
    runCommandLine(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      fail("cannot write to standard output: {}", std::strerror(errno));
    exitIfInterrupted();
    return ExitStatus::Done;
  } catch (const UsageError &error) {
    return report(ExitStatus::BadUsage, error.what());
  } catch (const CompileFailure &) {
    return ExitStatus::BadProgramOrData;
  } catch (const std::bad_alloc &) {
    return report(ExitStatus::BadProgramOrData, "out of memory");
  } catch (const std::exception &error) {
    return report(ExitStatus::BadProgramOrData, error.what());
  }
}

} // namespace

int main(int argc, char **argv) {
  // Passing the limit on file size is then an error like a full disk, and is cleaned up after.
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(runReportingErrors(argc, argv));
}
