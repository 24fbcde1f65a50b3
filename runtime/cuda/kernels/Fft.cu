#include "runtime/cuda/Transfers.h"
#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/cuda/vendor/Cufft.h"
#include "runtime/library/FourierScratch.h"

#include <bit>
#include <limits>

namespace sluice::runtime::cuda {
namespace {

constexpr int threads = 256;

template <typename T>
struct Copied {
  const T *source;

  __device__ T operator()(int64_t index) const { return source[index]; }
};

template <typename F>
struct MadeComplex {
  const F *source;

  __device__ Complex<F> operator()(int64_t index) const { return {source[index], 0}; }
};

template <typename F>
struct RealParts {
  const Complex<F> *source;

  __device__ F operator()(int64_t index) const { return source[index].real; }
};

/// Real lines as a transform in place wants them: each starts where its bins will.
template <typename F>
struct PaddedLines {
  const F *source;
  int64_t length;
  int64_t pitch;

  __device__ F operator()(int64_t index) const {
    return index % pitch < length ? source[index / pitch * length + index % pitch] : 0;
  }
};

/// Signals past the live count become zero, since cuFFT may combine them with live ones.
template <typename T, typename Elements>
__global__ void __launch_bounds__(threads)
    fillSignals(T *target, Extent batch, int64_t signalSize, Elements elements) {
  awaitTurn();
  int64_t live = batch.live() * signalSize;
  int64_t end = batch.capacity * signalSize;
  for (int64_t index = gridThread(); index < end; index += gridThreads())
    target[index] = index < live ? elements(index) : T{};
}

/// cuFFT may transform two real signals of odd length as one complex signal, which would carry a
/// NaN or a large magnitude from one to the other. So each is scaled to about 1 by a power of two,
/// or cleared if it is not finite, and `factors` undo that. The x threads share a signal.
template <typename F>
__global__ void __launch_bounds__(threads)
    levelSignals(const F *source, Extent batch, SignalShape shape, F *target, F *factors) {
  using Bits = std::conditional_t<sizeof(F) == sizeof(unsigned), unsigned, unsigned long long>;
  constexpr int farthest = std::numeric_limits<F>::max_exponent - 2;
  __shared__ Bits largest[threads];
  awaitTurn();
  int64_t live = batch.live(), pitch = 2 * shape.bins();
  for (int64_t first = int64_t{blockIdx.x} * blockDim.y; first < batch.capacity;
       first += int64_t{gridDim.x} * blockDim.y) {
    int64_t signal = first + threadIdx.y;
    const F *samples = source + signal * shape.size();
    if (threadIdx.x == 0)
      largest[threadIdx.y] = 0;
    __syncthreads();
    // The bits of magnitudes are in order, with NaN last.
    Bits own = 0;
    forEachLoaded<8>(
        samples, threadIdx.x, signal < live ? shape.size() : 0, blockDim.x,
        [&](int64_t, F sample) { own = max(own, std::bit_cast<Bits>(std::abs(sample))); });
    atomicMax(&largest[threadIdx.y], own);
    __syncthreads();
    F peak = std::bit_cast<F>(largest[threadIdx.y]);
    __syncthreads();
    if (signal >= batch.capacity)
      continue;

    bool isUsable = peak > 0 && isfinite(peak);
    int exponent = isUsable ? max(-farthest, min(ilogb(peak), farthest)) : 0;
    F scale = ldexp(F{1}, -exponent);
    if (threadIdx.x == 0)
      // NOLINTNEXTLINE(misc-redundant-expression): 0 for a silent signal, and else NaN.
      factors[signal] = isUsable ? ldexp(F{1}, exponent) : peak - peak;
    for (int64_t line = 0; line < shape.lines(); ++line) {
      F *levelled = target + (signal * shape.lines() + line) * pitch;
      if (isUsable)
        forEachLoaded<8>(samples + line * shape.length, threadIdx.x, shape.length, blockDim.x,
                         [&](int64_t index, F sample) { levelled[index] = sample * scale; });
      for (int64_t index = (isUsable ? shape.length : 0) + threadIdx.x; index < pitch;
           index += blockDim.x)
        levelled[index] = 0;
    }
  }
}

template <typename F>
__global__ void __launch_bounds__(threads)
    restoreSpectra(F *spectra, Extent batch, int64_t numbers, const F *factors) {
  awaitTurn();
  int64_t live = batch.live();
  for (int64_t signal = int64_t{blockIdx.x} * blockDim.y + threadIdx.y; signal < live;
       signal += int64_t{gridDim.x} * blockDim.y) {
    F factor = factors[signal], *own = spectra + signal * numbers;
    forEachLoaded<8>(own, threadIdx.x, numbers, blockDim.x,
                     [&](int64_t index, F number) { own[index] = number * factor; });
  }
}

/// cuFFT transforms a short line whose length is a power of two in shared memory. Should it want a
/// work area all the same, the batch runs in parts.
int64_t workBytesFor(ElementType type, int64_t batch, SignalShape shape, const Chip &chip) {
  int64_t longest = hasSinglePrecision(type) ? std::min(chip.maxSharedBytes / 8, 16384) : 4096;
  bool staysOnChip = batch > 0 && shape.planes == 1 && shape.rows == 1 && shape.length > 1 &&
                     shape.length <= longest &&
                     std::has_single_bit(static_cast<uint64_t>(shape.length));
  if (staysOnChip)
    return FourierScratch(type, 1, shape).complexBatch();
  return FourierScratch(type, batch, shape).gpuWorkArea();
}

template <typename F>
class Transforms {
public:
  Transforms(const Operands &operands, const Chip &chip, Recorder &recorder)
      : operands(operands), chip(chip), recorder(recorder), batch(operands.extents[0]),
        shape(SignalShape::of(operands)),
        workBytes(workBytesFor(operands.reads[0].type, batch.capacity, shape, chip)),
        staging(reinterpret_cast<Complex<F> *>(reinterpret_cast<uintptr_t>(operands.scratch) +
                                               workBytes)) {}

