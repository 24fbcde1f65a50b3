#include "runtime/cuda/Selection.h"

#include "runtime/support/Error.h"

#include <bit>
#include <optional>

namespace sluice::runtime::cuda {
namespace {

/// 0 for a count below 1, and safe for any other.
int64_t groupsOf(int64_t size, int64_t count) { return count < 1 ? 0 : (count - 1) / size + 1; }

/// A large GPU holds about this many.
constexpr int64_t manyThreads = 1 << 18;
constexpr int64_t mostRounds = 4;
/// With the most, 1,024 threads fill a multiprocessor's shared memory.
constexpr int64_t leastCachedRounds = 2, mostCachedRounds = 7;
/// So many threads move a whole line of the cache at once.
constexpr int64_t lineThreads = 8;
/// Enough to hide what starting a block costs. Rows in registers or staged have more to set up.
constexpr int64_t elementsPerBlock = 8192, elementsPerSinglePassBlock = 32768;
/// With a block each, these would leave much of a large GPU idle.
constexpr int64_t fewRows = 64;

struct Work {
  int64_t rows, rowLength;
};

/// Where there is work for many threads anyway, each takes a few rounds, over which it spreads what
/// the row's ends and totals cost.
unsigned threadsForRow(const format::GpuVariantT &variant, Work work) {
  int64_t shares = groupsOf(variant.elements_per_thread, work.rowLength), rounds = 1;
  // Clusters pack badly, so they aim to fill only a quarter of the GPU at once.
  if (variant.row_blocks > 1)
    return std::bit_floor(static_cast<unsigned>(
        std::clamp<int64_t>(manyThreads / 4 / variant.row_blocks / std::max<int64_t>(work.rows, 1),
                            format::blockThreads, format::maxRowThreads)));
  int64_t most = variant.cached_bytes > 0
                     ? std::clamp(shares / lineThreads, leastCachedRounds, mostCachedRounds)
                     : mostRounds;
  if (!variant.single_pass && shares > 0)
    rounds = std::clamp<int64_t>(work.rows / groupsOf(shares, manyThreads), 1, most);
  auto threads =
      static_cast<unsigned>(std::min<int64_t>(groupsOf(rounds, shares), variant.row_threads));
  if (threads <= format::warpThreads || rounds > 1)
    return std::bit_ceil(threads);
  return groupsOf(format::warpThreads, threads) * format::warpThreads;
}

SelectedVariant shapeVariant(const format::KernelT &kernel, size_t index, Work work) {
  const format::GpuVariantT &variant = *kernel.gpu_variants[index];
  SelectedVariant shape{index, format::blockThreads, 1, 0};
  int64_t rowsAtOnce = int64_t{format::blockThreads} * variant.elements_per_thread;
  if (kernel.cooperative_rows) {
    shape.blockX = threadsForRow(variant, work);
    rowsAtOnce = shape.blockY = std::max(format::blockThreads / shape.blockX, 1U);
  }
  shape.blocks = groupsOf(rowsAtOnce, work.rows);
  // No shared memory holds a longer row, and the products below stay small.
  int64_t columns = std::clamp<int64_t>(work.rowLength, 1, 1 << 22);
  if (variant.row_blocks > 1)
    columns = groupsOf(int64_t{variant.row_blocks} * format::cacheGranule, columns) *
              format::cacheGranule;
  int64_t elements = rowsAtOnce * columns;
  // Few of the widest blocks fit at once, so a multiprocessor would idle while one is replaced.
  if (kernel.exact_rows && (shape.blockX < format::maxRowThreads || variant.cached_bytes > 0))
    shape.busyBlocks =
        shape.blocks /
        groupsOf(elements, variant.single_pass ? elementsPerSinglePassBlock : elementsPerBlock);
  if (kernel.cooperative_rows)
    shape.sharedBytes = (elements + 2 * int64_t{format::cacheGranule}) * variant.cached_bytes;
  return shape;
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

/// Whether the variant beats those before it in the kernel's list.
bool isPreferred(const format::KernelT &kernel, const format::GpuVariantT &variant, Work work) {
  if (variant.row_blocks > 1)
    return work.rows <= fewRows && work.rowLength >= format::leastClusteredRow;
  return variant.cached_bytes > 0 && kernel.exact_rows &&
         work.rowLength >= format::leastCachedRow &&
         work.rows >= groupsOf(work.rowLength, format::leastCachedElements);
}

} // namespace

void requireGpuSupport(const Plan &plan, uint32_t architecture) {
  constexpr uint32_t earliest = 80;
  if (architecture < earliest)
    fail(SLUICE_UNAVAILABLE, "Sluice needs a GPU of sm_{} or later, got sm_{}; run on the CPU",
         earliest, architecture);
  if (plan.gpu_code.empty())
    fail(SLUICE_UNAVAILABLE,
         "the program was compiled for the CPU alone; compile it with --target sm_{}",
         architecture);
}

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
                              const Frame &frame, uint32_t architecture, int64_t sharedBytes) {
  Work work{frame.sizes[launch.rows], frame.sizes[launch.row_length]};
  std::optional<SelectedVariant> best;
  for (size_t index = 0; index < kernel.gpu_variants.size(); ++index) {
    const format::GpuVariantT &variant = *kernel.gpu_variants[index];
    if (!existsFor(variant, architecture) || (best && !isPreferred(kernel, variant, work)))
      continue;
    SelectedVariant shape = shapeVariant(kernel, index, work);
    // Without its cache, a cluster reads the row again.
    if (shape.sharedBytes > sharedBytes && variant.row_blocks > 1)
      shape.sharedBytes = 0;
    if (shape.sharedBytes <= sharedBytes && needsHold(variant, shape.blockX, launch, frame))
      best = shape;
  }
  // The loader saw to it that the last variant needs nothing.
  return best.value();
}

} // namespace sluice::runtime::cuda
