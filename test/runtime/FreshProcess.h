#pragma once

#include <cstdio>
#include <cstdlib>

#include <gtest/gtest.h>
#include <unistd.h>

namespace sluice::test {

/// Starts the current test again in a new process, where it runs `body`. That is for what CUDA or
/// the runtime does only once. A `variable` is set there from the start.
template <typename Body>
void inFreshProcess(const Body &body, const char *variable = nullptr, const char *value = "") {
  auto runAndExit = [&] {
    body();
    const testing::TestResult &result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int index = 0; index < result.total_part_count(); ++index)
      std::fputs(result.GetTestPartResult(index).message(), stderr);
    _exit(result.Failed() ? 1 : 0);
  };
  const char *earlier = variable ? std::getenv(variable) : nullptr;
  if (variable)
    setenv(variable, value, /*replace=*/1);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(runAndExit(), testing::ExitedWithCode(0), "");
  if (earlier)
    setenv(variable, earlier, /*replace=*/1);
  else if (variable)
    unsetenv(variable);
}

} // namespace sluice::test