  void complex(FftKind kind) {
    const auto *source = operands.reads[0].as<Complex<F>>();
    auto *target = operands.writes[0].as<Complex<F>>();
    if (isUsable(source))
      return transform(kind, source, target);
    fill(target, shape.length, Copied<Complex<F>>{source});
    transform(kind, target, target);
  }

  void fromReal() {
    const F *source = operands.reads[0].as<F>();
    F *target = operands.writes[0].as<F>();
    if (shape.length == 1) {
      fill(operands.writes[0].as<Complex<F>>(), 1, MadeComplex<F>{source});
      transform(FftKind::Forward, target, target);
    } else if (shape.length % 2 != 0 && batch.capacity > 1) {
      fromLevelled(source, target);
    } else if (isUsable(source)) {
      transform(FftKind::FromReal, source, target);
    } else {
      fill(target, 2 * shape.bins(), PaddedLines<F>{source, shape.length, 2 * shape.bins()});
      transform(FftKind::FromReal, target, target);
    }
  }

  /// Of odd lengths it takes complex transforms, for the reason that `levelSignals` gives.
  void toReal() {
    auto *target = operands.writes[0].as<F>();
    bool isDirect = shape.length % 2 == 0;
    int64_t width = isDirect ? shape.bins() : shape.length;
    fill(staging, width,
         SymmetricSpectra<F>{operands.reads[0].as<Complex<F>>(), operands.extents[4].capacity,
                             shape, width});
    if (isDirect)
      return transform(FftKind::ToReal, staging, target);
    transform(FftKind::Inverse, staging, staging);
    fill(target, shape.length, RealParts<F>{staging});
  }

private:
  /// Whether cuFFT can read the source where it is.
  bool isUsable(const void *source) const {
    return !batch.count && reinterpret_cast<uintptr_t>(source) % sizeof(Complex<F>) == 0;
  }

  void fromLevelled(const F *source, F *target) {
    unsigned lanes = std::bit_ceil<unsigned>(std::min<int64_t>(ceilDiv(shape.size(), 8), threads));
    Geometry geometry{blocksFor(batch.capacity, threads / lanes, chip, 8),
                      {lanes, threads / lanes}};
    F *factors = reinterpret_cast<F *>(staging);
    recorder.launch(levelSignals<F>, geometry, source, batch, shape, target, factors);
    transform(FftKind::FromReal, target, target);
    recorder.launch(restoreSpectra<F>, geometry, target, batch, shape.lines() * 2 * shape.bins(),
                    factors);
  }

  template <typename T, typename Elements>
  void fill(T *target, int64_t lineSize, Elements elements) {
    int64_t signalSize = shape.lines() * lineSize;
    recorder.launch(fillSignals<T, Elements>,
                    {blocksFor(batch.capacity * signalSize, threads, chip, 8), threads}, target,
                    batch, signalSize, elements);
  }

  void transform(FftKind kind, const void *source, void *target) {
    FftRequest request{kind, sizeof(F) == sizeof(float), batch.capacity, shape, workBytes};
    recorder.delegate(describeFft(request, source, target, operands.scratch));
  }

  const Operands &operands;
  const Chip &chip;
  Recorder &recorder;
  Extent batch;
  SignalShape shape;
  int64_t workBytes;
  /// Follows the work area. Only the real transforms have it.
  Complex<F> *staging;
};

template <FftKind kind>
int64_t scratchBytes(const ScratchQuery &query, const Chip &chip) {
  FourierScratch scratch(query);
  SignalShape shape{query.capacities[1], query.capacities[2], query.capacities[3]};
  int64_t workBytes = workBytesFor(query.readTypes[0], query.capacities[0], shape, chip);
  if (kind == FftKind::ToReal)
    return workBytes + scratch.complexBatch();
  return workBytes + (kind == FftKind::FromReal && shape.length % 2 != 0 ? scratch.factors() : 0);
}

template <FftKind kind>
void record(const Operands &operands, const Chip &chip, Recorder &recorder) {
  // Some kernel still runs, so that the body of a conditional is never empty.
  if (operands.extents[0].capacity == 0 || SignalShape::of(operands).size() == 0)
    return recordClear(operands.writes[0].data, 0, chip, recorder);
  withPrecisionOf(operands.reads[0].type, [&]<typename F>(F) {
    Transforms<F> transforms(operands, chip, recorder);
    if (kind == FftKind::FromReal)
      transforms.fromReal();
    else if (kind == FftKind::ToReal)
      transforms.toReal();
    else
      transforms.complex(kind);
  });
}

template <FftKind kind>
constexpr LibraryKernel kernelOf(std::string_view name) noexcept {
  return {name, scratchBytes<kind>, record<kind>};
}

const Registered<LibraryKernel> forward(kernelOf<FftKind::Forward>("fft"));
const Registered<LibraryKernel> inverse(kernelOf<FftKind::Inverse>("ifft"));
const Registered<LibraryKernel> fromReal(kernelOf<FftKind::FromReal>("rfft"));
const Registered<LibraryKernel> toReal(kernelOf<FftKind::ToReal>("irfft"));

} // namespace
} // namespace sluice::runtime::cuda
