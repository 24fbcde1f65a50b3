#include "compiler/codegen/GpuKernels.h"

#include "compiler/codegen/GpuCaching.h"
#include "compiler/codegen/GpuRows.h"
#include "compiler/codegen/GpuStaging.h"
#include "compiler/codegen/GpuTiles.h"

using namespace mlir;

namespace sluice::codegen {
namespace {

/// Vectors that a thread has in flight in a lane loop, which is all of its share in a single pass.
constexpr unsigned turns = 2;
/// Elements that a thread takes singly before the row gets more threads.
constexpr unsigned scalarTurns = 4;
/// A row that needs more threads to be staged is faster in the cached variant.
constexpr unsigned stagedThreadsBesideCache = 4;
/// The most blocks in a cluster that every GPU with clusters allows, and their vectors in flight.
constexpr unsigned clusterBlocks = 8, clusterTurns = 4;

/// Elements in a vector access: 16 bytes of f32, or of 16-bit floats unless wide elements or
/// a known row length speak against it.
unsigned chooseVectorWidth(const KernelSource &kernel) {
  bool hasNarrow = false, needsFour = false;
  for (Type type : kernel.function().getArgumentTypes()) {
    if (auto buffer = dyn_cast<stream::BufferType>(type)) {
      hasNarrow |= buffer.getElementBytes() == 2;
      needsFour |= isa<Float64Type, ComplexType>(buffer.getElement());
    }
  }
  auto noteRow = [&](Value length) {
    needsFour |= getConstantIntValue(length).value_or(0) % 8 == 4;
  };
  kernel.nest().walk([&](Operation *op) {
    if (isa<stream::CoordinatesOp, stream::OffsetOp>(op))
      noteRow(op->getOperands().back());
    else if (auto loop = dyn_cast<scf::ParallelOp>(op))
      noteRow(loop.getUpperBound().front());
  });
  return hasNarrow && !needsFour ? 8 : 4;
}

/// The length of every lane loop, if they have one that the host knows.
Value findRowLength(stream::ForEachOp nest) {
  Values lengths = llvm::map_to_vector(
      laneLoopsOf(nest), [](scf::ParallelOp loop) { return loop.getUpperBound().front(); });
  bool isKnown = isa<BlockArgument>(lengths.front()) || getConstantIntValue(lengths.front());
  return isKnown && llvm::all_equal(lengths) ? lengths.front() : Value();
}

/// Only the plan's arguments may be, and that does not matter for a lone element.
bool mayBeUnaligned(const KernelSource &kernel, stream::LaunchOp launch) {
  auto takesOneElement = [](Operation *user) {
    auto load = dyn_cast<stream::LoadOp>(user);
    return load && getConstantIntValue(load.getOffset());
  };
  return llvm::any_of(llvm::zip(launch.getOperands(), kernel.function().getArguments()),
                      [&](auto pair) {
                        auto [operand, parameter] = pair;
                        return isa<stream::BufferType>(operand.getType()) &&
                               isa<BlockArgument>(stream::memoryOf(operand)) &&
                               !llvm::all_of(parameter.getUsers(), takesOneElement);
                      });
}

bool isAtMost(Value size, int64_t limit) {
  auto fits = [&](Value operand) { return isAtMost(operand, limit); };
  Operation *op = size.getDefiningOp();
  if (isa_and_present<arith::MinSIOp>(op))
    return llvm::any_of(op->getOperands(), fits);
  if (isa_and_present<arith::MaxSIOp>(op))
    return llvm::all_of(op->getOperands(), fits);
  return getConstantIntValue(size).value_or(INT64_MAX) <= limit;
}

/// Whether one block can give each element a thread.
bool isTiny(stream::LaunchOp launch) {
  return isAtMost(launch.getRows(), 1) && isAtMost(launch.getRowLength(), format::maxRowThreads);
}

/// Whether the size comes from the kernel's parameters alone.
bool isKnownToHost(Value size) {
  Operation *op = size.getDefiningOp();
  return !op || (isa<arith::ArithDialect>(op->getDialect()) &&
                 llvm::all_of(op->getOperands(), isKnownToHost));
}

/// A serial loop that does little but add up loads waits for memory, unless many steps overlap.
void unrollPlainTotals(stream::ForEachOp nest) {
  constexpr unsigned mostOps = 6, steps = 16;
  for (auto loop : nest.getOps<scf::ForOp>()) {
    Block &body = *loop.getBody();
    auto isPlain = [](Operation &op) {
      return isa<arith::ArithDialect, stream::StreamDialect>(op.getDialect());
    };
    if (loop.getNumResults() == 1 && loop.getRegionIterArg(0).hasOneUse() &&
        body.getOperations().size() <= mostOps && !getConstantIntValue(loop.getUpperBound()) &&
        llvm::all_of(body.without_terminator(), isPlain))
      unroll(loop.getInductionVar(), steps);
  }
}

/// Whether the nest waits for an index before it can load, and does little else.
bool isLightGather(stream::ForEachOp nest) {
  constexpr size_t mostOps = 24;
  auto loadsIndex = [](stream::LoadOp load) {
    return llvm::any_of(load->getUsers(), llvm::IsaPred<arith::IndexCastOp>);
  };
  return nest.getBody()->getOperations().size() <= mostOps &&
         llvm::any_of(nest.getOps<stream::LoadOp>(), loadsIndex);
}

/// Shares the nest's points among all threads: whole vectors first, `together` at a time while a
/// thread has so many, then what is left over.
void emitFlat(GpuThread &thread, unsigned width, unsigned together, Divisibility &divisibility) {
  Value id = thread.add(thread.mul(thread.block, thread.blockWidth), thread.x);
  Value threads = thread.mul(thread.blocks, thread.blockWidth);
  // Returns the point at which the thread stopped.
  auto emitFrom = [&](Value begin, Value end, unsigned lanes, unsigned count) {
    Value index = thread.nest.getIndices().front();
    Value stride = thread.mul(threads, lanes), step = thread.mul(stride, count);
    return emitLoop(thread.builder, begin, thread.sub(end, thread.mul(stride, count - 1)), step,
                    begin,
                    [&](Value first, ValueRange) {
                      SmallVector<Lanes, 0> bodies;
                      for (unsigned turn = 0; turn < count; ++turn)
                        bodies.emplace_back(thread.builder, thread.scalars, index,
                                            thread.add(first, thread.mul(stride, turn)), lanes,
                                            index, divisibility);
                      emitTogether(*thread.nest.getBody(), bodies);
                      return Values{thread.add(first, step)};
                    })
        .front();
  };
  Value whole = thread.mask(thread.rows, -int64_t{width}), next = thread.mul(id, width);
  if (together > 1)
    next = emitFrom(next, whole, width, together);
  emitFrom(next, whole, width, 1);
  if (width > 1)
    emitFrom(thread.add(whole, id), thread.rows, 1, 1);
}

/// Adds a kernel's variants, fastest first, and leaves out those that could never be chosen.
class Variants {
public:
  Variants(const KernelSource &kernel, stream::LaunchOp launch, ModuleOp module,
           unsigned architecture, format::KernelT &record)
      : kernel(kernel), module(module), architecture(architecture), record(record),
        width(chooseVectorWidth(kernel)), tiny(isTiny(launch)),
        testsAlignment(mayBeUnaligned(kernel, launch)) {
    // Lanes would run a serial loop one after another, each with strided loads.
    if (tiny ||
        kernel.nest().walk([](scf::ForOp) { return WalkResult::interrupt(); }).wasInterrupted())
      width = 1;
  }

