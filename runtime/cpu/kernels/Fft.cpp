#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/LineTransform.h"
#include "runtime/library/Arithmetic.h"

namespace sluice::runtime::cpu {
namespace {

/// The transforms of a batch, an axis at a time. Conjugating before and after makes an inverse.
template <typename F>
class Transforms {
public:
  using Value = Complex<F>;

  Transforms(const Operands &operands, Workers &workers)
      : shape(SignalShape::of(operands)), lines(operands.extents[0].live() * shape.lines()),
        scratch(operands.reads[0].type, operands.extents[0].capacity, shape),
        memory(static_cast<std::byte *>(operands.scratch)), workers(workers) {}

  bool isEmpty() const { return lines == 0 || shape.length == 0; }

  void complex(const Value *source, Value *target, bool isInverse) {
    along(source, target, lines, shape.length, 1, isInverse);
    alongOuterAxes(target, shape.length, isInverse);
  }

  void fromReal(const F *source, Value *target) {
    if (shape.length % 2 == 0)
      fromEven(source, target);
    else
      fromOdd(source, target);
    alongOuterAxes(target, shape.bins(), /*isInverse=*/false);
  }

  /// Each line of `source` has `given` bins. Missing ones are zero, and spare ones are ignored.
  void toReal(const Value *source, int64_t given, F *target) {
    int64_t used = std::min(given, shape.bins());
    if (shape.lines() > 1) {
      auto *copy = reinterpret_cast<Value *>(memory + scratch.onCpu());
      for (int64_t line = 0; line < lines; ++line)
        std::copy_n(source + line * given, used, copy + line * used);
      alongOuterAxes(copy, used, /*isInverse=*/true);
      source = copy;
      given = used;
    }
    auto loadBins = [=, length = shape.length](Bundle<F> &bundle, int64_t first) {
      bundle.assign(used, [=](const Bundle<F> &, int64_t lane, int64_t bin) {
        const Value &value = source[(first + lane) * given + bin];
        return Value{value.real, value.imaginary};
      });
      bundle.clear(used, length / 2 + 1);
      // A bin that is its own mirror image is real.
      for (int64_t bin : {int64_t{0}, length % 2 == 0 ? length / 2 : 0})
        std::fill_n(bundle.values.imaginary + bin * bundle.lanes, bundle.lanes, 0);
    };
    if (shape.length % 2 == 0)
      toEven(loadBins, target);
    else
      toOdd(loadBins, target);
  }

private:
  /// Scales each part. Storing the number whole would keep a loop from being vectorized.
  static void storeParts(Value &target, Value value, F realScale, F imaginaryScale) {
    target.real = realScale * value.real;
    target.imaginary = imaginaryScale * value.imaginary;
  }

  F *tables() const { return reinterpret_cast<F *>(memory); }

  F *workOf(int64_t part) const {
    return reinterpret_cast<F *>(memory + scratch.cpuTables() + part * scratch.cpuPart());
  }

  /// Covers `groups` of `count` lines each with calls of `body(transform, bundle, group, first)`.
  template <typename Body>
  void forEachBundle(int64_t groups, int64_t count, int64_t length, bool isStrided, F *freeTables,
                     const Body &body) {
    constexpr int64_t leastPartSize = 1 << 12;
    LineTransform<F> transform(length, freeTables, workOf(0));
    int64_t lanes = FourierScratch::cpuLanes(length, isStrided), perGroup = ceilDiv(count, lanes);
    int64_t parts = std::min({groups * perGroup, ceilDiv(groups * count * length, leastPartSize),
                              workers.concurrency(), scratch.cpuParts() / scratch.cpuPart()});
    workers.forEach(parts, [&](int64_t part) {
      Interval share = evenShare(groups * perGroup, parts, part);
      for (int64_t index = share.begin; index < share.end; ++index) {
        int64_t first = index % perGroup * lanes;
        Bundle<F> bundle(workOf(part), transform.paddedLength(), std::min(lanes, count - first));
        body(transform, bundle, index / perGroup, first);
      }
    });
  }

