#include "compiler/builder/Sparse.h"

#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"

namespace sluice::builder {
namespace {

/// The type of the sums of a row-sparse matrix along an axis.
Type squareSumType(const Value &x, int64_t axis, bool keepDims) {
  return {dtypeOf(x), spliced(axesOf(x), axis, axis + 1, keepDims ? Shape{1} : Shape()),
          axis == 1 && keepDims ? Storage::RowSparse : Storage::Dense};
}

} // namespace

Value offsetsOf(Writer &w, const Value &offsets) {
  Value given = indexArrayOf(w, offsets, "the offsets", {1, 1});
  if (axesOf(given)[0] == 0)
    fail("the offsets must have at least one element");
  return given;
}

int64_t segmentCount(const Value &offsets) {
  return axesOf(offsets)[0] == dynamic ? dynamic : axesOf(offsets)[0] - 1;
}

Value mapStored(Graph &graph, const Value &x, llvm::function_ref<Value(const Value &)> change) {
  Values parts = graph.unpack(x);
  Value stored = change(parts.back());
  if (x.type().storage == Storage::RowSparse)
    return graph.pack(parts[0], stored, graph.dim(x, 0));
  // The reshape tells the type how many rows there are.
  int64_t rows = axesOf(x)[0];
  Value offsets = rows == dynamic ? parts[0] : graph.reshape(parts[0], {rows + 1});
  return graph.packCsr(offsets, parts[1], stored, graph.dim(x, 1));
}

Type prepareSum(Writer &w, Values &terms, DType dtype) {
  if (terms.empty())
    fail("needs at least one value");
  Type sum{dtype, axesOf(terms.front()), Storage::RowSparse};
  for (Value &term : terms) {
    term = cast(w, denseOrRowSparse(w, term, "each value"), dtype);
    sum.shape = requireShape(term, "each value", sum.shape);
    if (!isSparse(term))
      sum.storage = Storage::Dense;
  }
  require(dtype, "the values", numbers);
  return sum;
}

Value sparseBinary(Graph &graph, Writer &w, Binary op, const Value &x, const Value &y) {
  if (rankOf(y) == 0 && (op == Binary::Multiply || op == Binary::Divide)) {
    Writer::Node node = Writer::nodeOf(
        mapStored(graph, x, [&](const Value &stored) { return graph.binary(op, stored, y); }));
    if (op == Binary::Multiply && node.type == x.type()) {
      node.unscaled = Writer::withoutOrigins(x);
      node.scale = y;
    }
    return Writer::wrap(node);
  }
  if (rankOf(x) == 0 && op == Binary::Multiply)
    return sparseBinary(graph, w, op, y, x);
  bool areBothSparse = isSparse(x) && isSparse(y);
  if (op > (areBothSparse ? Binary::Multiply : Binary::Subtract) || rankOf(x) != rankOf(y) ||
      x.type().storage == Storage::Csr || y.type().storage == Storage::Csr)
    fail("is not supported between {} and {}; make the sparse operand dense", x, y);
  DType dtype = resultType({x, y});
  if (!areBothSparse)
    return graph.addN({x, op == Binary::Add ? y : graph.unary(Unary::Negative, cast(w, y, dtype))});
  Values terms{x, y};
  Type type = prepareSum(w, terms, dtype);
  require(dtype, "the operands", realNumbers);
  const char *name = op == Binary::Add ? "add" : op == Binary::Subtract ? "sub" : "mul";
  return Op(w, text("graph.rsp_{}", name)).arrays(terms).result(type);
}

Value sparseProduct(Writer &w, const Value &a, const Value &b, bool isTransposed) {
  storedAs(Storage::Csr, w, a, "the first operand");
  Value right = denseOrRowSparse(w, b, "the second operand", anyDType, {1, 2});
  DType dtype = resultType({a, b});
  require(dtype, "the operands of a sparse product", floats);
  Shape matrix = isTransposed ? Shape{axesOf(a)[1], axesOf(a)[0]} : axesOf(a);
  if (!mayEqual(matrix[1], axesOf(b)[0]))
    fail("the inner sizes of shapes {} and {} differ", matrix, axesOf(b));
  return Op(w, "graph.dot")
      .arrays(Values{cast(w, a, dtype), cast(w, right, dtype)})
      .flag("transposed", isTransposed)
      .result({dtype, spliced(axesOf(b), 0, 1, {matrix[0]}),
               isTransposed ? Storage::RowSparse : Storage::Dense});
}

Value Graph::transposedMatmul(const Value &a, const Value &b, const Location &at) {
  return writer->op("matmul", at, [&] { return sparseProduct(*writer, a, b, true); });
}

Value Graph::castStorage(const Value &x, Storage storage, const Location &at) {
  Writer &w = *writer;
  return w.op("cast_storage", at, [&] {
    Value input = contents(w, x);
    if (storage == Storage::State)
      fail("cannot make a state");
    if (input.type().storage == storage)
      return input;
    require(input, "x", reals, storage == Storage::Csr ? Ranks{2, 2} : Ranks{1});
    if (isSparse(input) && storage != Storage::Dense)
      fail("cannot go between row-sparse and CSR; make it dense first");
    return Op(w, "graph.cast_storage").arrays(input).result({dtypeOf(x), axesOf(x), storage});
  });
}

Value Graph::pack(const Value &ids, const Value &values, const Value &rows, const Location &at) {
  Writer &w = *writer;
  return w.op("pack", at, [&] {
    Values parts{indexArrayOf(w, ids, "ids"), dense(w, values, "the values", anyDType, {1})};
    Value count = sizeOf(w, rows, "the number of rows");
    requireShape(ids, "ids", {axesOf(values)[0]});
    return Op(w, "graph.pack")
        .arrays(parts)
        .values(ifDynamic(count))
        .result({dtypeOf(values), spliced(axesOf(values), 0, 1, {staticSize(count)}),
                 Storage::RowSparse});
  });
}

Value Graph::packCsr(const Value &offsets, const Value &columnIds, const Value &values,
                     const Value &columns, const Location &at) {
  Writer &w = *writer;
  return w.op("pack_csr", at, [&] {
    Values parts{offsetsOf(w, offsets), indexArrayOf(w, columnIds, "the column ids"),
                 dense(w, values, "the values", anyDType, {1, 1})};
    Value width = sizeOf(w, columns, "the number of columns");
    requireShape(columnIds, "the column ids", axesOf(values));
    return Op(w, "graph.pack_csr")
        .arrays(parts)
        .values(ifDynamic(width))
        .result({dtypeOf(values), {segmentCount(offsets), staticSize(width)}, Storage::Csr});
  });
}

Value Graph::cooToCsr(const Value &rowIds, const Value &columnIds, const Value &values,
                      const Value &rows, const Value &columns, const Location &at) {
  Writer &w = *writer;
  return w.op("coo_to_csr", at, [&] {
    Values parts{indexArrayOf(w, rowIds, "the row ids"),
                 indexArrayOf(w, columnIds, "the column ids"),
                 dense(w, values, "the values", reals, {1, 1})};
    requireShape(columnIds, "the column ids", requireShape(rowIds, "the row ids", axesOf(values)));
    Values sizes = sizesOf(w, {rows, columns});
    return Op(w, "graph.coo_to_csr")
        .arrays(parts[0])
        .arrays(parts[1])
        .arrays(parts[2])
        .values(ifDynamic(sizes[0]))
        .values(ifDynamic(sizes[1]))
        .segmented()
        .result({dtypeOf(values), staticShape(sizes), Storage::Csr});
  });
}

Values Graph::unpack(const Value &x, const Location &at) {
  Writer &w = *writer;
  Values parts = w.op("unpack", at, [&] {
    w.admit(x);
    if (!isSparse(x))
      fail("x must be sparse, got {}", x);
    Type indices{DType::Int64, {dynamic}};
    if (x.type().storage == Storage::Csr)
      return Op(w, "graph.unpack_csr")
          .arrays(x)
          .results({indices, indices, {dtypeOf(x), {dynamic}}});
    return Op(w, "graph.unpack")
        .arrays(x)
        .results({indices, {dtypeOf(x), spliced(axesOf(x), 0, 1, {dynamic})}});
  });
  parts.resize(x.type().storage == Storage::RowSparse ? 2 : 3);
  return parts;
}

Value Graph::addN(const Values &terms, const Location &at) {
  Writer &w = *writer;
  return w.op("add_n", at, [&] {
    Values operands = terms;
    Type sum = prepareSum(w, operands, resultType(terms));
    return Op(w, "graph.add_n").arrays(operands).result(sum);
  });
}

Value Graph::sparseRetain(const Value &x, const Value &ids, const Location &at) {
  Writer &w = *writer;
  return w.op("sparse_retain", at, [&] {
    Values operands{storedAs(Storage::RowSparse, w, x, "x"), indexArrayOf(w, ids, "ids", {1, 1})};
    return Op(w, "graph.sparse_retain").arrays(operands).result(x.type());
  });
}

Value Graph::squareSum(const Value &x, int64_t axis, bool keepDims, const Location &at) {
  Writer &w = *writer;
  return w.op("square_sum", at, [&] {
    return Op(w, "graph.square_sum")
        .arrays(storedAs(Storage::RowSparse, w, x, "x", realNumbers, {2, 2}))
        .integer("axis", axis)
        .flag("keepdims", keepDims)
        .result(squareSumType(x, axisOf(axis, 2), keepDims));
  });
}

Value Graph::squareSumGrad(const Value &gradient, const Value &x, int64_t axis, bool keepDims,
                           const Location &at) {
  Writer &w = *writer;
  return w.op("square_sum_grad", at, [&] {
    storedAs(Storage::RowSparse, w, x, "x", realNumbers, {2, 2});
    int64_t summed = axisOf(axis, 2);
    Value given = summed == 0 ? dense(w, gradient, "the gradient")
                              : denseOrRowSparse(w, gradient, "the gradient");
    requireShape(given, "the gradient", squareSumType(x, summed, keepDims).shape);
    return Op(w, "graph.square_sum_grad")
        .arrays(Values{cast(given, dtypeOf(x)), x})
        .integer("axis", summed)
        .flag("keepdims", keepDims)
        .result(x.type());
  });
}

} // namespace sluice::builder
