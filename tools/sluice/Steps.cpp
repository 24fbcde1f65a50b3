#include "tools/sluice/Steps.h"

#include "tools/sluice/Errors.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>

#include <unistd.h>

namespace sluice::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> isInterrupted = false;

void catchFirstInterrupt() {
  struct sigaction action = {};
  // A shell makes its background jobs ignore it.
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN || isInterrupted)
    return;
  action.sa_handler = [](int) { isInterrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

/// One line on standard error, if that is a terminal. It is gone when the run ends.
class Progress {
public:
  explicit Progress(int64_t count) : count(count) {}
  Progress(const Progress &) = delete;
  ~Progress() {
    if (shown != start)
      std::fputs(clearLine, stderr);
  }

  void show(int64_t done) {
    if (!isOnTerminal || Clock::now() - shown < pause)
      return;
    shown = Clock::now();
    double rate = static_cast<double>(done) / std::chrono::duration<double>(shown - start).count();
    std::string line = fmt::format("{}step {} of {}, {:.1f} a second, {:.0f} s left", clearLine,
                                   done, count, rate, static_cast<double>(count - done) / rate);
    std::fputs(line.c_str(), stderr);
  }

private:
  static constexpr auto pause = std::chrono::milliseconds(250);
  static constexpr const char *clearLine = "\r\x1b[K";

  int64_t count;
  bool isOnTerminal = isatty(STDERR_FILENO) != 0;
  Clock::time_point start = Clock::now(), shown = start;
};

} // namespace

int64_t repeatSteps(int64_t count, const std::function<void()> &step) {
  if (count == 1) {
    step();
    return 1;
  }
  catchFirstInterrupt();
  Progress progress(count);
  int64_t done = 0;
  try {
    do {
      step();
      progress.show(++done);
    } while (done < count && !isInterrupted);
  } catch (const formats::Error &error) {
    fail("step {} of {}: {}", done + 1, count, error.what());
  }
  return done;
}

void exitIfInterrupted() {
  if (isInterrupted)
    std::raise(SIGINT);
}

} // namespace sluice::cli
