#pragma once

#include "runtime/cpu/kernels/Vectors.h"
#include "runtime/library/Fourier.h"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace sluice::runtime::cpu {

/// Complex numbers with their parts apart, so that vectors of them need no shuffles.
template <typename F>
struct ComplexArray {
  F *real;
  F *imaginary;

  /// Takes room for `size` of them from the front of `memory`.
  static ComplexArray take(F *&memory, int64_t size) {
    memory += 2 * size;
    return {memory - 2 * size, memory - size};
  }

  Complex<F> operator[](int64_t index) const { return {real[index], imaginary[index]}; }

  void set(int64_t index, Complex<F> value) const {
    real[index] = value.real;
    imaginary[index] = value.imaginary;
  }
};

/// exp(-2 pi i * power / order)
inline Complex<double> rootOfUnity(int64_t power, int64_t order) {
  double angle = -2 * std::numbers::pi * static_cast<double>(power) / static_cast<double>(order);
  return {std::cos(angle), std::sin(angle)};
}

template <typename F>
Complex<F> rounded(Complex<double> value) {
  return {static_cast<F>(value.real), static_cast<F>(value.imaginary)};
}

/// Lists the first `count` powers. Each is a product of two, since they are needed at each call.
template <typename F>
void listRoots(ComplexArray<F> roots, int64_t count, int64_t order) {
  constexpr int64_t block = 32;
  std::array<double, block> cosines, sines;
  ComplexArray<double> fine{cosines.data(), sines.data()};
  for (int64_t i = 0; i < std::min(block, count); ++i)
    fine.set(i, rootOfUnity(i, order));
  for (int64_t first = 0; first < count; first += block) {
    Complex<double> coarse = rootOfUnity(first, order);
    for (int64_t i = 0; i < std::min(block, count - first); ++i)
      roots.set(first + i, rounded<F>(coarse * fine[i]));
  }
}

/// The forward Fourier transform of a length that is a product of 2, 3, 5 and 7, by Stockham's
/// passes.
template <typename F>
class FourierPasses {
public:
  /// Takes `length` numbers from `tables`.
  FourierPasses(int64_t length, F *&tables)
      : length(length), roots(ComplexArray<F>::take(tables, length)) {
    listRoots(roots, length, length);
  }

  static bool suits(int64_t length) {
    for (int factor : {2, 3, 5, 7})
      while (length % factor == 0)
        length /= factor;
    return length == 1;
  }

  /// Transforms `lanes` interleaved lines. It swaps the arrays as it goes, so the result is in
  /// `values`.
  void apply(ComplexArray<F> &values, ComplexArray<F> &spare, int64_t lanes) const {
    for (int64_t done = 1; done < length; std::swap(values, spare)) {
      int64_t left = length / done;
      if (left % 4 == 0 && done * lanes == 1)
        done *= firstPass(values, spare);
      else if (left % 4 == 0 && done * lanes < 8)
        done *= pass<4, 4>(values, spare, done, lanes);
      else if (left % 4 == 0)
        done *= pass<4>(values, spare, done, lanes);
      else if (left % 2 == 0)
        done *= pass<2>(values, spare, done, lanes);
      else if (left % 3 == 0)
        done *= pass<3>(values, spare, done, lanes);
      else if (left % 5 == 0)
        done *= pass<5>(values, spare, done, lanes);
      else
        done *= pass<7>(values, spare, done, lanes);
    }
  }

private:
  using Value = Complex<F>;

  /// Splits each of `done * lanes` interleaved transforms into `radix` shorter ones, and returns
  /// `radix`. A vector holds neighbouring transforms, which share their twiddles.
  template <int radix, int vectorLength = 32 / sizeof(F)>
  int pass(ComplexArray<F> source, ComplexArray<F> target, int64_t done, int64_t lanes) const {
    vectorized([=, *this] {
      int64_t count = done * lanes, apart = length / radix * lanes;
      std::array<Value, radix> turns;
      for (int i = 0; i < radix; ++i)
        turns[i] = roots[length / radix * i];
      for (int64_t first = 0, power = 0; first < apart; first += count, power += done) {
        std::array<Value, radix> twiddles;
        for (int i = 0; i < radix; ++i)
          twiddles[i] = roots[power * i];
#pragma omp simd simdlen(vectorLength)
        for (int64_t each = 0; each < count; ++each)
          butterfly<radix>(source, first + each, apart, turns.data(), [&](int i, Value sum) {
            target.set(first * radix + i * count + each, i == 0 ? sum : sum * twiddles[i]);
          });
      }
    });
    return radix;
  }

  /// The same for a single transform, where a vector holds neighbouring butterflies.
  int firstPass(ComplexArray<F> source, ComplexArray<F> target) const {
    vectorized([=, *this] {
      int64_t apart = length / 4;
#pragma omp simd
      for (int64_t first = 0; first < apart; ++first)
        butterfly<4>(source, first, apart, /*turns=*/nullptr, [&](int i, Value sum) {
          target.set(first * 4 + i, i == 0 ? sum : sum * roots[first * i]);
        });
    });
    return 4;
  }

  /// Calls `emit(bin, sum)` for each bin of the transform of `radix` values that lie `apart`.
  /// An odd radix needs its roots of unity in `turns`.
  template <int radix, typename Emit>
  [[gnu::always_inline]] static void butterfly(ComplexArray<F> source, int64_t first, int64_t apart,
                                               const Value *turns, const Emit &emit) {
    auto x = [&](int i) { return source[first + i * apart]; };
    auto scaled = [](Value value, F factor) {
      return Value{value.real * factor, value.imaginary * factor};
    };
    // Opposite bins differ only in the sign of a part that is turned by a right angle.
    auto emitPair = [&](int bin, Value shared, Value turning) {
      Value turned{turning.imaginary, -turning.real};
      emit(bin, shared + turned);
      emit(radix - bin, shared - turned);
    };
    Value head = x(0);
    if constexpr (radix == 2) {
      Value other = x(1);
      emit(0, head + other);
      emit(1, head - other);
    } else if constexpr (radix == 4) {
      Value even = head + x(2), odd = x(1) + x(3), evenGap = head - x(2), oddGap = x(1) - x(3);
      emit(0, even + odd);
      emit(2, even - odd);
      emitPair(1, evenGap, oddGap);
    } else {
      constexpr int pairs = radix / 2;
      std::array<F, 4 * pairs> parts;
      ComplexArray<F> sums{parts.data(), parts.data() + pairs};
      ComplexArray<F> gaps{parts.data() + 2 * pairs, parts.data() + 3 * pairs};
      Value total = head;
      for (int i = 0; i < pairs; ++i) {
        sums.set(i, x(i + 1) + x(radix - 1 - i));
        gaps.set(i, x(radix - 1 - i) - x(i + 1));
        total = total + sums[i];
      }
      emit(0, total);
#pragma GCC unroll 3
      for (int bin = 1; bin <= pairs; ++bin) {
        Value shared = head + scaled(sums[0], turns[bin].real);
        Value turning = scaled(gaps[0], turns[bin].imaginary);
        for (int i = 1; i < pairs; ++i) {
          const Value &turn = turns[bin * (i + 1) % radix];
          shared = shared + scaled(sums[i], turn.real);
          turning = turning + scaled(gaps[i], turn.imaginary);
        }
        emitPair(bin, shared, turning);
      }
    }
  }

  int64_t length;
  ComplexArray<F> roots;
};

} // namespace sluice::runtime::cpu
