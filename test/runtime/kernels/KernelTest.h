#pragma once

#include "test/runtime/kernels/Call.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace sluice::runtime::test {

struct Setting {
  const char *name;
  std::unique_ptr<Machine> (*open)();
  Layout layout;
};

inline void PrintTo(const Setting &setting, std::ostream *out) { *out << setting.name; }

inline constexpr std::array settings = {
    Setting{"CpuExact", [] { return openCpu(4); }, Layout::Exact},
    Setting{"CpuSnug", [] { return openCpu(3); }, Layout::Snug},
    Setting{"CpuRoomy", [] { return openCpu(1); }, Layout::Roomy},
    Setting{"CudaExact", [] { return openCuda(0); }, Layout::Exact},
    Setting{"CudaSnug", [] { return openCuda(0); }, Layout::Snug},
    Setting{"CudaRoomy", [] { return openCuda(0); }, Layout::Roomy},
    // Each block gets many tiles.
    Setting{"CudaTinyChip", [] { return openCuda(1); }, Layout::Exact},
    // The largest inputs get more blocks than can run at once.
    Setting{"CudaHugeChip", [] { return openCuda(2000); }, Layout::Snug},
};

/// Runs each case in every setting.
class KernelTest : public testing::TestWithParam<Setting> {
protected:
  void SetUp() override {
    machine = GetParam().open();
    if (!machine)
      GTEST_SKIP() << "no GPU";
  }

  Call newCall() { return {*machine, GetParam().layout}; }

  /// Both bounds are included.
  int64_t uniform(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  }

  /// A power law, scattered over [0, limit).
  int64_t skewed(int64_t limit) {
    auto rank = static_cast<uint64_t>(std::pow(limit, std::uniform_real_distribution()(random)));
    return static_cast<int64_t>(rank * 2654435761 % limit);
  }

  template <typename T, typename Make>
  static std::vector<T> generate(int64_t size, Make make) {
    std::vector<T> values(size);
    for (int64_t i = 0; i < size; ++i)
      values[i] = static_cast<T>(make(i));
    return values;
  }

  /// Their sums and products are exact, in any order.
  template <typename F>
  std::vector<F> smallIntegers(int64_t size) {
    return generate<F>(size, [&](int64_t) { return uniform(-3, 3); });
  }

  std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed): failures must repeat.

private:
  std::unique_ptr<Machine> machine;
};

/// Names the first difference only. Tells -0.0 from 0.0, and takes a NaN for any other.
template <typename T>
testing::AssertionResult same(const std::vector<T> &actual, const std::vector<T> &expected) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  auto [got, wanted] = std::ranges::mismatch(actual, expected, [](T left, T right) {
    return std::isnan(left) ? std::isnan(right)
                            : left == right && std::signbit(left) == std::signbit(right);
  });
  if (got == actual.end())
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "element " << got - actual.begin() << " is " << +*got << ", not " << +*wanted;
}

} // namespace sluice::runtime::test

#define SLUICE_IN_EVERY_SETTING(suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(settings), testing::PrintToStringParamName())
