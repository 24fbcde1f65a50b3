#include "passes/lowering/ops/BagGradients.h"

#include "passes/lowering/Elements.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Conversion.h"
#include "passes/lowering/ops/Csr.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/RowSparse.h"
#include "passes/lowering/ops/Sorting.h"
#include "passes/lowering/ops/SparseProduct.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

/// Reads bags inside a nest, and stays in bounds whatever they hold.
class BagReader {
public:
  BagReader(const Bags &bags, Lowering &lowering)
      : bags(bags), lowering(lowering), builder(lowering.builder) {}

  Value idAt(Value entry) { return lowering.load(bags.ids, entry, builder.getIndexType()); }

  Value isKept(Value id) {
    if (!bags.padding)
      return arith::ConstantIntOp::create(builder, 1, 1);
    return arith::CmpIOp::create(builder, CmpIPredicate::ne, id,
                                 indexConstant(builder, *bags.padding));
  }

  Value startOf(Value bag) {
    if (bags.length)
      return arith::MulIOp::create(builder, bag, bags.length);
    Value offset = lowering.load(bags.offsets, bag, builder.getIndexType());
    return arith::MinUIOp::create(builder, offset, bags.entries);
  }

  Value endOf(Value bag) {
    return startOf(arith::AddIOp::create(builder, bag, indexConstant(builder, 1)));
  }

  Value bagOf(Value entry) {
    if (bags.length)
      return arith::DivUIOp::create(builder, entry, lowering.sizes.atLeast(bags.length, 1));
    Value started = upperBound(bags.offsets, {}, entry, lowering);
    return lowering.clamp(arith::SubIOp::create(builder, started, indexConstant(builder, 1)),
                          bags.count);
  }

private:
  const Bags &bags;
  Lowering &lowering;
  Emitter &builder;
};

void checkBagOffsets(const Bags &bags, Lowering &lowering) {
  if (bags.offsets.buffer)
    checkOffsets(bags.offsets, bags.count, bags.entries, badBagOffset, lowering);
}

/// Checks the ids, and lists the distinct ones but the padding.
Tensor findStoredIds(const Bags &bags, Value tableRows, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  checkIds(bags.ids, tableRows, indexOutOfRange, lowering);
  Tensor ids = findDistinct(bags.ids, lowering);
  if (bags.padding) {
    Tensor isKept = lowering.generate(builder.getI1Type(), ids.shape, [&](ValueRange point) {
      return BagReader(bags, lowering).isKept(lowering.load(ids, point, builder.getIndexType()));
    });
    ids = takeRows(ids, findTrue(isKept, lowering), lowering);
  }
  return asRowIds(ids, tableRows, lowering);
}

/// Sorting turns the bags inside out: each distinct id gets a bag of the gradient's rows.
SparseTensor sumInFixedOrder(const Tensor &gradient, const Bags &bags, Value tableRows,
                             Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Type index = lowering.builder.getIndexType();
  Value one = sizes.constant(1), most = sizes.min(tableRows, bags.entries);
  Value distinct = lowering.allocate(index, most).buffer, count = lowering.allocateCount();
  Tensor offsets = lowering.allocate(index, sizes.add(most, one));
  Tensor sources = lowering.allocate(index, bags.entries);
  // The kernel can name each entry's bag itself if nothing else of the entry is needed.
  bool listsBags = bags.length && !bags.weights.buffer;
  LibraryCall call{"group_ids",
                   {bags.ids.buffer},
                   {distinct, offsets.buffer, sources.buffer, count},
                   {bags.entries, tableRows, listsBags ? bags.length : one,
                    sizes.constant(bags.padding.value_or(-1) + 1)}};
  if (bags.ids.indexBound != tableRows)
    call.checks.push_back(indexOutOfRange);
  lowering.call(call);

  Bags groups{.count = lowering.countIn(count, most),
              .entries = bags.entries,
              .offsets = offsets,
              .ids = sources};
  if (!listsBags)
    groups.ids = lowering.generate(index, bags.entries, [&](ValueRange point) {
      return BagReader(bags, lowering).bagOf(lowering.load(sources, point, index));
    });
  if (bags.weights.buffer)
    groups.weights = takeRows(bags.weights, sources, lowering);
  return {withRows(tableRows, gradient.shape), sumTrustedBags(gradient, groups, lowering),
          Tensor{distinct, {groups.count}, tableRows}};
}

