#include "passes/kernels/SideBySide.h"

#include "passes/analysis/Sizes.h"
#include "passes/kernels/Nests.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/PatternMatch.h>

using namespace mlir;

namespace sluice {
namespace {

using stream::ForEachOp;

/// A nest of more points, or of more ops, is worth a launch of its own.
constexpr int64_t mostPoints = 4096;
constexpr size_t mostOps = 32;
/// Fewer nests overlap well enough as they are, and more would need too many parameters.
constexpr size_t fewestNests = 4, mostNests = 16;

struct Part {
  ForEachOp nest;
  /// How many points it has at most.
  int64_t room;
};

std::optional<Part> asPart(Operation &op, Sizes &sizes) {
  auto nest = dyn_cast<ForEachOp>(op);
  if (!nest || nest.getRank() == 0 || nest.getStream() != 0 ||
      nest.getBody()->getOperations().size() > mostOps ||
      llvm::any_of(*nest.getBody(), [](Operation &inner) { return inner.getNumRegions() > 0; }))
    return std::nullopt;
  int64_t room = 1;
  for (Value extent : nest.getExtents()) {
    Value capacity = sizes.capacity(extent);
    int64_t most = capacity ? getConstantIntValue(capacity).value_or(0) : 0;
    if (most <= 0 || most > mostPoints / room)
      return std::nullopt;
    room *= most;
  }
  return Part{nest, room};
}

void join(ArrayRef<Part> parts) {
  auto locations = llvm::map_to_vector(parts, [](Part part) { return part.nest.getLoc(); });
  Emitter builder(FusedLoc::get(locations[0].getContext(), locations), parts.back().nest);
  int64_t total = 0, first = 0;
  for (const Part &part : parts)
    total += part.room;
  auto joined = ForEachOp::create(builder, indexConstant(builder, total));
  for (auto [nest, room] : parts) {
    builder.setInsertionPointToEnd(joined.getBody());
    Value points = nest.getExtents().front();
    for (Value extent : nest.getExtents().drop_front())
      points = arith::MulIOp::create(builder, points, extent);
    Value own =
        arith::SubIOp::create(builder, joined.getIndices()[0], indexConstant(builder, first));
    Value isLive = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, own, points);
    Block *branch = scf::IfOp::create(builder, isLive, /*withElseRegion=*/false).thenBlock();
    builder.setInsertionPointToStart(branch);
    IRRewriter(builder).inlineBlockBefore(nest.getBody(), branch->getTerminator(),
                                          pointAt(builder, own, nest.getExtents()));
    nest.erase();
    first += room;
  }
}

void joinSmallNestsOf(Block &block, Sizes &sizes) {
  SmallVector<Part> parts;
  DenseSet<Value> stored;
  auto finish = [&] {
    if (parts.size() >= fewestNests)
      join(parts);
    parts.clear();
    stored.clear();
  };
  auto stopIfDependent = [&](Operation *op) {
    bool depends =
        llvm::any_of(op->getOperands(), [&](Value each) { return stored.contains(each); });
    return depends ? WalkResult::interrupt() : WalkResult::advance();
  };
  for (Operation &op : block) {
    // Nests wait for no call, which could also act on their checks or change what they read.
    if (parts.size() == mostNests || isa<stream::AccessOpInterface>(op) ||
        op.hasTrait<OpTrait::IsTerminator>() || op.walk(stopIfDependent).wasInterrupted())
      finish();
    if (std::optional<Part> part = asPart(op, sizes)) {
      parts.push_back(*part);
      for (auto store : part->nest.getOps<stream::StoreOp>())
        stored.insert(store.getBuffer());
    }
  }
  finish();
}

} // namespace

void joinSmallNests(func::FuncOp plan) {
  if (plan.isExternal())
    return;
  Sizes sizes(plan.front());
  llvm::SetVector<Block *> blocks;
  for (ForEachOp nest : nestsOf(plan))
    blocks.insert(nest->getBlock());
  for (Block *block : blocks)
    joinSmallNestsOf(*block, sizes);
}

} // namespace sluice
