#include "passes/lowering/ops/Bags.h"

#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Indexing.h"
#include "runtime/library/PoolRows.h"

using namespace mlir;

namespace sluice {
namespace {

namespace pool_rows = runtime::pool_rows;

static_assert(int(pool_rows::Pooling::Sum) == int(graph::Pooling::Sum) &&
              int(pool_rows::Pooling::Mean) == int(graph::Pooling::Mean) &&
              int(pool_rows::Pooling::Max) == int(graph::Pooling::Max));

Tensor pool(const Tensor &rows, const Bags &bags, graph::Pooling pooling,
            ArrayRef<StringRef> checks, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  int64_t given = (bags.ids.buffer ? pool_rows::hasPicks : 0) |
                  (bags.offsets.buffer ? pool_rows::hasOffsets : 0) |
                  (bags.weights.buffer ? pool_rows::hasWeights : 0);
  // The kernel never reads an array that is not given, so any of its type will do.
  auto bufferOf = [&](const Tensor &array) {
    return array.buffer ? array.buffer : zeroIndexBuffer(lowering);
  };
  Tensor pooled = lowering.allocate(elementOf(rows), withRows(bags.count, rows.shape));
  lowering.call({"pool_rows",
                 {rows.buffer, bufferOf(bags.ids), bufferOf(bags.offsets),
                  bags.weights.buffer ? bags.weights.buffer : rows.buffer},
                 {pooled.buffer},
                 {bags.count, bags.entries, bags.length ? bags.length : bags.entries,
                  rows.shape.front(), rowLengthOf(rows.shape, sizes), sizes.constant(given),
                  sizes.constant(int(pooling)), sizes.constant(bags.padding.value_or(-1) + 1)},
                 llvm::to_vector(checks)});
  return pooled;
}

} // namespace

Value zeroIndexBuffer(Lowering &lowering) {
  Emitter &builder = lowering.builder;
  auto type = stream::BufferType::get(builder.getI64Type(), lowering.place);
  return stream::ConstantOp::create(builder, type, builder.getI64TensorAttr({0}));
}

Bags bagsOfLength(Value count, Value length, Lowering &lowering) {
  return {count, lowering.sizes.mul(count, length), length};
}

Bags bagsAtOffsets(const Tensor &offsets, Value entries, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Value boundaries = offsets.shape.front(), one = sizes.constant(1);
  lowering.requireAtLeast(boundaries, one, "offsets must have at least one element, got {value}");
  return {.count = sizes.atLeast(sizes.sub(boundaries, one), 0),
          .entries = entries,
          .offsets = asStoredIndices(offsets, boundaries, lowering)};
}

Tensor poolBags(const Tensor &rows, const Bags &bags, graph::Pooling pooling, Lowering &lowering) {
  return pool(rows, bags, pooling, {badBagOffset, indexOutOfRange}, lowering);
}

Tensor sumTrustedBags(const Tensor &rows, const Bags &bags, Lowering &lowering) {
  return pool(rows, bags, graph::Pooling::Sum, {}, lowering);
}

} // namespace sluice