/// Weighted bags are a CSR matrix, and this kernel sorts the weights along with the ids.
SparseTensor sumAsProduct(const Tensor &gradient, const Bags &bags, Value tableRows,
                          Lowering &lowering) {
  SparseTensor matrix{{bags.count, tableRows},
                      bags.weights,
                      asStoredIndices(bags.ids, bags.entries, lowering),
                      bags.offsets};
  return multiplyTransposed(matrix, gradient, {badBagOffset, indexOutOfRange}, lowering);
}

SparseTensor sumInAnyOrder(const Tensor &gradient, const Bags &bags, Value tableRows,
                           Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type wide = widenedTypeOf(elementOf(gradient));
  Tensor ids = findStoredIds(bags, tableRows, lowering);
  Tensor sums = lowering.allocate(wide, withRows(ids.shape.front(), gradient.shape));
  SparseTensor result{withRows(tableRows, gradient.shape), sums, ids};

  Tensor targets = findRows(result, bags.ids, lowering).positions;
  Tensor sources = lowering.generate(builder.getIndexType(), bags.entries, [&](ValueRange entry) {
    return BagReader(bags, lowering).bagOf(entry.front());
  });
  Tensor weights = bags.weights.buffer
                       ? convertAll(bags.weights, wide, lowering)
                       : lowering.generate(wide, bags.entries, [&](ValueRange) {
                           return constantOf(builder, builder.getFloatAttr(wide, 1), wide);
                         });
  lowering.call({"add_rows",
                 {convertAll(gradient, wide, lowering).buffer, sources.buffer, targets.buffer,
                  weights.buffer},
                 {sums.buffer},
                 {bags.entries, ids.shape.front(), rowLengthOf(gradient.shape, lowering.sizes)}});
  result.values = convertAll(sums, elementOf(gradient), lowering);
  return result;
}

/// How many entries of each bag are not the padding, as f64.
Tensor countKept(const Bags &bags, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type real = builder.getF64Type();
  BagReader reader(bags, lowering);
  if (!bags.padding)
    return lowering.generate(real, bags.count, [&](ValueRange bag) {
      Value length = arith::SubIOp::create(builder, reader.endOf(bag[0]), reader.startOf(bag[0]));
      return convertElement(builder, length, real);
    });
  Tensor isKept = lowering.generate(real, bags.entries, [&](ValueRange entry) {
    return convertElement(builder, reader.isKept(reader.idAt(entry.front())), real);
  });
  return sumTrustedBags(isKept, {bags.count, bags.entries, bags.length, bags.offsets}, lowering);
}

/// The first id of a bag whose row has the maximum in a column, or -1 if the bag is empty.
Value findWinner(const Tensor &table, const Bags &bags, Value bag, Value column,
                 Lowering &lowering) {
  Emitter &builder = lowering.builder;
  BagReader reader(bags, lowering);
  Type element = elementOf(table);
  Value none = indexConstant(builder, -1);
  auto loop =
      scf::ForOp::create(builder, reader.startOf(bag), reader.endOf(bag), indexConstant(builder, 1),
                         ValueRange{none, zeroOf(builder, element)});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  Value winner = loop.getRegionIterArg(0), best = loop.getRegionIterArg(1);
  Value id = reader.idAt(loop.getInductionVar());
  Value value = lowering.load(table, {lowering.clamp(id, table.shape.front()), column}, element);
  Value beats = arith::AndIOp::create(
      builder, arith::CmpFOp::create(builder, CmpFPredicate::UGT, value, best),
      arith::CmpFOp::create(builder, CmpFPredicate::ORD, best, best));
  Value isFirst = arith::CmpIOp::create(builder, CmpIPredicate::eq, winner, none);
  Value wins = arith::AndIOp::create(builder, reader.isKept(id),
                                     arith::OrIOp::create(builder, isFirst, beats));
  scf::YieldOp::create(builder, Values{arith::SelectOp::create(builder, wins, id, winner),
                                       arith::SelectOp::create(builder, wins, value, best)});
  return loop.getResult(0);
}

} // namespace

