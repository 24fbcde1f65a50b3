#include "passes/Passes.h"
#include "passes/analysis/Sizes.h"
#include "passes/kernels/Nests.h"
#include "passes/kernels/Simplify.h"

#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_OUTLINEKERNELS
#include "passes/Passes.h.inc"

namespace {

/// A CUDA kernel has 4 KiB for its parameters.
constexpr size_t maxParameters = 512;

/// What a nest takes from its plan.
class Captures {
public:
  Captures(stream::ForEachOp nest, Sizes &planSizes) : planSizes(planSizes) {
    nest.walk([&](Operation *op) {
      if (auto store = dyn_cast<stream::StoreOp>(op))
        writes.insert(store.getBuffer());
      else if (auto check = dyn_cast<stream::CheckOp>(op))
        writes.insert(check.getErrors());
    });
    for (Value extent : nest.getExtents())
      add(extent);
    visitUsedValuesDefinedAbove(nest->getRegions(), [&](OpOperand *use) { add(use->get()); });
  }

  llvm::SetVector<Value> reads, writes, sizes;
  /// Scalars that the kernel computes for itself, operands first.
  llvm::SetVector<Operation *> repeated;

private:
  void add(Value value) {
    Operation *op = value.getDefiningOp();
    if (isa<stream::BufferType>(value.getType())) {
      if (!writes.contains(value))
        reads.insert(value);
    } else if (!op || (planSizes.isOnHost(value) && !isa<arith::ConstantOp>(op))) {
      sizes.insert(value);
    } else if (!repeated.contains(op)) {
      // A kernel has no use for an extent's capacity.
      for (Value operand :
           isa<stream::ExtentOp>(op) ? op->getOperands().take_front() : op->getOperands())
        add(operand);
      repeated.insert(op);
    }
  }

  Sizes &planSizes;
};

func::FuncOp createKernel(stream::ForEachOp nest, const Captures &captures) {
  Values parameters =
      llvm::to_vector(llvm::concat<const Value>(captures.reads, captures.writes, captures.sizes));
  Emitter builder(nest.getLoc(), nest.getContext());
  auto kernel = func::FuncOp::create(
      nest.getLoc(), "kernel", builder.getFunctionType(ValueRange(parameters).getTypes(), {}));
  kernel.setPrivate();
  builder.setInsertionPointToStart(kernel.addEntryBlock());
  IRMapping mapping;
  mapping.map(parameters, kernel.getArguments());
  for (Operation *op : captures.repeated) {
    if (auto extent = dyn_cast<stream::ExtentOp>(op)) {
      Value count = stream::LoadOp::create(builder, mapping.lookup(extent.getCount()),
                                           indexConstant(builder, 0));
      Value size = arith::IndexCastOp::create(builder, extent.getType(), count);
      mapping.map(extent.getResult(), size);
    } else {
      builder.clone(*op, mapping);
    }
  }
  builder.clone(*nest, mapping);
  func::ReturnOp::create(builder);
  return kernel;
}

/// A host bound for a loop's trip count, which may be a share of some size; else null.
Value boundOf(Value trips, Sizes &sizes) {
  if (Value capacity = sizes.capacity(trips))
    return capacity;
  if (auto share = trips.getDefiningOp<arith::MinSIOp>())
    for (Value limit : share->getOperands())
      if (Value capacity = sizes.capacity(limit))
        return capacity;
  return {};
}

/// Lane loops decide the shape of a block. Serial loops only say how heavy a row is.
Value boundRowLength(stream::ForEachOp nest, Sizes &sizes) {
  Values trips;
  for (scf::ParallelOp loop : laneLoopsOf(nest))
    trips.push_back(loop.getUpperBound().front());
  if (trips.empty())
    for (auto loop : nest.getOps<scf::ForOp>())
      trips.push_back(loop.getUpperBound());
  Value longest;
  for (Value count : trips)
    if (Value bound = boundOf(count, sizes))
      longest = longest ? sizes.max(longest, bound) : bound;
  return longest ? longest : sizes.constant(1);
}

LogicalResult outlineNests(func::FuncOp plan, SymbolTable &symbols, unsigned &kernels) {
  Sizes sizes(plan.front());
  for (auto nest : nestsOf(plan)) {
    Values bounds;
    for (Value extent : nest.getExtents()) {
      // An update in place has no rows where it must not happen.
      while (auto guard = extent.getDefiningOp<arith::SelectOp>())
        extent = guard.getTrueValue();
      bounds.push_back(sizes.capacity(extent));
    }
    if (!llvm::all_of(bounds, [&](Value bound) { return bound && sizes.isOnHost(bound); }))
      return nest.emitOpError("has an extent with no bound that the host can compute");

    Captures captures(nest, sizes);
    size_t parameters = captures.reads.size() + captures.writes.size() + captures.sizes.size();
    if (parameters > maxParameters)
      return emitError(nest.getLoc(), "this needs a kernel with ")
             << parameters << " buffers and sizes, but one can take " << maxParameters;
    func::FuncOp kernel = createKernel(nest, captures);
    kernel.setName("kernel" + std::to_string(kernels++));
    symbols.insert(kernel);
    simplify(kernel);
    Value rows = sizes.product(bounds), rowLength = boundRowLength(nest, sizes);
    Emitter builder(nest.getLoc(), nest);
    stream::LaunchOp::create(builder, kernel.getName(), nest.getStream(),
                             captures.reads.getArrayRef(), captures.writes.getArrayRef(),
                             captures.sizes.getArrayRef(), rows, rowLength);
    nest.erase();
  }
  simplify(plan);
  return success();
}

struct OutlineKernelsPass : impl::OutlineKernelsBase<OutlineKernelsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    unsigned kernels = 0;
    for (auto plan : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (plan.isPublic() && failed(outlineNests(plan, symbols, kernels)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace sluice
