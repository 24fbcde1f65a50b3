#include "compiler/builder/Loops.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Sparse.h"
#include "compiler/builder/Term.h"

#include <algorithm>

namespace sluice::builder {
namespace {

int64_t batchRankOf(const Value &factor) { return std::max<int64_t>(rankOf(factor) - 2, 0); }

class DenseProduct {
public:
  DenseProduct(Graph &graph, Writer &w, const Value &x, const Value &y)
      : graph(graph), w(w), x(x), y(y), dtype(resultType({x, y})) {
    if (!mayEqual(axesOf(x).back(), axesOf(y)[batchRankOf(y)]))
      fail("the inner sizes of shapes {} and {} differ", axesOf(x), axesOf(y));
    measureBatch();
    sizes = batch;
    if (rankOf(x) > 1)
      sizes.push_back(graph.dim(x, -2));
    if (rankOf(y) > 1)
      sizes.push_back(graph.dim(y, -1));
  }

  Value write() {
    if (categoryOf(dtype) != Category::Float || rankOf(x) == 1 || rankOf(y) == 1)
      return writeLoops();
    if (batch.empty())
      return writeGemm(factorOf(x), factorOf(y), sizes);
    // One tall product is faster than a batch of short ones.
    if (rankOf(y) == 2) {
      Values tall{Sizes(w).product(between(graph.shape(x), 0, rankOf(x) - 1)), graph.dim(x, -1)};
      Value product = writeGemm({graph.reshape(x, tall)}, factorOf(y), {tall[0], sizes.back()});
      return graph.reshape(product, sizes);
    }
    Values flat = spliced(sizes, 0, std::ssize(batch), {Sizes(w).product(batch)});
    // `linalg` lets a batch share a matrix only if it is not transposed.
    Factor left = rankOf(x) == 2 ? Factor{x} : flatten(factorOf(x));
    Value product = writeGemm(left, flatten(factorOf(y)), flat);
    return batch.size() == 1 ? product : graph.reshape(product, sizes);
  }

private:
  struct Factor {
    Value array;
    bool isTransposed = false;
  };

  void measureBatch() {
    batch.assign(std::max(batchRankOf(x), batchRankOf(y)), 1);
    for (const Value &factor : {x, y}) {
      auto size = batch.end() - batchRankOf(factor);
      for (int64_t axis = 0; axis < batchRankOf(factor); ++axis, ++size) {
        int64_t own = axesOf(factor)[axis], known = staticSize(*size);
        if (own != 1 && known != 1 && !mayEqual(own, known))
          fail("the batches of shapes {} and {} could not be broadcast together", axesOf(x),
               axesOf(y));
        if (known == 1 || (own != 1 && own != dynamic))
          *size = graph.dim(factor, axis);
      }
    }
  }

  /// A generated reduction, which fuses with its neighbours.
  Value writeLoops() {
    int64_t depth = std::ssize(sizes);
    auto accessOf = [&](const Value &factor, const Axes &matrix) {
      Shape shape = staticShape(batch);
      shape.resize(shape.size() + matrix.size(), 1);
      Access access = broadcastAccess(factor, shape);
      std::ranges::copy(matrix, access.loops.end() - std::ssize(matrix));
      return access;
    };
    Access left = accessOf(x, rankOf(x) > 1 ? Axes{std::ssize(batch), depth} : Axes{depth});
    Access right = accessOf(y, rankOf(y) > 1 ? Axes{depth, depth - 1} : Axes{depth});
    Type working{workingType(dtype)};
    Access start{splat(w, false, working.dtype, sizes), firstAxes(depth)};
    Value sums = accumulate(w, {left, right}, start, depth + 1, [&](const Values &elements) {
      Term first(w, elements[0], working), second(w, elements[1], working), total(w, elements[2]);
      return (total + first * second).value();
    });
    return cast(w, sums, dtype);
  }

  static Factor factorOf(const Value &array) {
    const Value &source = Writer::nodeOf(array).untransposed;
    return source.isValid() ? Factor{source, true} : Factor{array};
  }

  /// With one axis for the batch.
  Factor flatten(Factor factor) {
    int64_t rank = rankOf(factor.array);
    Shape own = between(axesOf(factor.array), 0, rank - 2);
    // The product itself checks the length of a single axis.
    if (batch.size() == 1 && own[0] != 1)
      return factor;
    Values matrix = between(graph.shape(factor.array), rank - 2, rank);
    Value whole = broadcastTo(w, factor.array, spliced(matrix, 0, 0, batch));
    Values sizes = graph.shape(whole);
    Value count = Sizes(w).product(between(sizes, 0, std::ssize(batch)));
    return {graph.reshape(whole, spliced(sizes, 0, std::ssize(batch), {count})),
            factor.isTransposed};
  }

  Value writeGemm(const Factor &left, const Factor &right, const Values &shape) {
    int64_t depth = std::ssize(shape);
    auto mapOf = [&](const Factor &factor, Axes loops) {
      if (factor.isTransposed)
        std::ranges::reverse(loops);
      return affineMap(depth + 1, rankOf(factor.array) == 3 ? spliced(loops, 0, 0, {0}) : loops);
    };
    Values inputs{cast(w, left.array, dtype), cast(w, right.array, dtype)};
    Value zeros = splat(w, false, dtype, shape);
    return w.emit(
        zeros.type(),
        text("linalg.{} indexing_maps = [{}, {}, {}] {{}} ins({} : {}) outs({} : {}) -> {}",
             depth == 3 ? "batch_matmul" : "matmul", mapOf(left, {depth - 2, depth}),
             mapOf(right, {depth, depth - 1}), affineMap(depth + 1, firstAxes(depth)),
             w.placeAttribute(),
             listed(inputs, [&](const Value &input) { return w.nameOf(input); }),
             listed(inputs, Writer::typeOf), w.nameOf(zeros), Writer::typeOf(zeros),
             Writer::typeOf(zeros)));
  }

  Graph &graph;
  Writer &w;
  const Value &x, &y;
  DType dtype;
  Values batch;
  /// Of the result.
  Values sizes;
};

} // namespace

Value Graph::matmul(const Value &x, const Value &y, const Location &at) {
  Writer &w = *writer;
  return w.op("matmul", at, [&] {
    if (x.type().storage == Storage::Csr)
      return sparseProduct(w, x, y, /*isTransposed=*/false);
    Value left = dense(w, x, "the first operand", anyDType, {1});
    Value right = dense(w, y, "the second operand", anyDType, {1});
    return DenseProduct(*this, w, left, right).write();
  });
}

} // namespace sluice::builder
