#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Slices.h"
#include "compiler/builder/Term.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sluice::builder {
namespace {

/// In the order of `Reduction`.
constexpr std::array names{"sum", "prod", "min", "max", "mean", "any", "all", "argmin", "argmax"};

bool isExtreme(Reduction op) { return op == Reduction::Min || op == Reduction::Max; }

DType totalType(Reduction op, DType dtype) {
  bool isExact = categoryOf(dtype) < Category::Float;
  if (op == Reduction::Any || op == Reduction::All)
    return DType::Bool;
  if (isExtreme(op) || !isExact)
    return dtype;
  return op == Reduction::Mean ? DType::Float64 : DType::Int64;
}

Value identityOf(Reduction op, DType dtype) {
  if (!isExtreme(op))
    return op == Reduction::Prod || op == Reduction::All;
  if (categoryOf(dtype) == Category::Float)
    return op == Reduction::Min ? HUGE_VAL : -HUGE_VAL;
  int64_t largest = INT64_MAX >> (64 - 8 * bytesOf(dtype));
  return op == Reduction::Min ? largest : -largest - 1;
}

Term combine(Reduction op, const Term &total, const Term &term) {
  switch (op) {
  case Reduction::Prod:
    return total * term;
  case Reduction::Min:
    return total.min(term);
  case Reduction::Max:
    return total.max(term);
  case Reduction::Any:
    return total | term;
  case Reduction::All:
    return total & term;
  default:
    return total + term;
  }
}

/// Totals of `dtype` along the axes, which the result lacks.
Value fold(Writer &w, Reduction op, const Value &x, const Axes &axes, DType dtype) {
  if (axes.empty())
    return cast(w, x, dtype);
  Access start;
  Values sizes;
  for (int64_t axis = 0; axis < rankOf(x); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      start.loops.push_back(axis);
      sizes.push_back(Sizes(w).dim(x, axis));
    }
  }
  Value identity = identityOf(op, dtype);
  auto isOpen = [&](int64_t axis) { return axesOf(x)[axis] == dynamic; };
  if (isExtreme(op) && std::ranges::any_of(axes, isOpen)) {
    // The first slice is never read. Taking it fails the step if there is none, as NumPy would.
    Value first = sliceAt(w, cast(w, x, dtype), axes, 0);
    start.array = accumulate(w, {}, {first, firstAxes(rankOf(first))}, rankOf(first),
                             [&](const Values &) { return convert(w, identity, {dtype}); });
  } else {
    start.array = splat(w, identity, dtype, sizes);
  }
  auto step = [&](const Values &elements) {
    Term term(w, elements[0], {dtype});
    return combine(op, {w, elements[1]}, term).value();
  };
  return withShortAxes(accumulate(w, {{x, firstAxes(rankOf(x))}}, start, rankOf(x), step), sizes);
}

Value findExtreme(Writer &w, Reduction op, const Value &x, const Axes &axes) {
  bool takesAll = std::ssize(axes) == rankOf(x);
  if (!takesAll && axes.size() != 1)
    fail("takes one axis or all, got {}", axes.size());
  return Op(w, op == Reduction::ArgMin ? "graph.argmin" : "graph.argmax")
      .arrays(x)
      .integer("axis", takesAll ? std::nullopt : std::optional(axes[0]))
      .result({DType::Int64, takesAll ? Shape() : spliced(axesOf(x), axes[0], axes[0] + 1)});
}

} // namespace

Value Graph::reduce(Reduction op, const Value &x, const ReduceOptions &options,
                    const Location &at) {
  Writer &w = *writer;
  return w.op(names[static_cast<size_t>(op)], at, [&] {
    bool findsPosition = op == Reduction::ArgMin || op == Reduction::ArgMax;
    bool orders = findsPosition || isExtreme(op);
    Value input = dense(w, x, "x", orders ? reals : anyDType), reduced;
    Axes axes = distinctAxes(options.axes, rankOf(x));
    for (int64_t axis : axes)
      if (orders && axesOf(x)[axis] == 0)
        fail("has no result for axis {} of shape {}, which is empty", axis, axesOf(x));

    DType dtype = totalType(op, dtypeOf(x));
    if (findsPosition) {
      reduced = findExtreme(w, op, input, axes);
    } else if (op == Reduction::Mean) {
      Value count = 1;
      for (int64_t axis : axes)
        count = Sizes(w).multiply(count, dim(x, axis));
      reduced =
          cast(binary(Binary::Divide, fold(w, op, input, axes, workingType(dtype)), count), dtype);
    } else {
      // The compiler itself sums 16-bit floats in f32.
      bool isWidened = op != Reduction::Sum && op != Reduction::Any && op != Reduction::All;
      reduced = cast(fold(w, op, input, axes, isWidened ? workingType(dtype) : dtype), dtype);
    }
    return options.keepDims ? expandDims(reduced, axes) : reduced;
  });
}

} // namespace sluice::builder
