#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Term.h"

#include <algorithm>
#include <numeric>

namespace sluice::builder {
namespace {

/// The quotient of two products of sizes, less the factors that they share.
struct Ratio {
  Ratio(const Values &above, const Values &below, Sizes &sizes) : open(dynamicSizes(above)) {
    for (const Value &size : above)
      if (size.literal())
        dividend = sizes.multiply(dividend, size);
    for (const Value &size : below)
      divisor = sizes.multiply(divisor, cancel(size));
    int64_t common = std::gcd(integerOf(dividend).value_or(1), integerOf(divisor).value_or(1));
    if (common > 1) {
      dividend = *integerOf(dividend) / common;
      divisor = *integerOf(divisor) / common;
    }
    dividend = sizes.multiply(sizes.product(open), dividend);
  }

  /// What is left of the size after taking its symbols out of `open`, if all are there.
  Value cancel(const Value &size) {
    Product product = productOf(size);
    Values rest = open;
    for (const std::string &symbol : product.symbols) {
      auto found = std::ranges::find(rest, Product{1, {symbol}}, productOf);
      if (found == rest.end())
        return size;
      rest.erase(found);
    }
    open = rest;
    return product.coefficient;
  }

  Values open;
  Value dividend = 1, divisor = 1;
};

/// Fills in a size of -1, and fails if the numbers of elements cannot be equal.
Values resolveShape(Writer &w, const Values &from, const Values &given) {
  auto isUnknown = [](const Value &size) { return integerOf(size) == -1; };
  Values known = given;
  size_t unknowns = std::erase_if(known, isUnknown);
  if (unknowns > 1)
    fail("can only have one unknown size");
  known = sizesOf(w, known);
  Sizes sizes(w);
  Ratio ratio(from, known, sizes);
  std::optional<int64_t> have = integerOf(ratio.dividend), want = integerOf(ratio.divisor);
  bool isWrong = unknowns > 0 ? want == 0 || (have && want && *have % *want != 0)
                              : have && want && have != want && dynamicSizes(from).empty();
  if (isWrong)
    fail("cannot reshape an array of shape {} into shape ({})", staticShape(from),
         listed(given, [](const Value &size) {
           return integerOf(size) ? std::to_string(*integerOf(size)) : "?";
         }));
  if (unknowns > 0)
    known.insert(known.begin() + (std::ranges::find_if(given, isUnknown) - given.begin()),
                 sizes.floorDivide(ratio.dividend, ratio.divisor));
  return known;
}

/// The axes of `from` that each size of `to` stands for, if the reshape does nothing but merge.
std::optional<std::vector<Axes>> findMerges(const Values &from, const Values &to) {
  std::vector<Axes> groups;
  int64_t axis = 0;
  for (const Value &size : to) {
    Axes &group = groups.emplace_back();
    std::optional<Product> merged = Product();
    while (group.empty() || merged != productOf(size)) {
      if (!merged || axis == std::ssize(from))
        return std::nullopt;
      merged = multiply(*merged, productOf(from[axis]));
      group.push_back(axis++);
    }
  }
  for (; axis < std::ssize(from); ++axis) {
    if (integerOf(from[axis]) != 1)
      return std::nullopt;
    if (!groups.empty())
      groups.back().push_back(axis);
  }
  return groups;
}

} // namespace

Value Graph::reshape(const Value &x, const Values &shape, const Location &at) {
  Writer &w = *writer;
  return w.op("reshape", at, [&] {
    Value input = cast(dense(w, x, "x"), dtypeOf(x));
    Values from = Sizes(w).shape(x), to = resolveShape(w, from, shape);
    Type type{dtypeOf(x), staticShape(to)};
    // The compiler never copies for a collapse.
    if (std::optional<std::vector<Axes>> groups = findMerges(from, to)) {
      if (from.size() == to.size())
        return input;
      auto spell = [](const Axes &group) { return text("[{}]", listed(group)); };
      Op collapse(w, "tensor.collapse_shape");
      collapse.arrays(input).attribute("reassociation", text("[{}]", listed(*groups, spell)));
      return withShortAxes(collapse.result(type), to);
    }
    if (to.empty())
      return reshape(reshape(input, {1}), {});
    Value source = rankOf(x) > 0 ? input : splat(w, input, dtypeOf(x), {1});
    std::string names =
        listed(to, [&](const Value &size) { return w.nameOf(Term(w, size).value()); });
    Value sizes = w.emit({DType::Int64, {std::ssize(to)}, Storage::Dense, /*isWeak=*/true},
                         text("tensor.from_elements {} : tensor<{}xindex>", names, to.size()));
    return withShortAxes(Op(w, "tensor.reshape").arrays(source).arrays(sizes).result(type), to);
  });
}

Value Graph::transpose(const Value &x, const std::optional<Axes> &order, const Location &at) {
  Writer &w = *writer;
  return w.op("transpose", at, [&] {
    Value input = dense(w, x, "x");
    int64_t rank = rankOf(x);
    Axes sources = distinctAxes(order, rank);
    if (!order)
      std::ranges::reverse(sources);
    if (std::ssize(sources) != rank)
      fail("needs {} axes, got {}", rank, sources.size());
    if (sources == firstAxes(rank))
      return input;
    Access access{input, Axes(rank)};
    Values sizes;
    for (int64_t source : sources) {
      access.loops[source] = std::ssize(sizes);
      sizes.push_back(dim(x, source));
    }
    Writer::Node node = Writer::nodeOf(rearrange(w, access, sizes));
    if (between(sources, 0, rank - 2) == firstAxes(rank - 2))
      node.untransposed = Writer::withoutOrigins(input);
    return Writer::wrap(node);
  });
}

Value Graph::broadcastTo(const Value &x, const Values &shape, const Location &at) {
  Writer &w = *writer;
  return w.op("broadcast_to", at, [&] {
    Value input = dense(w, x, "x");
    return builder::broadcastTo(w, input, sizesOf(w, shape));
  });
}

Value Graph::expandDims(const Value &x, const Axes &axes, const Location &at) {
  return writer->op("expand_dims", at, [&] {
    Values sizes = shape(x);
    Axes added = distinctAxes(axes, rankOf(x) + std::ssize(axes));
    std::ranges::sort(added);
    for (int64_t axis : added)
      sizes.insert(sizes.begin() + axis, 1);
    return reshape(x, sizes);
  });
}

Value Graph::squeeze(const Value &x, const std::optional<Axes> &axes, const Location &at) {
  return writer->op("squeeze", at, [&] {
    Values sizes = shape(x);
    Axes dropped = distinctAxes(axes, rankOf(x));
    std::ranges::sort(dropped, std::greater());
    for (int64_t axis : dropped) {
      if (axes && !mayEqual(axesOf(x)[axis], 1))
        fail("axis {} of shape {} does not have size 1", axis, axesOf(x));
      if (axes || axesOf(x)[axis] == 1)
        sizes.erase(sizes.begin() + axis);
    }
    return reshape(x, sizes);
  });
}

Value Graph::concat(const Values &parts, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("concatenate", at, [&] {
    if (parts.empty())
      fail("needs at least one array");
    DType dtype = resultType(parts);
    Values inputs;
    for (const Value &part : parts)
      inputs.push_back(cast(dense(w, part, "each array", anyDType, {1}), dtype));
    Shape shape = axesOf(inputs.front());
    int64_t joined = axisOf(axis, std::ssize(shape));
    Value length = 0;
    for (const Value &input : inputs) {
      shape[joined] = dynamic;
      shape = requireShape(input, "each array", shape);
      length = Sizes(w).add(length, dim(input, joined));
    }
    shape[joined] = staticSize(length);
    return Op(w, "tensor.concat").arrays(inputs).integer("dim", joined).result({dtype, shape});
  });
}

} // namespace sluice::builder