  /// Along the middle axis of [outer, length, inner]. The two arrays may be one.
  void along(const Value *source, Value *target, int64_t outer, int64_t length, int64_t inner,
             bool isInverse) {
    bool isStrided = inner > 1;
    int64_t laneStep = isStrided ? 1 : length;
    F sign = isInverse ? -1 : 1;
    forEachBundle(isStrided ? outer : 1, isStrided ? inner : outer, length, isStrided, tables(),
                  [=](const auto &transform, Bundle<F> &bundle, int64_t group, int64_t first) {
                    auto offset = [=](int64_t lane, int64_t i) {
                      return (group * length + i) * inner + (first + lane) * laneStep;
                    };
                    bundle.assign(length, [=](const Bundle<F> &, int64_t lane, int64_t i) {
                      const Value &value = source[offset(lane, i)];
                      return Value{value.real, sign * value.imaginary};
                    });
                    transform.apply(bundle);
                    bundle.forEach(length, [=](const Bundle<F> &done, int64_t lane, int64_t i) {
                      storeParts(target[offset(lane, i)], done.at(lane, i), 1, sign);
                    });
                  });
  }

  void alongOuterAxes(Value *values, int64_t width, bool isInverse) {
    if (shape.rows > 1 && width > 0)
      along(values, values, lines / shape.rows, shape.rows, width, isInverse);
    if (shape.planes > 1 && width > 0)
      along(values, values, lines / shape.lines(), shape.planes, shape.rows * width, isInverse);
  }

  /// Gives the lines of the last axis to `load(bundle, first)`, transforms `length` positions, and
  /// calls `store(bundle, first)`.
  template <typename Load, typename Store>
  void alongLast(int64_t length, F *freeTables, const Load &load, const Store &store) {
    forEachBundle(1, lines, length, /*isStrided=*/false, freeTables,
                  [&](const auto &transform, Bundle<F> &bundle, int64_t, int64_t first) {
                    load(bundle, first);
                    transform.apply(bundle);
                    store(bundle, first);
                  });
  }

  /// A real line of even length is a complex one of half the length, whose spectrum mixes those of
  /// the even and the odd samples. These roots take them apart, or put them together.
  ComplexArray<F> takeHalfTurn(F *&freeTables) const {
    auto roots = ComplexArray<F>::take(freeTables, shape.bins());
    listRoots(roots, shape.length / 2, shape.length);
    roots.set(shape.length / 2, {-1, 0});
    return roots;
  }

  /// Twice a bin of the whole line, from a bin of the half and its mirror image; and back again.
  static Value unmix(Value bin, Value mirror, Value root) {
    Value gap = bin - mirror.conjugate();
    return bin + mirror.conjugate() + Value{gap.imaginary, -gap.real} * root;
  }

  void fromEven(const F *source, Value *target) {
    int64_t half = shape.length / 2;
    F *freeTables = tables();
    ComplexArray<F> roots = takeHalfTurn(freeTables);
    auto load = [=](Bundle<F> &bundle, int64_t first) {
      bundle.assign(half, [=](const Bundle<F> &, int64_t lane, int64_t i) {
        const F *pair = source + 2 * ((first + lane) * half + i);
        return Value{pair[0], pair[1]};
      });
    };
    alongLast(half, freeTables, load, [=](Bundle<F> &bundle, int64_t first) {
      for (int64_t lane = 0; lane < bundle.lanes; ++lane)
        bundle.values.set(half * bundle.lanes + lane, bundle.at(lane, 0));
      bundle.forEach(half + 1, [=](const Bundle<F> &done, int64_t lane, int64_t bin) {
        Value twice = unmix(done.at(lane, bin), done.at(lane, half - bin), roots[bin]);
        storeParts(target[(first + lane) * (half + 1) + bin], twice, 0.5, 0.5);
      });
    });
  }

  void fromOdd(const F *source, Value *target) {
    int64_t length = shape.length, bins = shape.bins();
    auto load = [=](Bundle<F> &bundle, int64_t first) {
      bundle.assign(length, [=](const Bundle<F> &, int64_t lane, int64_t i) {
        return Value{source[(first + lane) * length + i], 0};
      });
    };
    alongLast(length, tables(), load, [=](Bundle<F> &bundle, int64_t first) {
      bundle.forEach(bins, [=](const Bundle<F> &done, int64_t lane, int64_t bin) {
        storeParts(target[(first + lane) * bins + bin], done.at(lane, bin), 1, 1);
      });
    });
  }

