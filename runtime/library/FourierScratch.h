#pragma once

#include "runtime/library/Fourier.h"

namespace sluice::runtime {

/// The sizes of the parts of a transform's scratch. Each is a multiple of 256, and stops far above
/// any memory and below an overflow.
class FourierScratch {
public:
  FourierScratch(ElementType type, int64_t batch, SignalShape shape)
      : complexBytes(hasSinglePrecision(type) ? 8 : 16), batch(batch),
        shape(batch > 0 ? SignalShape{times(shape.planes, 1), times(shape.rows, 1),
                                      times(shape.length, 1)}
                        : SignalShape{}) {}

  explicit FourierScratch(const ScratchQuery &query)
      : FourierScratch(query.readTypes[0], query.capacities[0],
                       {query.capacities[1], query.capacities[2], query.capacities[3]}) {}

  /// For cuFFT, which needs 8 elements for each of a signal's at worst, and mostly one or none. A
  /// batch that needs more than this runs in parts.
  int64_t gpuWorkArea() const { return pool(batch, bytesOf(8 * signalSize())) + (4 << 20); }

  /// A copy of the whole batch.
  int64_t complexBatch() const { return bytesOf(times(batch, signalSize())); }
  /// A real number for each signal.
  int64_t factors() const { return bytesOf((times(batch, 1) + 1) / 2); }

  /// How many lines a CPU thread transforms at once: enough to fill its vectors if they are short,
  /// and its cache lines if they are strided.
  static int64_t cpuLanes(int64_t length, bool isStrided) {
    return length <= longestBundled(isStrided) ? bundleLanes : 1;
  }

  /// Spare numbers after a bundle. They also keep its arrays in different sets of a cache.
  static constexpr int64_t cpuSlack = 16;

  /// The constants of one axis.
  int64_t cpuTables() const {
    return bytesOf(9 * std::max({shape.planes, shape.rows, shape.length}));
  }

  /// What one thread works in: two bundles of padded lines.
  int64_t cpuPart() const {
    auto bundle = [](int64_t length, bool isStrided) {
      return std::max(length, bundleLanes * std::min(length, longestBundled(isStrided)));
    };
    int64_t most =
        std::max(bundle(shape.length, false), bundle(std::max(shape.planes, shape.rows), true));
    return bytesOf(2 * (4 * most + cpuSlack));
  }

  int64_t cpuParts() const { return pool(std::min<int64_t>(batchLines(), 32), cpuPart()); }
  int64_t onCpu() const { return cpuTables() + cpuParts(); }

  /// With several axes, a copy of the spectra follows.
  int64_t toRealOnCpu() const {
    bool hasSeveralAxes = times(shape.planes, shape.rows) > 1;
    return onCpu() + (hasSeveralAxes ? bytesOf(times(batchLines(), shape.bins())) : 0);
  }

private:
  static constexpr int64_t bundleLanes = 8;

  static int64_t longestBundled(bool isStrided) { return isStrided ? 2048 : 32; }

  int64_t batchLines() const { return times(batch, times(shape.planes, shape.rows)); }

  static int64_t times(int64_t left, int64_t right) {
    return static_cast<int64_t>(std::clamp<Bytes>(Bytes{left} * right, 0, int64_t{1} << 57));
  }

  /// Room for `count` users at once; or for fewer, but at least one, if that would be a lot.
  static int64_t pool(int64_t count, int64_t bytesEach) {
    return std::min(times(count, bytesEach), std::max<int64_t>(bytesEach, 256 << 20));
  }

  int64_t signalSize() const { return times(times(shape.planes, shape.rows), shape.length); }
  int64_t bytesOf(int64_t elements) const { return (times(elements, complexBytes) + 255) & -256; }

  int64_t complexBytes;
  int64_t batch;
  SignalShape shape;
};

} // namespace sluice::runtime