  void addFlat() {
    if (std::optional<Tiles> tiles = Tiles::find(kernel))
      return (void)add("tiled", {.elements = tiles->elementsPerThread()},
                       [&](GpuThread &thread, Divisibility &divisibility) {
                         tiles->emit(thread, [&] { emitFlat(thread, 1, 1, divisibility); });
                       });
    // A count on the device gets only the blocks that are resident at once.
    unsigned together = !record.exact_rows && isLightGather(kernel.nest()) ? turns : 1;
    auto addVariant = [&](StringRef name, unsigned lanes, bool mayAssume) {
      return add(name, {.elements = lanes, .aligned = lanes > 1, .mayAssume = mayAssume},
                 [&](GpuThread &thread, Divisibility &divisibility) {
                   emitFlat(thread, lanes, mayAssume ? together : 1, divisibility);
                 });
    };
    if (width > 1 && addVariant("vector", width, /*mayAssume=*/true))
      addVariant("ragged", width, /*mayAssume=*/false);
    if (width == 1 || testsAlignment)
      addVariant("scalar", 1, /*mayAssume=*/false);
  }

  void addCooperative() {
    Value length = width > 1 ? findRowLength(kernel.nest()) : Value();
    std::optional<CachedRows> cached = length ? CachedRows::find(kernel, length) : std::nullopt;
    bool mayBeLong = length && mayReach(length, format::leastClusteredRow);
    bool hasClusters = mayBeLong && architecture >= hopper && record.exact_rows;
    bool isServed = length && (addSinglePass(length) || addStaged(length, cached.has_value()));
    if (cached && (!isServed || mayPreferCache(length))) {
      addLooped("cached", {.elements = turns * width}, 1, cached);
      // Clusters also take the rows that are too long for one block's shared memory.
      isServed |= !mayBeLong || hasClusters;
    }
    if (width > 1 && !isServed)
      addLooped("ragged", {.elements = turns * width}, turns, std::nullopt);
    if (hasClusters)
      addLooped("clustered", {.elements = clusterTurns * width, .rowBlocks = clusterBlocks},
                clusterTurns, cached);
    if (!latest || needsSomething(*latest))
      add("scalar", {.elements = tiny ? 1 : scalarTurns, .rowThreads = format::maxRowThreads},
          [&](GpuThread &thread, Divisibility &) { emitLoopedRows(thread, 1, 1); });
  }

private:
  struct Needs {
    unsigned elements;
    unsigned rowThreads = format::blockThreads, rowBlocks = 1, cachedBytes = 0;
    bool aligned = false, singlePass = false, mayAssume = false;
  };

