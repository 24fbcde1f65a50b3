#pragma once

#include <cstdint>
#include <functional>

namespace sluice::cli {

/// Calls `step` so many times, with a line of progress on a terminal, and gives the number done.
/// That is fewer, but at least 1, after Ctrl-C, which from now on does not end the process until it
/// is pressed again.
int64_t repeatSteps(int64_t count, const std::function<void()> &step);

/// If Ctrl-C was pressed, ends the process by that signal, so that a script that runs it stops too.
void exitIfInterrupted();

} // namespace sluice::cli
