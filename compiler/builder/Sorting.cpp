#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"

#include <algorithm>

namespace sluice::builder {
namespace {

std::pair<Value, Value> valuesAndOrder(Op &op, DType dtype, const Shape &shape) {
  Values results = op.results({{dtype, shape}, {DType::Int64, shape}});
  return {results[0], results[1]};
}

Op sortOp(Writer &w, std::string_view name, const Value &x, const SortOptions &options) {
  Value input = dense(w, x, "x", reals, {1});
  return Op(w, name)
      .arrays(input)
      .integer("axis", axisOf(options.axis, rankOf(x)))
      .flag("descending", options.descending);
}

} // namespace

std::pair<Value, Value> Graph::sort(const Value &x, const SortOptions &options,
                                    const Location &at) {
  return writer->op("sort", at, [&] {
    Op op = sortOp(*writer, "graph.sort", x, options);
    return valuesAndOrder(op, dtypeOf(x), axesOf(x));
  });
}

Value Graph::argsort(const Value &x, const SortOptions &options, const Location &at) {
  return writer->op("argsort", at, [&] {
    return sortOp(*writer, "graph.argsort", x, options).result({DType::Int64, axesOf(x)});
  });
}

std::pair<Value, Value> Graph::topK(const Value &x, const Value &k, const TopKOptions &options,
                                    const Location &at) {
  Writer &w = *writer;
  return w.op("topk", at, [&] {
    Value input = dense(w, x, "x", reals, {1}), count = sizeOf(w, k, "k");
    int64_t axis = axisOf(options.axis, rankOf(x));
    Shape shape = axesOf(x);
    if (shape[axis] != dynamic && staticSize(count) > shape[axis])
      fail("k is {}, but the axis has size {}", staticSize(count), shape[axis]);
    shape[axis] = staticSize(count);
    return valuesAndOrder(Op(w, "graph.topk")
                              .arrays(input)
                              .values(count)
                              .integer("axis", axis)
                              .flag("smallest", options.smallest),
                          dtypeOf(x), shape);
  });
}

Value Graph::cumsum(const Value &x, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("cumsum", at, [&] {
    Value input = dense(w, x, "x", anyDType, {1});
    int64_t along = axisOf(axis, rankOf(x));
    if (categoryOf(x) == Category::Complex)
      return viewAsComplex(cumsum(viewAsReal(input), along));
    return Op(w, "graph.cumsum")
        .arrays(input)
        .integer("axis", along)
        .result({floats.has(dtypeOf(x)) ? dtypeOf(x) : DType::Int64, axesOf(x)});
  });
}

Value Graph::searchSorted(const Value &sequence, const Value &values, bool right,
                          const Location &at) {
  Writer &w = *writer;
  return w.op("searchsorted", at, [&] {
    Value sorted = dense(w, sequence, "the sequence", reals, {1});
    Value sought = dense(w, values, "the values", reals);
    if (int64_t rank = rankOf(sorted); rank > 1)
      requireShape(sought, "the values", spliced(axesOf(sorted), rank - 1, rank, {dynamic}));
    DType dtype = resultType({sorted, sought});
    dtype = fits(integerOf(sought).value_or(0), dtype) ? dtype : DType::Int64;
    return Op(w, "graph.searchsorted")
        .arrays(Values{cast(sorted, dtype), cast(sought, dtype)})
        .flag("right", right)
        .result({DType::Int64, axesOf(values)});
  });
}

Value Graph::repeatInterleave(const Value &x, const Value &counts, int64_t axis,
                              const std::optional<Value> &total, const Location &at) {
  Writer &w = *writer;
  return w.op("repeat", at, [&] {
    Value input = dense(w, x, "x", anyDType, {1});
    Value given = indexArrayOf(w, counts, "the counts", {0, 1});
    int64_t along = axisOf(axis, rankOf(x));
    Shape shape = axesOf(x);
    if (rankOf(given) == 0) {
      given = sizeOf(w, given, "the count");
      shape[along] = staticSize(Sizes(w).multiply(dim(x, along), given));
    } else {
      requireBroadcast(given, {shape[along]});
      shape[along] = dynamic;
    }
    std::optional<Value> size;
    if (total)
      shape[along] = staticSize(*(size = sizeOf(w, *total, "the total")));
    return Op(w, "graph.repeat_interleave")
        .arrays(input)
        .values(given)
        .values(size)
        .integer("axis", along)
        .result({dtypeOf(x), shape});
  });
}

Values Graph::unique(const Value &x, const UniqueOptions &options, const Location &at) {
  Writer &w = *writer;
  std::vector<int64_t> segments{1, options.index, options.inverse, options.counts};
  Values results = w.op("unique", at, [&] {
    Value input = dense(w, x, "x", reals);
    Shape distinct{dynamic};
    Values items = shape(x);
    if (options.axis) {
      int64_t axis = axisOf(*options.axis, rankOf(x));
      distinct = spliced(axesOf(x), axis, axis + 1, {dynamic});
      items = {items[axis]};
    }
    std::vector<Type> types{{dtypeOf(x), distinct}};
    for (auto [isWanted, length] : {std::pair(options.index, dynamic),
                                    {options.inverse, staticSize(Sizes(w).product(items))},
                                    {options.counts, dynamic}})
      if (isWanted)
        types.push_back({DType::Int64, {length}});
    return Op(w, "graph.unique")
        .arrays(input)
        .integer("axis", options.axis)
        .attribute("resultSegmentSizes", text("array<i32: {}>", listed(segments)))
        .results(types);
  });
  results.resize(std::ranges::count(segments, 1));
  return results;
}

} // namespace sluice::builder
