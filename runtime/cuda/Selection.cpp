#include "runtime/cuda/Selection.h"

#include "runtime/support/Error.h"

#include <bit>

namespace sluice::runtime::cuda {
namespace {

/// 0 for a count below 1, and safe for any other.
int64_t groupsOf(int64_t size, int64_t count) { return count < 1 ? 0 : (count - 1) / size + 1; }

/// A large GPU holds about this many.
constexpr int64_t manyThreads = 1 << 18;
constexpr int64_t mostRounds = 4;

/// Where there is work for many threads anyway, each takes a few rounds, over which it spreads what
/// the row's ends and totals cost.
unsigned threadsForRow(const format::GpuVariantT &variant, int64_t rows, int64_t rowLength) {
  int64_t shares = groupsOf(variant.elements_per_thread, rowLength), rounds = 1;
  if (!variant.single_pass && shares > 0)
    rounds = std::clamp<int64_t>(rows / groupsOf(shares, manyThreads), 1, mostRounds);
  auto threads =
      static_cast<unsigned>(std::min<int64_t>(groupsOf(rounds, shares), variant.row_threads));
  if (threads <= format::warpThreads || rounds > 1)
    return std::bit_ceil(threads);
  return groupsOf(format::warpThreads, threads) * format::warpThreads;
}

SelectedVariant shapeVariant(const format::KernelT &kernel, size_t index, int64_t rows,
                             int64_t rowLength) {
  const format::GpuVariantT &variant = *kernel.gpu_variants[index];
  if (!kernel.cooperative_rows)
    return {index, format::blockThreads, 1,
            groupsOf(int64_t{format::blockThreads} * variant.elements_per_thread, rows)};
  unsigned width = threadsForRow(variant, rows, rowLength);
  unsigned height = std::max(format::blockThreads / width, 1U);
  return {index, width, height, groupsOf(height, rows)};
}

bool needsHold(const format::GpuVariantT &variant, unsigned blockX, const format::LaunchT &launch,
               const Frame &frame) {
  auto isAligned = [&](uint32_t buffer) {
    return reinterpret_cast<uintptr_t>(frame.buffers[buffer]) % format::vectorAlignment == 0;
  };
  auto isDivisible = [&](uint32_t position) {
    return frame.sizes[launch.sizes[position]] % variant.divisor == 0;
  };
  int64_t rowLength = frame.sizes[launch.row_length];
  bool rowFits = rowLength >= 1 && rowLength <= int64_t{blockX} * variant.elements_per_thread;
  return (!variant.single_pass || rowFits) &&
         (!variant.aligned || std::ranges::all_of(launch.buffers, isAligned)) &&
         std::ranges::all_of(variant.divisible, isDivisible);
}

} // namespace

SelectedCode selectCode(const Plan &plan, uint32_t architecture) {
  // A cubin runs on later GPUs of its own generation only.
  auto hasCubin = [&](const format::GpuCodeT &code) {
    return !code.cubin.empty() && code.architecture / 10 == architecture / 10;
  };
  auto merit = [&](const format::GpuCodeT &code) {
    return std::pair(hasCubin(code), code.architecture);
  };
  const format::GpuCodeT *best = nullptr;
  for (const auto &code : plan.gpu_code)
    if (code->architecture <= architecture && (!best || merit(*code) > merit(*best)))
      best = code.get();
  if (!best)
    fail(SLUICE_UNAVAILABLE,
         "the program has code only for GPUs later than sm_{0}; compile it with --target sm_{0}",
         architecture);
  if (hasCubin(*best))
    return {best->cubin.data(), best->architecture};
  return {best->ptx.c_str(), best->architecture};
}

SelectedVariant selectVariant(const format::KernelT &kernel, const format::LaunchT &launch,
                              const Frame &frame) {
  // The loader saw to it that the last variant needs nothing.
  for (size_t index = 0;; ++index) {
    SelectedVariant selected =
        shapeVariant(kernel, index, frame.sizes[launch.rows], frame.sizes[launch.row_length]);
    if (needsHold(*kernel.gpu_variants[index], selected.blockX, launch, frame))
      return selected;
  }
}

} // namespace sluice::runtime::cuda
