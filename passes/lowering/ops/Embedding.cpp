#include "passes/lowering/ops/Embedding.h"

#include "dialects/graph/ops/Embedding.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Rules.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/BagGradients.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/RowSparse.h"

using namespace mlir;

namespace sluice {
namespace {

Tensor flatten(const Tensor &tensor, Value size) {
  return {tensor.buffer, {size}, tensor.indexBound};
}

/// Each id is a bag of its own. The shape of `rows` starts with that of `ids`.
SparseTensor sumById(const Tensor &ids, const Tensor &rows, Value idLimit,
                     std::optional<int64_t> padding, SumOrder order, Lowering &lowering) {
  Values shared;
  for (auto [size, other] : llvm::zip_first(ids.shape, rows.shape))
    shared.push_back(lowering.equate(size, other));
  Bags bags = bagsOfLength(lowering.sizes.product(shared), lowering.sizes.constant(1), lowering);
  bags.ids = flatten(ids, bags.entries);
  bags.padding = padding;
  Tensor flatRows = flatten(rows, bags.count);
  llvm::append_range(flatRows.shape, llvm::drop_begin(rows.shape, shared.size()));
  return gradientOfSums(flatRows, bags, idLimit, order, lowering);
}

void checkPadding(std::optional<int64_t> padding, Value rows, Lowering &lowering) {
  if (padding)
    lowering.requireAtLeast(rows, lowering.sizes.constant(*padding + 1),
                            "padding " + Twine(*padding) +
                                " is out of range for a table of {value} rows");
}

SumOrder orderOf(bool isAtomic) { return isAtomic ? SumOrder::Any : SumOrder::Fixed; }

/// `expected` is another count of the bags, if there is one.
template <typename Op>
Bags bagsOf(Op op, Value tableRows, Value expected, Lowering &lowering) {
  checkPadding(op.getPadding(), tableRows, lowering);
  Tensor ids = lowering.tensor(op.getIds());
  Values shape = ids.shape;
  if (op.getWeights())
    for (auto [size, other] : llvm::zip_equal(shape, lowering.tensor(op.getWeights()).shape))
      size = lowering.equate(size, other);
  auto agree = [&](Value count) { return expected ? lowering.equate(count, expected) : count; };

  Bags bags;
  if (op.getOffsets()) {
    bags = bagsAtOffsets(lowering.tensor(op.getOffsets()), shape[0], lowering);
    bags.count = agree(bags.count);
  } else {
    bags = bagsOfLength(agree(shape[0]), shape[1], lowering);
  }
  bags.ids = flatten(ids, bags.entries);
  if (op.getWeights())
    bags.weights = flatten(lowering.tensor(op.getWeights()), bags.entries);
  bags.padding = op.getPadding();
  return bags;
}

void lowerEmbedding(graph::EmbeddingOp op, Lowering &lowering) {
  Tensor ids = lowering.tensor(op.getIds());
  checkIds(ids, logicalShapeOf(op.getTable(), lowering).front(), indexOutOfRange, lowering);
  if (isa<graph::RowSparseType>(op.getTable().getType())) {
    SparseTensor table = lowering.sparseTensor(op.getTable());
    Values shape = ids.shape;
    shape.push_back(table.shape.back());
    return lowering.define(op, readRows(findRows(table, ids, lowering), shape, lowering));
  }
  lowering.define(op, takeRows(lowering.tensor(op.getTable()), ids, lowering));
}

void lowerEmbeddingGrad(graph::EmbeddingGradOp op, Lowering &lowering) {
  Value tableRows = resultSize(op, 0, op.getRows(), "rows", lowering);
  checkPadding(op.getPadding(), tableRows, lowering);
  lowering.define(op, sumById(lowering.tensor(op.getIds()), lowering.tensor(op.getGradient()),
                              tableRows, op.getPadding(), orderOf(op.getAtomic()), lowering));
}

/// A nest, unlike a library call, reads its ids where they are, and shares a kernel with the bags
/// of other tables.
Tensor sumShortBags(const Tensor &table, const Tensor &ids, int64_t length, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type element = elementOf(table), wide = widenedTypeOf(element);
  Value rows = table.shape.front();
  return lowering.generate(element, {ids.shape.front(), table.shape.back()}, [&](ValueRange point) {
    Value sum = zeroOf(builder, wide), highest, highestUnsigned;
    for (int64_t place = 0; place < length; ++place) {
      Value id = loadIndex(ids, {point[0], lowering.sizes.constant(place)}, lowering);
      highest = place == 0 ? id : arith::MaxSIOp::create(builder, highest, id);
      highestUnsigned = place == 0 ? id : arith::MaxUIOp::create(builder, highestUnsigned, id);
      sum = addElements(builder, sum,
                        loadAs(wide, table, {lowering.clamp(id, rows), point[1]}, lowering));
    }
    // One check for the bag, which reports the largest offender as any other does.
    Value isTooHigh = arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, highest, rows);
    lowering.checkedIndex(arith::SelectOp::create(builder, isTooHigh, highest, highestUnsigned),
                          rows);
    return convertElement(builder, sum, element);
  });
}

void lowerEmbeddingBag(graph::EmbeddingBagOp op, Lowering &lowering) {
  Tensor table = lowering.tensor(op.getTable());
  Bags bags = bagsOf(op, table.shape.front(), /*expected=*/{}, lowering);
  constexpr int64_t longestShortBag = 8;
  int64_t length = bags.length ? getConstantIntValue(bags.length).value_or(0) : 0;
  // With no column, no id would be checked.
  bool hasColumns = getConstantIntValue(table.shape.back()).value_or(0) > 0;
  if (length > 0 && length <= longestShortBag && hasColumns && !bags.padding && !op.getWeights() &&
      op.getMode() == graph::Pooling::Sum)
    return lowering.define(op, sumShortBags(table, lowering.tensor(op.getIds()), length, lowering));
  lowering.define(op, poolBags(table, bags, op.getMode(), lowering));
}

void lowerEmbeddingBagGrad(graph::EmbeddingBagGradOp op, Lowering &lowering) {
  Tensor gradient = lowering.tensor(op.getGradient());
  Value tableRows = op.getTable() ? lowering.tensor(op.getTable()).shape.front()
                                  : resultSize(op, 0, op.getRows(), "rows", lowering);
  Bags bags = bagsOf(op, tableRows, gradient.shape.front(), lowering);
  gradient.shape.front() = bags.count;
  SumOrder order = orderOf(op.getAtomic());
  if (op.getMode() == graph::Pooling::Max) {
    Tensor table = lowering.tensor(op.getTable());
    gradient.shape.back() = lowering.equate(gradient.shape.back(), table.shape.back());
    return lowering.define(op, gradientOfMaxima(gradient, bags, table, order, lowering));
  }
  auto *gradientOf = op.getMode() == graph::Pooling::Sum ? gradientOfSums : gradientOfMeans;
  lowering.define(op, gradientOf(gradient, bags, tableRows, order, lowering));
}

void lowerSegmentSum(graph::SegmentSumOp op, Lowering &lowering) {
  Tensor input = lowering.tensor(op.getInput());
  if (op.getOffsets()) {
    Bags bags = bagsAtOffsets(lowering.tensor(op.getOffsets()), input.shape.front(), lowering);
    return lowering.define(op, poolBags(input, bags, graph::Pooling::Sum, lowering));
  }
  Value segments = resultSize(op, 0, op.getSegments(), "segments", lowering);
  SparseTensor sums = sumRowsById(lowering.tensor(op.getIds()), input, segments, lowering);
  lowering.define(op, densify(sums, lowering));
}

} // namespace

SparseTensor sumRowsById(const Tensor &ids, const Tensor &rows, Value idLimit, Lowering &lowering) {
  return sumById(ids, rows, idLimit, /*padding=*/{}, SumOrder::Fixed, lowering);
}

void addEmbeddingRules(Rules &rules) {
  rules.add(lowerEmbedding);
  rules.add(lowerEmbeddingBag);
  rules.add(lowerEmbeddingBagGrad);
  rules.add(lowerEmbeddingGrad);
  rules.add(lowerSegmentSum);
}

} // namespace sluice
