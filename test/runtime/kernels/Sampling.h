#pragma once

#include <cstdlib>

namespace sluice::runtime::test {

/// For racecheck, which is a thousand times slower, `SLUICE_TEST_SAMPLE` keeps one in seven of the
/// inputs that a case loops over. Few loops have a multiple of that length, so the kept ones vary.
inline bool isSampledOut() {
  static int inputs = 0;
  return std::getenv("SLUICE_TEST_SAMPLE") && inputs++ % 7 != 0;
}

} // namespace sluice::runtime::test
