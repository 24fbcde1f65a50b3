#include "passes/lowering/ops/Linalg.h"

#include "passes/lowering/Elements.h"
#include "passes/lowering/Reductions.h"
#include "passes/lowering/Scalars.h"
#include "passes/lowering/ops/OutputMaps.h"

#include <mlir/Dialect/Affine/Utils.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>

using namespace mlir;

namespace sluice {
namespace {

/// The op that folds a term into result `index`, if its terms may be taken in any order.
Operation *findCombiner(linalg::LinalgOp op, unsigned index) {
  BlockArgument total = op.getRegionOutputArgs()[index];
  Operation *combiner = op.getBlock()->getTerminator()->getOperand(index).getDefiningOp();
  bool matches = combiner && combiner->hasOneUse() && total.hasOneUse() &&
                 *total.user_begin() == combiner &&
                 isa<arith::AddFOp, arith::MulFOp, arith::MaximumFOp, arith::MinimumFOp,
                     arith::MaxNumFOp, arith::MinNumFOp, arith::AddIOp, arith::MulIOp,
                     arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp, arith::AndIOp,
                     arith::OrIOp, arith::XOrIOp, complex::AddOp>(combiner);
  return matches ? combiner : nullptr;
}

bool hasPositiveDivisors(AffineExpr index) {
  bool positive = true;
  index.walk([&](AffineExpr term) {
    auto op = dyn_cast<AffineBinaryOpExpr>(term);
    if (op && op.getKind() != AffineExprKind::Add && op.getKind() != AffineExprKind::Mul)
      positive &= cast<AffineConstantExpr>(op.getRHS()).getValue() > 0;
  });
  return positive;
}

class StructuredLowering {
public:
  StructuredLowering(linalg::LinalgOp op, Lowering &lowering)
      : op(op), lowering(lowering), builder(lowering.builder) {}

  LogicalResult run() {
    if (op.getNumDpsInits() == 0 || !op.hasPureTensorSemantics())
      return op.emitOpError("must give tensors as results");
    if (failed(measureLoops()))
      return failure();
    SmallVector<Operation *> combiners;
    for (unsigned index = 0; index < op.getNumDpsInits(); ++index)
      combiners.push_back(findCombiner(op, index));
    bool isAnyOrder = !llvm::is_contained(combiners, nullptr);

    if (std::optional<SmallVector<unsigned>> kept = findKeptLoops(op, *op.getDpsInitOperand(0))) {
      classifyLoops(*kept);
      if (isAnyOrder && !reducedLoops.empty())
        emitReduction(combiners);
      else
        emitInOrder();
    } else {
      emitByInverse(isAnyOrder);
    }

    for (auto [value, result] : llvm::zip_equal(op->getResults(), results))
      lowering.define(value, result);
    return success();
  }

private:
  static Type elementTypeOf(OpOperand &operand) { return getElementTypeOrSelf(operand.get()); }

  /// A loop is kept if it indexes the results, and reduced otherwise.
  void classifyLoops(ArrayRef<unsigned> kept) {
    keptLoops.assign(kept);
    for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
      if (!llvm::is_contained(keptLoops, loop))
        reducedLoops.push_back(loop);
    for (OpOperand &init : op.getDpsInitsMutable()) {
      Values shape = place(init, loopSizes, lowering.sizes.constant(1));
      results.push_back(lowering.allocate(elementTypeOf(init), shape));
    }
  }

