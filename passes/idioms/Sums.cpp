#include "dialects/graph/ops/Embedding.h"
#include "dialects/graph/ops/Sorting.h"
#include "dialects/graph/ops/SparseStorage.h"
#include "passes/idioms/Matching.h"
#include "passes/idioms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace sluice::idioms {
namespace {

using graph::RepeatInterleaveOp;

bool isZeros(Value tensor) {
  auto splat = tensor.getDefiningOp<tensor::SplatOp>();
  return tensor.getDefiningOp<tensor::EmptyOp>() ||
         matchPattern(splat ? splat.getInput() : tensor, m_PosZeroFloat());
}

bool sumsRowsIntoZeros(graph::ScatterOp op) {
  return op.getKind() == graph::ScatterKind::Add && op.getResult() && isZeros(op.getTarget()) &&
         isa<FloatType>(typeOf(op.getTarget()).getElementType()) &&
         typeOf(op.getIndices()).getRank() == 1 &&
         graph::axisFromFront(op.getAxis(), typeOf(op.getTarget()).getRank()) == 0;
}

/// `sums` has as many rows as the target. Adding the zeros is what compares their other sizes.
void replaceBySums(graph::ScatterOp op, Value sums) {
  GraphBuilder builder(op);
  Value zeros = op.getTarget();
  sums = builder.castTo(zeros.getType(), sums);
  if (ShapedType::isDynamicShape(typeOf(zeros).getShape().drop_front()))
    sums = arith::AddFOp::create(builder, zeros, sums);
  op.getResult().replaceAllUsesWith(builder.castTo(op.getResult().getType(), sums));
  op.erase();
}

bool hasCountForEach(RepeatInterleaveOp op) {
  return typeOf(op.getCounts()).getRank() == 1 && op.getInputAxis() == 0;
}

/// The op that gives `ids`, if they name each row of `rows` in turn, any number of times.
RepeatInterleaveOp findRowNumbers(Value ids, Value rows) {
  auto op = ids.getDefiningOp<RepeatInterleaveOp>();
  bool matches = op && ids == op.getResult() && hasCountForEach(op) && isArange(op.getInput()) &&
                 haveSameSize(op.getInput(), 0, rows, 0);
  return matches ? op : nullptr;
}

/// Using them keeps the op, and so its checks.
Value offsetsOf(RepeatInterleaveOp op) {
  if (op.getOffsets())
    return op.getOffsets();
  GraphBuilder builder(op);
  Type offsets = RankedTensorType::get(ShapedType::kDynamic, builder.getI64Type());
  auto longer =
      RepeatInterleaveOp::create(builder, op.getResult().getType(), offsets, op.getInput(),
                                 op.getCounts(), op.getTotal(), op.getAxis());
  op.getResult().replaceAllUsesWith(longer.getResult());
  return longer.getOffsets();
}

/// Rows to be added up: each of `source` some times in a row, and each copy times a weight.
struct Summands {
  Value source;
  /// Null if each row comes once.
  RepeatInterleaveOp repeats = nullptr;
  Value weights = nullptr;
};

Summands asRepeats(Value rows) {
  auto repeats = rows.getDefiningOp<RepeatInterleaveOp>();
  if (repeats && repeats.getInputAxis() == 0) {
    // A count that is a constant cannot fail.
    bool isFixed = getConstantIntValue(repeats.getCounts()).value_or(-1) >= 0;
    auto dim = repeats.getCounts().getDefiningOp<tensor::DimOp>();
    if (hasCountForEach(repeats) || ((isFixed || dim) && !repeats.getTotal()))
      return {repeats.getInput(), repeats};
  }
  if (auto take = rows.getDefiningOp<graph::TakeOp>(); take && take.getSourceAxis() == 0)
    if (RepeatInterleaveOp numbers = findRowNumbers(take.getIndices(), take.getSource()))
      return {take.getSource(), numbers};
  return {rows};
}

/// The factors of a product of rows and a weight for each, in the orders that could be so.
SmallVector<std::pair<Value, Value>, 2> findWeightings(Value product) {
  Operation *op = product.getDefiningOp();
  if (isa_and_present<arith::MulFOp>(op) && typeOf(product).getRank() == 1)
    return {{op->getOperand(0), op->getOperand(1)}, {op->getOperand(1), op->getOperand(0)}};
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  if (!generic || generic.getNumDpsInputs() != 2 || generic.getNumDpsInits() != 1 ||
      !generic.getIndexingMapsArray().back().isIdentity())
    return {};
  Block &body = *generic.getBody();
  auto multiply = body.getTerminator()->getOperand(0).getDefiningOp<arith::MulFOp>();
  if (!multiply || body.getOperations().size() != 2 ||
      !llvm::all_of(body.getArguments().take_front(2), [&](Value element) {
        return llvm::is_contained(multiply->getOperands(), element);
      }))
    return {};
  SmallVector<std::pair<Value, Value>, 2> weightings;
  for (unsigned side : {0, 1}) {
    Value weights = op->getOperand(1 - side);
    ArrayRef<AffineExpr> at = generic.getIndexingMapsArray()[1 - side].getResults();
    bool isColumn = at.size() == 2 && at[1] == 0 && typeOf(weights).getDimSize(1) == 1;
    if (generic.getIndexingMapsArray()[side].isIdentity() && (at.size() == 1 || isColumn) &&
        at[0] == getAffineDimExpr(0, op->getContext()))
      weightings.emplace_back(op->getOperand(side), weights);
  }
  return weightings;
}

Summands findSummands(Value rows) {
  for (auto [factor, weights] : findWeightings(rows)) {
    Summands summands = asRepeats(factor);
    summands.weights = weights;
    if (summands.repeats)
      return summands;
  }
  return asRepeats(rows);
}

Type rowSparseOf(Value rows) {
  return graph::RowSparseType::get(rows.getContext(), graph::withRows(typeOf(rows)));
}

/// A row-sparse tensor of `limit` rows, with the sum of the summands that have each id.
Value sumById(Summands summands, Value ids, Value limit, GraphBuilder &builder) {
  Value rows = summands.source, weights = summands.weights, offsets;
  SmallVector<Value> shape{builder.dim(ids, 0)};
  if (summands.repeats && hasCountForEach(summands.repeats))
    offsets = offsetsOf(summands.repeats);
  else if (summands.repeats)
    ids = builder.reshape(ids, shape = {builder.dim(rows, 0), summands.repeats.getCounts()});
  if (weights)
    weights = builder.reshape(weights, shape);
  if (typeOf(rows).getRank() == 1)
    rows = builder.reshape(rows, {builder.dim(rows, 0), builder.index(1)});
  if (!summands.repeats)
    return graph::EmbeddingGradOp::create(builder, rowSparseOf(rows), rows, ids, limit,
                                          /*padding=*/IntegerAttr());
  return graph::EmbeddingBagGradOp::create(builder, rowSparseOf(rows), rows, ids, offsets, weights,
                                           /*table=*/Value(), limit, graph::Pooling::Sum,
                                           /*padding=*/IntegerAttr());
}

/// The ops ahead of `scatter` that follow from the distinct ids, in order. Absent unless they can
/// all wait until the sums are there: they must not fail, nor be needed for those.
std::optional<SetVector<Operation *>> findEarlyUses(graph::UniqueOp unique,
                                                    graph::ScatterOp scatter) {
  SetVector<Operation *> early;
  auto isLate = [&](Value value) {
    return value == unique.getResult() || early.contains(value.getDefiningOp());
  };
  for (Operation *op = unique->getNextNode(); op != scatter; op = op->getNextNode()) {
    bool depends = false;
    op->walk([&](Operation *inner) { depends |= llvm::any_of(inner->getOperands(), isLate); });
    if (depends && !isa<tensor::DimOp, tensor::EmptyOp, tensor::SplatOp>(op))
      return std::nullopt;
    if (depends)
      early.insert(op);
  }
  return isLate(scatter.getUpdates()) ? std::nullopt : std::optional(early);
}

/// Whether the elements go to `user` alone, through any reshapes.
bool feedsOnly(Value tensor, Operation *user) {
  return llvm::all_of(tensor.getUsers(), [&](Operation *other) {
    bool reshapes = other->getNumResults() == 1 &&
                    withoutReshapes(other->getResult(0)) == withoutReshapes(tensor);
    return other == user || isa<tensor::DimOp>(other) ||
           (reshapes && feedsOnly(other->getResult(0), user));
  });
}

} // namespace

