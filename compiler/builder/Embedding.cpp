#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Sparse.h"

namespace sluice::builder {
namespace {

void requirePadding(std::optional<int64_t> padding, int64_t rows) {
  if (padding && (*padding < 0 || (rows != dynamic && *padding >= rows)))
    fail("the padding id must be a row of the table, got {}", *padding);
}

/// Adds the ids, the offsets and the weights to the op, and returns the number of bags.
int64_t addBags(Writer &w, Op &op, const Value &ids, const EmbeddingBagOptions &options,
                DType dtype) {
  Value given = indexArrayOf(w, ids, "ids", {1, 2});
  if (options.offsets.has_value() != (rankOf(ids) == 1))
    fail("takes offsets with a vector of ids, and none with a matrix");
  std::optional<Value> offsets, weights;
  if (options.offsets)
    offsets = offsetsOf(w, *options.offsets);
  if (options.weights) {
    if (options.mode != Pooling::Sum)
      fail("takes weights only for a sum");
    weights = cast(w, dense(w, *options.weights, "the weights", reals), dtype);
    requireShape(*weights, "the weights", axesOf(ids));
  }
  op.arrays(given).arrays(offsets).arrays(weights);
  op.choice("mode", options.mode).integer("padding", options.padding);
  return offsets ? segmentCount(*offsets) : axesOf(ids)[0];
}

} // namespace

Value Graph::embedding(const Value &table, const Value &ids, const Location &at) {
  Writer &w = *writer;
  return w.op("embedding", at, [&] {
    Values operands{denseOrRowSparse(w, table, "the table", anyDType, {2, 2}),
                    indexArrayOf(w, ids, "ids")};
    return Op(w, "graph.embedding")
        .arrays(operands)
        .result({dtypeOf(table), spliced(axesOf(table), 0, 1, axesOf(ids))});
  });
}

Value Graph::embeddingGrad(const Value &gradient, const Value &ids, const Value &rows,
                           const EmbeddingGradOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("embedding_grad", at, [&] {
    Values operands{dense(w, gradient, "the gradient", floats), indexArrayOf(w, ids, "ids")};
    Value count = sizeOf(w, rows, "the number of rows");
    requireShape(gradient, "the gradient",
                 spliced(axesOf(ids), rankOf(ids), rankOf(ids), {dynamic}));
    requirePadding(options.padding, staticSize(count));
    return Op(w, "graph.embedding_grad")
        .arrays(operands)
        .values(ifDynamic(count))
        .integer("padding", options.padding)
        .flag("atomic", options.atomic)
        .result(
            {dtypeOf(gradient), {staticSize(count), axesOf(gradient).back()}, Storage::RowSparse});
  });
}

Value Graph::embeddingBag(const Value &table, const Value &ids, const EmbeddingBagOptions &options,
                          const Location &at) {
  Writer &w = *writer;
  return w.op("embedding_bag", at, [&] {
    Op op(w, "graph.embedding_bag");
    op.arrays(dense(w, table, "the table", floats, {2, 2}));
    int64_t bags = addBags(w, op, ids, options, dtypeOf(table));
    requirePadding(options.padding, axesOf(table)[0]);
    return op.segmented().result({dtypeOf(table), {bags, axesOf(table)[1]}});
  });
}

Value Graph::embeddingBagGrad(const Value &gradient, const Value &ids, const Value &table,
                              const EmbeddingBagOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("embedding_bag_grad", at, [&] {
    DType dtype = dtypeOf(gradient);
    Op op(w, "graph.embedding_bag_grad");
    op.arrays(dense(w, gradient, "the gradient", floats, {2, 2}));
    int64_t bags = addBags(w, op, ids, options, dtype);
    w.admit(table);
    bool isTable = rankOf(table) > 0 || options.mode == Pooling::Max;
    if (isTable)
      require(table, "the table", floats, {2, 2});
    Value rows = isTable ? dim(table, 0) : sizeOf(w, table, "the number of rows");
    requireShape(gradient, "the gradient", {bags, isTable ? axesOf(table)[1] : dynamic});
    requirePadding(options.padding, staticSize(rows));
    if (options.mode == Pooling::Max)
      op.arrays(cast(dense(w, table, "the table"), dtype)).values(Values());
    else
      op.arrays(Values()).values(ifDynamic(rows));
    return op.segmented()
        .flag("atomic", options.atomic)
        .result({dtype, {staticSize(rows), axesOf(gradient)[1]}, Storage::RowSparse});
  });
}

Value Graph::segmentSum(const Value &x, const Segments &segments, const Location &at) {
  Writer &w = *writer;
  return w.op("segment_sum", at, [&] {
    Op op(w, "graph.segment_sum");
    op.arrays(dense(w, x, "x", floats, {1}));
    if (segments.offsets ? segments.ids || segments.count : !segments.ids || !segments.count)
      fail("takes either offsets, or ids and their count");
    Shape shape = axesOf(x);
    if (segments.offsets) {
      Value offsets = offsetsOf(w, *segments.offsets);
      op.arrays(Values()).arrays(offsets).values(Values());
      shape[0] = segmentCount(offsets);
    } else {
      Value ids = indexArrayOf(w, *segments.ids, "ids");
      Value count = sizeOf(w, *segments.count, "the number of segments");
      requireShape(ids, "ids", {shape[0]});
      op.arrays(ids).arrays(Values()).values(ifDynamic(count));
      shape[0] = staticSize(count);
    }
    return op.segmented().result({dtypeOf(x), shape});
  });
}

} // namespace sluice::builder