  template <typename LoadBins>
  void toEven(const LoadBins &loadBins, F *target) {
    int64_t half = shape.length / 2;
    F *freeTables = tables();
    ComplexArray<F> roots = takeHalfTurn(freeTables);
    auto load = [=](Bundle<F> &bundle, int64_t first) {
      loadBins(bundle, first);
      bundle.assign(half, [=](const Bundle<F> &bins, int64_t lane, int64_t i) {
        return unmix(bins.at(lane, i).conjugate(), bins.at(lane, half - i).conjugate(), roots[i]);
      });
    };
    alongLast(half, freeTables, load, [=](Bundle<F> &bundle, int64_t first) {
      bundle.forEach(half, [=](const Bundle<F> &done, int64_t lane, int64_t i) {
        F *pair = target + 2 * ((first + lane) * half + i);
        pair[0] = done.at(lane, i).real;
        pair[1] = -done.at(lane, i).imaginary;
      });
    });
  }

  template <typename LoadBins>
  void toOdd(const LoadBins &loadBins, F *target) {
    int64_t length = shape.length;
    auto load = [=](Bundle<F> &bundle, int64_t first) {
      loadBins(bundle, first);
      bundle.assign(length, [=](const Bundle<F> &bins, int64_t lane, int64_t i) {
        Value bin = bins.at(lane, std::min(i, length - i));
        return Value{bin.real, 2 * i < length ? -bin.imaginary : bin.imaginary};
      });
    };
    alongLast(length, tables(), load, [=](Bundle<F> &bundle, int64_t first) {
      bundle.forEach(length, [=](const Bundle<F> &done, int64_t lane, int64_t i) {
        target[(first + lane) * length + i] = done.at(lane, i).real;
      });
    });
  }

  SignalShape shape;
  /// Of the last axis, in the whole batch.
  int64_t lines;
  FourierScratch scratch;
  std::byte *memory;
  Workers &workers;
};

/// Calls `body(transforms)`, unless there is nothing to transform.
template <typename Body>
void withTransforms(const Operands &operands, Workers &workers, const Body &body) {
  withPrecisionOf(operands.reads[0].type, [&]<typename F>(F) {
    if (Transforms<F> transforms(operands, workers); !transforms.isEmpty())
      body(transforms);
  });
}

template <bool isInverse>
void runComplex(const Operands &operands, Workers &workers) {
  withTransforms(operands, workers, [&]<typename F>(Transforms<F> &transforms) {
    transforms.complex(operands.reads[0].as<Complex<F>>(), operands.writes[0].as<Complex<F>>(),
                       isInverse);
  });
}

void runFromReal(const Operands &operands, Workers &workers) {
  withTransforms(operands, workers, [&]<typename F>(Transforms<F> &transforms) {
    transforms.fromReal(operands.reads[0].as<F>(), operands.writes[0].as<Complex<F>>());
  });
}

void runToReal(const Operands &operands, Workers &workers) {
  withTransforms(operands, workers, [&]<typename F>(Transforms<F> &transforms) {
    transforms.toReal(operands.reads[0].as<Complex<F>>(), operands.extents[4].capacity,
                      operands.writes[0].as<F>());
  });
}

int64_t scratchBytes(const ScratchQuery &query) { return FourierScratch(query).onCpu(); }
int64_t toRealScratch(const ScratchQuery &query) { return FourierScratch(query).toRealOnCpu(); }

const Registered<LibraryKernel> forward({"fft", scratchBytes, runComplex<false>});
const Registered<LibraryKernel> inverse({"ifft", scratchBytes, runComplex<true>});
const Registered<LibraryKernel> fromReal({"rfft", scratchBytes, runFromReal});
const Registered<LibraryKernel> toReal({"irfft", toRealScratch, runToReal});

} // namespace
} // namespace sluice::runtime::cpu
