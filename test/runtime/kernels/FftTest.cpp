#include "runtime/library/Fourier.h"
#include "test/runtime/kernels/KernelTest.h"

#include <numbers>

namespace sluice::runtime::test {
namespace {

using Exact = std::complex<double>;

/// By the definition, along one axis.
std::vector<Exact> transformAxis(const std::vector<Exact> &x, int64_t length, int64_t stride) {
  std::vector<Exact> roots(length), y(x.size());
  for (int64_t i = 0; i < length; ++i)
    roots[i] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i) /
                                   static_cast<double>(length));
  for (int64_t i = 0; i < std::ssize(x); ++i)
    for (int64_t j = 0, bin = i / stride % length; j < length; ++j)
      y[i] += x[i + (j - bin) * stride] * roots[j * bin % length];
  return y;
}

std::vector<Exact> spectraOf(const std::vector<Exact> &x, SignalShape shape) {
  return transformAxis(transformAxis(transformAxis(x, shape.length, 1), shape.rows, shape.length),
                       shape.planes, shape.rows * shape.length);
}

class Fft : public KernelTest {
protected:
  /// Each inverse is given the exact spectra, and must give the signals times their size.
  template <typename F>
  void check(int64_t batch, SignalShape shape) {
    SCOPED_TRACE(testing::Message()
                 << batch << " of " << shape.planes << "x" << shape.rows << "x" << shape.length);
    using C = std::complex<F>;
    for (bool isReal : {false, true}) {
      auto signals = generate<Exact>(batch * shape.size(), [&](int64_t) {
        return Exact(static_cast<double>(uniform(-3, 3)),
                     static_cast<double>(isReal ? 0 : uniform(-3, 3)));
      });
      std::vector spectra = spectraOf(signals, shape), scaled = signals;
      for (Exact &value : scaled)
        value *= static_cast<double>(shape.size());
      if (!isReal) {
        expect<C, C>("fft", batch, shape, signals, spectra);
        expect<C, C>("ifft", batch, shape, spectra, scaled);
        continue;
      }
      auto halves = generate<Exact>(batch * shape.lines() * shape.bins(), [&](int64_t i) {
        return spectra[i / shape.bins() * shape.length + i % shape.bins()];
      });
      expect<F, C>("rfft", batch, shape, signals, halves);
      expect<C, F>("irfft", batch, shape, halves, scaled);
    }
  }

private:
  template <typename From, typename To>
  void expect(std::string_view kernel, int64_t batch, SignalShape shape,
              const std::vector<Exact> &given, const std::vector<Exact> &expected) {
    constexpr bool fromReal = std::is_floating_point_v<From>, toReal = std::is_floating_point_v<To>;
    Call call = newCall();
    int64_t mostLines = call.widthExtent(batch) * shape.lines();
    for (int64_t length : {shape.planes, shape.rows, shape.length})
      call.optionExtent(length);
    if (toReal)
      call.optionExtent(shape.bins());
    auto narrow = [&](int64_t i) {
      if constexpr (fromReal)
        return given[i].real();
      else
        return given[i];
    };
    call.read(generate<From>(std::ssize(given), narrow),
              mostLines * (toReal ? shape.bins() : shape.length));
    int64_t room = mostLines * (fromReal ? shape.bins() : shape.length);
    call.writeAligned<To>(room);
    call.run(kernel);

    std::vector actual = call.written<To>(0, room);
    double epsilon = hasSinglePrecision(elementTypeOf<To>()) ? 1e-5 : 1e-12;
    for (size_t i = 0; i < expected.size(); ++i)
      ASSERT_LE(std::abs(Exact(actual[i]) - expected[i]),
                epsilon * static_cast<double>(shape.size()))
          << kernel << " at " << i;
  }
};

TEST_P(Fft, EveryShortLength) {
  for (int64_t length = 1; length <= 17; ++length)
    check<float>(3, {1, 1, length});
}

TEST_P(Fft, SmoothAndPrimeLengths) {
  for (int64_t length : {64, 131, 250, 257, 262})
    check<double>(2, {1, 1, length});
}

TEST_P(Fft, LinesAloneAndInBundles) {
  for (int64_t length : {32, 33, 64, 66, 90, 96, 490, 512})
    check<float>(11, {1, 1, length});
  check<float>(1, {1, 50, 19});
  check<float>(1, {1, 2160, 2});
}

TEST_P(Fft, SeveralAxes) {
  for (SignalShape shape : {SignalShape{1, 4, 6}, {1, 7, 5}, {3, 4, 2}, {2, 1, 8}, {4, 3, 1}})
    check<double>(2, shape);
}

TEST_P(Fft, NoSignalsAndMany) {
  check<float>(0, {1, 1, 8});
  check<float>(2500, {1, 1, 8});
}

SLUICE_IN_EVERY_SETTING(Fft);

} // namespace
} // namespace sluice::runtime::test