  static bool needsSomething(const format::GpuVariantT &variant) {
    return variant.aligned || variant.single_pass || variant.cached_bytes > 0;
  }

  static bool mayReach(Value size, int64_t least) {
    return getConstantIntValue(size).value_or(least) >= least;
  }

  bool mayPreferCache(Value length) const {
    int64_t columns = getConstantIntValue(length).value_or(format::leastCachedElements);
    return record.exact_rows && columns >= format::leastCachedRow &&
           mayReach(kernel.nest().getExtents().front(), format::leastCachedElements / columns);
  }

  /// Its lane loops take `count` vectors at a time.
  void addLooped(StringRef name, Needs needs, unsigned count,
                 const std::optional<CachedRows> &cached) {
    needs.rowThreads = format::maxRowThreads;
    needs.cachedBytes = cached ? cached->bytesPerElement() : 0;
    needs.aligned = true;
    add(name, needs, [&](GpuThread &thread, Divisibility &) {
      if (cached)
        cached->emit(thread, width, count);
      else
        emitLoopedRows(thread, width, count);
    });
  }

  static bool mayFit(Value length, const Needs &needs) {
    return getConstantIntValue(length).value_or(1) <= int64_t{needs.elements} * needs.rowThreads;
  }

  /// These two return whether the variant serves all aligned buffers.
  bool addSinglePass(Value length) {
    Needs needs{.elements = turns * width,
                .rowThreads = format::maxRowThreads,
                .aligned = true,
                .singlePass = true,
                .mayAssume = true};
    if (!mayFit(length, needs) || !Divisibility(width, /*mayAssume=*/true).establish(length))
      return false;
    return !add("single_pass", needs, [&](GpuThread &thread, Divisibility &divisibility) {
      divisibility.establish(length);
      emitSinglePassRows(thread, width, turns, divisibility);
    });
  }

  bool addStaged(Value length, bool hasCache) {
    std::optional<StagedRows> staged = StagedRows::find(kernel, length);
    if (!staged)
      return false;
    Needs needs{.elements = staged->elementsPerThread(),
                .rowThreads = hasCache ? stagedThreadsBesideCache : StagedRows::rowThreads,
                .aligned = true,
                .singlePass = true};
    if (!mayFit(length, needs))
      return false;
    add("staged", needs,
        [&](GpuThread &thread, Divisibility &) { staged->emit(thread, needs.rowThreads); });
    return getConstantIntValue(length).has_value();
  }

  /// Returns whether the variant needs some size to be divisible.
  bool add(StringRef name, const Needs &needs,
           function_ref<void(GpuThread &, Divisibility &)> emitBody) {
    auto &variant = *record.gpu_variants.emplace_back(std::make_unique<format::GpuVariantT>());
    latest = &variant;
    variant.architecture = architecture;
    variant.symbol = (kernel.function().getName() + "_" + name).str();
    variant.elements_per_thread = needs.elements;
    variant.row_threads = needs.rowThreads;
    variant.aligned = needs.aligned && testsAlignment;
    variant.single_pass = needs.singlePass;
    variant.divisor = needs.cachedBytes > 0 ? format::cacheGranule : width;
    variant.cached_bytes = needs.cachedBytes;
    variant.row_blocks = needs.rowBlocks;

    Emitter builder(kernel.nest().getLoc(), module.getContext());
    kernel.declare(builder, module, variant.symbol);
    GpuThread thread(kernel, builder, architecture >= hopper, needs.rowBlocks);
    Divisibility divisibility(width, needs.mayAssume);
    emitBody(thread, divisibility);
    unsigned buffers =
        llvm::count_if(kernel.function().getArgumentTypes(), llvm::IsaPred<stream::BufferType>);
    for (unsigned parameter : divisibility.assumptions())
      variant.divisible.push_back(parameter - buffers);
    return !variant.divisible.empty();
  }

  const KernelSource &kernel;
  ModuleOp module;
  unsigned architecture;
  format::KernelT &record;
  /// The record may start with those of other architectures.
  const format::GpuVariantT *latest = nullptr;
  /// Of vectors.
  unsigned width;
  bool tiny, testsAlignment;
};

} // namespace

void emitGpuVariants(const KernelSource &kernel, stream::LaunchOp launch, ModuleOp module,
                     unsigned architecture, format::KernelT &record) {
  if (kernel.nest().getStream() == stream::hostStream)
    return;
  record.cooperative_rows = !laneLoopsOf(kernel.nest()).empty();
  record.exact_rows = isKnownToHost(kernel.nest().getExtents().front());
  unrollPlainTotals(kernel.nest());
  Variants variants(kernel, launch, module, architecture, record);
  if (record.cooperative_rows)
    variants.addCooperative();
  else
    variants.addFlat();
}

} // namespace sluice::codegen