  LogicalResult measureLoops() {
    loopSizes.resize(op.getNumLoops());
    for (OpOperand &operand : op->getOpOperands()) {
      Type type = operand.get().getType();
      if (isScalar(type))
        continue;
      if (!isa<TensorType>(type))
        return op.emitOpError("takes only scalars and dense tensors, got ") << type;
      Values shape = lowering.tensor(operand.get()).shape;
      AffineMap map = op.getMatchingIndexingMap(&operand);
      for (auto [index, size] : llvm::zip_equal(map.getResults(), shape)) {
        if (auto loop = dyn_cast<AffineDimExpr>(index)) {
          Value &known = loopSizes[loop.getPosition()];
          known = known ? lowering.equate(known, size) : size;
        } else if (map.getNumSymbols() > 0 || !index.isPureAffine() ||
                   !hasPositiveDivisors(index)) {
          return op.emitOpError("needs affine indexing maps with positive divisors, got ")
                 << AffineMapAttr::get(map);
        }
      }
    }
    if (llvm::is_contained(loopSizes, Value()))
      return op.emitOpError("has a loop that no operand gives a size");
    return success();
  }

  Values sizesOf(ArrayRef<unsigned> loops) const {
    return llvm::map_to_vector(loops, [&](unsigned loop) { return loopSizes[loop]; });
  }

  /// Arranges one value for each loop along the axes of a result.
  Values place(OpOperand &init, ValueRange perLoop, Value onUnitAxis) {
    return llvm::map_to_vector(op.getMatchingIndexingMap(&init).getResults(),
                               [&](AffineExpr index) {
                                 auto loop = dyn_cast<AffineDimExpr>(index);
                                 return loop ? perLoop[loop.getPosition()] : onUnitAxis;
                               });
  }

  /// `position` counts through the reduced loops; null stands for their start.
  Values loopsAt(ValueRange point, Value position = {}) {
    Values loops(op.getNumLoops(), lowering.sizes.constant(0));
    for (auto [loop, index] : llvm::zip_equal(keptLoops, point))
      loops[loop] = index;
    if (position)
      for (auto [loop, index] :
           llvm::zip_equal(reducedLoops, pointAt(builder, position, sizesOf(reducedLoops))))
        loops[loop] = index;
    return loops;
  }

  Value load(OpOperand &operand, ValueRange loops) {
    if (op.isScalar(&operand))
      return lowering.scalars.lookup(operand.get());
    Tensor source = lowering.tensor(operand.get());
    Values point;
    ArrayRef<AffineExpr> indices = op.getMatchingIndexingMap(&operand).getResults();
    for (auto [expression, size] : llvm::zip_equal(indices, source.shape)) {
      Value index = affine::expandAffineExpr(builder, builder.getLoc(), expression, loops, {});
      point.push_back(isa<AffineDimExpr>(expression) ? index : lowering.checkedIndex(index, size));
    }
    return lowering.load(source, point, elementTypeOf(operand));
  }

  Values loadInits(ValueRange point) {
    Values loops = loopsAt(point), inits;
    for (OpOperand &init : op.getDpsInitsMutable())
      inits.push_back(load(init, loops));
    return inits;
  }

  Values evaluate(ValueRange loops, ValueRange totals) {
    Values arguments;
    for (OpOperand *input : op.getDpsInputOperands())
      arguments.push_back(load(*input, loops));
    llvm::append_range(arguments, totals);
    return inlineBody(*op.getBlock(), arguments, loops, lowering);
  }

  void store(ValueRange values, ValueRange point) {
    Values loops = loopsAt(point);
    for (auto [value, result, init] : llvm::zip_equal(values, results, op.getDpsInitsMutable()))
      lowering.store(value, result, place(init, loops, lowering.sizes.constant(0)));
  }

  Values loopSerially(Value count, ValueRange totals,
                      function_ref<Values(Value position, ValueRange totals)> step) {
    Sizes &sizes = lowering.sizes;
    auto loop = scf::ForOp::create(builder, sizes.constant(0), count, sizes.constant(1), totals);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(loop.getBody());
    scf::YieldOp::create(builder, step(loop.getInductionVar(), loop.getRegionIterArgs()));
    return loop.getResults();
  }

  void emitInOrder() {
    lowering.nest(sizesOf(keptLoops), [&](ValueRange point) {
      Values inits = loadInits(point);
      if (reducedLoops.empty())
        return store(evaluate(loopsAt(point), inits), point);
      auto step = [&](Value position, ValueRange totals) {
        return evaluate(loopsAt(point, position), totals);
      };
      store(loopSerially(lowering.sizes.product(sizesOf(reducedLoops)), inits, step), point);
    });
  }