SparseTensor gradientOfSums(const Tensor &gradient, const Bags &bags, Value tableRows,
                            SumOrder order, Lowering &lowering) {
  if (order == SumOrder::Fixed && bags.offsets.buffer && bags.weights.buffer && !bags.padding)
    return sumAsProduct(gradient, bags, tableRows, lowering);
  checkBagOffsets(bags, lowering);
  return order == SumOrder::Fixed ? sumInFixedOrder(gradient, bags, tableRows, lowering)
                                  : sumInAnyOrder(gradient, bags, tableRows, lowering);
}

SparseTensor gradientOfMeans(const Tensor &gradient, const Bags &bags, Value tableRows,
                             SumOrder order, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type element = elementOf(gradient), wide = widenedTypeOf(element);
  Tensor counts = countKept(bags, lowering);
  // No id reads the share of an empty bag.
  Tensor shares = lowering.generate(wide, gradient.shape, [&](ValueRange point) {
    Value whole = loadAs(wide, gradient, point, lowering);
    Value count = lowering.load(counts, point.front(), elementOf(counts));
    return arith::DivFOp::create(builder, whole, convertElement(builder, count, wide)).getResult();
  });
  SparseTensor result = gradientOfSums(shares, bags, tableRows, order, lowering);
  result.values = convertAll(result.values, element, lowering);
  return result;
}

/// Each element of the gradient has a row of its own to go to. So the result's elements are
/// numbered, and summed as rows of one element each.
SparseTensor gradientOfMaxima(const Tensor &gradient, const Bags &bags, const Tensor &table,
                              SumOrder order, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Sizes &sizes = lowering.sizes;
  checkBagOffsets(bags, lowering);
  Tensor ids = findStoredIds(bags, table.shape.front(), lowering);
  Value stored = ids.shape.front(), width = gradient.shape.back();
  auto numberOf = [&](Value row, Value column) -> Value {
    return arith::AddIOp::create(builder, arith::MulIOp::create(builder, row, width), column);
  };

  // Empty bags go to one more row, which is never read.
  Value limit = sizes.mul(sizes.add(stored, sizes.constant(1)), width);
  Tensor numbers = lowering.generate(builder.getIndexType(), gradient.shape, [&](ValueRange point) {
    Value winner = findWinner(table, bags, point[0], point[1], lowering);
    Value isEmpty =
        arith::CmpIOp::create(builder, CmpIPredicate::slt, winner, indexConstant(builder, 0));
    Value row = lowerBound(ids, {}, winner, lowering);
    return numberOf(arith::SelectOp::create(builder, isEmpty, stored, row), point[1]);
  });
  Bags singles = bagsOfLength(sizes.product(gradient.shape), sizes.constant(1), lowering);
  singles.ids = {numbers.buffer, {singles.count}, limit};
  SparseTensor sums =
      gradientOfSums({gradient.buffer, {singles.count}}, singles, limit, order, lowering);

  Values shape{stored, width};
  Rows found =
      findRows(sums, shape, [&](ValueRange at) { return numberOf(at[0], at[1]); }, lowering);
  return {Values{table.shape.front(), width}, readRows(found, shape, lowering), ids};
}

} // namespace sluice
