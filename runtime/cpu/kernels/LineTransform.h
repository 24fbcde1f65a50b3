#pragma once

#include "runtime/cpu/kernels/FourierPasses.h"
#include "runtime/library/FourierScratch.h"

#include <bit>

namespace sluice::runtime::cpu {

/// A few lines, interleaved, that one thread transforms together.
template <typename F>
struct Bundle {
  ComplexArray<F> values;
  ComplexArray<F> spare;
  int64_t lanes;

  /// For lines of up to `length` numbers, and one more.
  Bundle(F *memory, int64_t length, int64_t lanes)
      : values(ComplexArray<F>::take(memory, length * lanes + FourierScratch::cpuSlack)),
        spare(ComplexArray<F>::take(memory, length * lanes + FourierScratch::cpuSlack)),
        lanes(lanes) {}

  /// Calls `visit(bundle, lane, position)` for the first `length` positions. No two calls may touch
  /// a number that one of them writes.
  template <typename Visit>
  void forEach(int64_t length, Visit visit) const {
    if (lanes == 1)
      return vectorized([=, line = *this]() mutable {
        line.lanes = 1;
#pragma omp simd
        for (int64_t position = 0; position < length; ++position)
          visit(line, 0, position);
      });
    for (int64_t position = 0; position < length; ++position)
      for (int64_t lane = 0; lane < lanes; ++lane)
        visit(*this, lane, position);
  }

  Complex<F> at(int64_t lane, int64_t position) const { return values[position * lanes + lane]; }

  void clear(int64_t from, int64_t to) const {
    for (F *parts : {values.real, values.imaginary})
      std::fill(parts + from * lanes, parts + to * lanes, 0);
  }

  /// Sets the first `length` positions to `valueAt(bundle, lane, position)`, which may read the old
  /// ones.
  template <typename ValueAt>
  void assign(int64_t length, ValueAt valueAt) {
    forEach(length, [=](const Bundle &old, int64_t lane, int64_t position) {
      old.spare.set(position * old.lanes + lane, valueAt(old, lane, position));
    });
    std::swap(values, spare);
  }
};

/// The forward Fourier transform of one length, in O(n log n) and in memory that it is given. A
/// length that does not suit the passes becomes a convolution with a chirp (Bluestein), which is
/// padded to a power of two.
template <typename F>
class LineTransform {
public:
  /// Takes under `9 * length` numbers from `tables`, and works in the memory of one bundle.
  LineTransform(int64_t length, F *&tables, F *work)
      : length(length),
        padded(FourierPasses<F>::suits(length) ? length : std::bit_ceil<uint64_t>(2 * length - 1)),
        passes(padded, tables) {
    if (padded != length)
      prepareChirp(tables, Bundle<F>(work, padded, 1));
  }

  /// What a line of a bundle needs room for.
  int64_t paddedLength() const { return padded; }

  void apply(Bundle<F> &bundle) const {
    if (padded == length)
      return runPasses(bundle);
    bundle.assign(length, [*this](const Bundle<F> &lines, int64_t lane, int64_t i) {
      return lines.at(lane, i) * chirp[i];
    });
    bundle.clear(length, padded);
    runPasses(bundle);
    // Conjugating before and after turns the transform into its inverse.
    bundle.assign(padded, [*this](const Bundle<F> &lines, int64_t lane, int64_t i) {
      return (lines.at(lane, i) * response[i]).conjugate();
    });
    runPasses(bundle);
    bundle.assign(length, [*this](const Bundle<F> &lines, int64_t lane, int64_t i) {
      return lines.at(lane, i).conjugate() * chirp[i];
    });
  }

private:
  void runPasses(Bundle<F> &bundle) const {
    passes.apply(bundle.values, bundle.spare, bundle.lanes);
  }

  void prepareChirp(F *&tables, Bundle<F> line) {
    chirp = ComplexArray<F>::take(tables, length);
    response = ComplexArray<F>::take(tables, padded);
    line.clear(0, padded);
    Complex<F> scale{1 / static_cast<F>(padded), 0};
    for (int64_t i = 0, square = 0; i < length; ++i) {
      chirp.set(i, rounded<F>(rootOfUnity(square, 2 * length)));
      for (int64_t position : {i, (padded - i) & (padded - 1)})
        line.values.set(position, chirp[i].conjugate() * scale);
      square = (square + 2 * i + 1) % (2 * length);
    }
    runPasses(line);
    std::copy_n(line.values.real, padded, response.real);
    std::copy_n(line.values.imaginary, padded, response.imaginary);
  }

  int64_t length;
  int64_t padded;
  FourierPasses<F> passes;
  ComplexArray<F> chirp{};
  /// The spectrum of the chirp's conjugate, divided by `padded`.
  ComplexArray<F> response{};
};

} // namespace sluice::runtime::cpu