  /// Each element of the results runs the iterations that map to it, which may be none.
  void emitByInverse(bool isAnyOrder) {
    auto inits =
        llvm::map_to_vector(op.getDpsInits(), [&](Value init) { return lowering.tensor(init); });
    Values shape = inits.front().shape;
    for (const Tensor &init : inits)
      for (auto [size, own] : llvm::zip_equal(shape, init.shape))
        size = lowering.equate(size, own);
    for (const Tensor &init : inits)
      results.push_back(lowering.allocate(elementOf(init), shape));
    MapInverse inverse(op.getMatchingIndexingMap(op.getDpsInitOperand(0)), loopSizes, isAnyOrder,
                       lowering);
    inverse.checkRange(shape);
    lowering.nest(shape, [&](ValueRange point) {
      Values totals;
      for (auto [init, operand] : llvm::zip_equal(inits, op.getDpsInitsMutable()))
        totals.push_back(lowering.load(init, point, elementTypeOf(operand)));
      totals = loopSerially(inverse.candidates(), totals, [&](Value position, ValueRange held) {
        MapInverse::Candidate candidate = inverse.candidateAt(point, position);
        auto branch = scf::IfOp::create(
            builder, candidate.isIteration,
            [&](OpBuilder &, Location) {
              scf::YieldOp::create(builder, evaluate(candidate.loops, held));
            },
            [&](OpBuilder &, Location) { scf::YieldOp::create(builder, held); });
        return Values(branch.getResults());
      });
      for (auto [total, result] : llvm::zip_equal(totals, results))
        lowering.store(total, result, point);
    });
  }

  /// False if some input is reduced along other axes than its innermost.
  bool termsAreContiguous() {
    auto isReduced = [&](AffineExpr index) {
      return llvm::any_of(reducedLoops, [&](unsigned loop) { return index.isFunctionOfDim(loop); });
    };
    return llvm::none_of(op.getDpsInputOperands(), [&](OpOperand *input) {
      ArrayRef<AffineExpr> indices = op.getMatchingIndexingMap(input).getResults();
      return llvm::any_of(indices, isReduced) && !isReduced(indices.back()) &&
             op.getShape(input).back() != 1;
    });
  }

  void emitReduction(ArrayRef<Operation *> combiners) {
    auto termsAt = [&](ValueRange point, Value position) {
      // Only the combiners read the totals, and their results are dropped here.
      Values totals = loadInits(point), terms;
      evaluate(loopsAt(point, position), totals);
      for (auto [combiner, total] : llvm::zip_equal(combiners, op.getRegionOutputArgs())) {
        Value term = combiner->getOperand(combiner->getOperand(0) == total ? 1 : 0);
        terms.push_back(lowering.scalars.lookup(term));
      }
      return terms;
    };
    auto finish = [&](ValueRange point, ValueRange totals) {
      Values values = loadInits(point);
      for (auto [value, total, combiner] : llvm::zip_equal(values, totals, combiners))
        value = combine(builder, combiner, value, total);
      store(values, point);
    };
    lowerReduction({sizesOf(keptLoops), lowering.sizes.product(sizesOf(reducedLoops)),
                    llvm::to_vector(combiners), termsAreContiguous(), termsAt, finish},
                   lowering);
  }

  linalg::LinalgOp op;
  Lowering &lowering;
  Emitter &builder;
  SmallVector<unsigned> keptLoops, reducedLoops;
  Values loopSizes;
  SmallVector<Tensor> results;
};

} // namespace

Rules::Rule findStructuredRule(Operation *op) {
  if (!isa<linalg::LinalgOp>(op))
    return {};
  return [](Operation *structured, Lowering &lowering) {
    return StructuredLowering(cast<linalg::LinalgOp>(structured), lowering).run();
  };
}

} // namespace sluice