void sumAtRepeats(graph::ScatterOp op) {
  RepeatInterleaveOp numbers =
      sumsRowsIntoZeros(op) ? findRowNumbers(op.getIndices(), op.getTarget()) : nullptr;
  if (!numbers)
    return;
  Value offsets = offsetsOf(numbers), rows = op.getUpdates();
  GraphBuilder builder(op);
  replaceBySums(op, graph::SegmentSumOp::create(builder, graph::withRows(typeOf(rows)), rows,
                                                /*ids=*/Value(), offsets, /*segments=*/Value()));
}

void sumAtInverse(graph::ScatterOp op) {
  Value inverse = withoutReshapes(op.getIndices());
  auto unique = inverse.getDefiningOp<graph::UniqueOp>();
  if (!sumsRowsIntoZeros(op) || typeOf(op.getUpdates()).getRank() > 2 || !unique ||
      unique->getNumResults() != 2 || inverse != unique.getInverse() ||
      unique->getBlock() != op->getBlock() || typeOf(unique.getResult()).getRank() != 1 ||
      !typeOf(unique.getInput()).getElementType().isSignlessInteger(64) ||
      !haveSameSize(op.getTarget(), 0, unique.getResult(), 0) || !feedsOnly(inverse, op))
    return;
  SmallVector<IndexedAxis> checks = findEarlierChecks(unique.getInput(), op);
  std::optional<SetVector<Operation *>> early = findEarlyUses(unique, op);
  if (checks.empty() || !early)
    return;
  IndexedAxis range = *llvm::min_element(checks, [](IndexedAxis left, IndexedAxis right) {
    return left.mayBeNegative < right.mayBeNegative;
  });

  // Beside the op that checks the ids, a shift into [0, limit) can share its pass over them.
  GraphBuilder builder(op);
  builder.setInsertionPointAfter(range.use->getOwner());
  Value ids = range.use->get(), size = builder.dim(range.tensor, range.axis), limit = size;
  if (range.mayBeNegative) {
    ids = arith::AddIOp::create(builder, ids, builder.filledLike(ids, size));
    limit = arith::AddIOp::create(builder, size, size);
  }
  // The ids take the inverse's place, so that its reshapes still check their sizes.
  builder.setInsertionPoint(unique);
  inverse.replaceAllUsesWith(builder.castTo(inverse.getType(), builder.flatten(unique.getInput())));
  builder.setInsertionPoint(op);
  ids = builder.reshape(ids, builder.dim(op.getIndices(), 0));
  Value sparse = sumById(findSummands(op.getUpdates()), ids, limit, builder);
  auto parts =
      graph::UnpackOp::create(builder, graph::withRows(typeOf(ids)), typeOf(sparse), sparse);
  Value distinct = parts.getIds(), sums = parts.getValues();
  if (range.mayBeNegative)
    distinct = arith::SubIOp::create(builder, distinct, builder.filledLike(distinct, size));
  if (typeOf(sums).getRank() > typeOf(op.getUpdates()).getRank())
    sums = builder.reshape(sums, builder.dim(sums, 0));
  distinct = builder.castTo(unique.getResult().getType(), distinct);
  for (Operation *user : *early)
    user->moveBefore(op);
  unique.getResult().replaceAllUsesWith(distinct);
  replaceBySums(op, sums);
}

} // namespace sluice::idioms
