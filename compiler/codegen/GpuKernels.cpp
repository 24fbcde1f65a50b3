#include "compiler/codegen/GpuKernels.h"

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

/// Shares the nest's points among all threads: whole vectors first, then what is left over.
void emitFlat(GpuThread &thread, unsigned width, Divisibility &divisibility) {
  Value id = thread.add(thread.mul(thread.block, thread.blockWidth), thread.x);
  Value threads = thread.mul(thread.blocks, thread.blockWidth);
  auto emitFrom = [&](Value begin, Value end, unsigned lanes) {
    thread.repeat(begin, end, thread.mul(threads, lanes), [&](Value first) {
      Value index = thread.nest.getIndices().front();
      Lanes body(thread.builder, thread.scalars, index, first, lanes, index, divisibility);
      emitTogether(*thread.nest.getBody(), body);
    });
  };
  if (width == 1)
    return emitFrom(id, thread.rows, 1);
  Value whole = thread.mask(thread.rows, -int64_t{width});
  emitFrom(thread.mul(id, width), whole, width);
  emitFrom(thread.add(whole, id), thread.rows, 1);
}

/// Adds a kernel's variants, fastest first, and leaves out those that could never be chosen.
class Variants {
public:
  Variants(const KernelSource &kernel, stream::LaunchOp launch, ModuleOp module, bool isHopper,
           format::KernelT &record)
      : kernel(kernel), module(module), isHopper(isHopper), record(record),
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
                         tiles->emit(thread, [&] { emitFlat(thread, 1, divisibility); });
                       });
    auto addVariant = [&](StringRef name, unsigned lanes, bool mayAssume) {
      return add(name, {.elements = lanes, .aligned = lanes > 1, .mayAssume = mayAssume},
                 [&](GpuThread &thread, Divisibility &divisibility) {
                   emitFlat(thread, lanes, divisibility);
                 });
    };
    if (width > 1 && addVariant("vector", width, /*mayAssume=*/true))
      addVariant("ragged", width, /*mayAssume=*/false);
    if (width == 1 || testsAlignment)
      addVariant("scalar", 1, /*mayAssume=*/false);
  }

  void addCooperative() {
    auto addLooped = [&](StringRef name, unsigned lanes, unsigned elements) {
      add(name, {.elements = elements, .rowThreads = format::maxRowThreads, .aligned = lanes > 1},
          [&](GpuThread &thread, Divisibility &) { emitLoopedRows(thread, lanes, turns); });
    };
    Value length = findRowLength(kernel.nest());
    bool isRagged = width > 1 && !(length && (addSinglePass(length) || addStaged(length)));
    if (isRagged)
      addLooped("ragged", width, turns * width);
    // The last variant must need nothing.
    if (!isRagged || testsAlignment)
      addLooped("scalar", 1, tiny ? 1 : scalarTurns);
  }

private:
  struct Needs {
    unsigned elements;
    unsigned rowThreads = format::blockThreads;
    bool aligned = false, singlePass = false, mayAssume = false;
  };

  static bool mayFit(Value length, const Needs &needs) {
    return getConstantIntValue(length).value_or(1) <= int64_t{needs.elements} * needs.rowThreads;
  }

  /// These two return whether the variant serves all aligned buffers.
  bool addSinglePass(Value length) {
    Needs needs{turns * width, format::maxRowThreads, /*aligned=*/true, /*singlePass=*/true,
                /*mayAssume=*/true};
    if (!mayFit(length, needs) || !Divisibility(width, /*mayAssume=*/true).establish(length))
      return false;
    return !add("single_pass", needs, [&](GpuThread &thread, Divisibility &divisibility) {
      divisibility.establish(length);
      emitSinglePassRows(thread, width, turns, divisibility);
    });
  }

  bool addStaged(Value length) {
    std::optional<StagedRows> staged = StagedRows::find(kernel, length);
    if (!staged)
      return false;
    Needs needs{staged->elementsPerThread(), StagedRows::rowThreads, /*aligned=*/true,
                /*singlePass=*/true};
    if (!mayFit(length, needs))
      return false;
    add("staged", needs, [&](GpuThread &thread, Divisibility &) { staged->emit(thread); });
    return getConstantIntValue(length).has_value();
  }

  /// Returns whether the variant needs some size to be divisible.
  bool add(StringRef name, const Needs &needs,
           function_ref<void(GpuThread &, Divisibility &)> emitBody) {
    auto &variant = *record.gpu_variants.emplace_back(std::make_unique<format::GpuVariantT>());
    variant.symbol = (kernel.function().getName() + "_" + name).str();
    variant.elements_per_thread = needs.elements;
    variant.row_threads = needs.rowThreads;
    variant.aligned = needs.aligned && testsAlignment;
    variant.single_pass = needs.singlePass;
    variant.divisor = width;

    Emitter builder(kernel.nest().getLoc(), module.getContext());
    kernel.declare(builder, module, variant.symbol);
    GpuThread thread(kernel, builder, isHopper);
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
  bool isHopper;
  format::KernelT &record;
  /// Of vectors.
  unsigned width;
  bool tiny, testsAlignment;
};

} // namespace

void emitGpuVariants(const KernelSource &kernel, stream::LaunchOp launch, ModuleOp module,
                     bool isHopper, format::KernelT &record) {
  if (kernel.nest().getStream() == stream::hostStream)
    return;
  record.cooperative_rows = !laneLoopsOf(kernel.nest()).empty();
  record.gpu_variants.clear();
  Variants variants(kernel, launch, module, isHopper, record);
  if (record.cooperative_rows)
    variants.addCooperative();
  else
    variants.addFlat();
}

} // namespace sluice::codegen
