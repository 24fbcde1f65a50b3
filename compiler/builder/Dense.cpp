#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Term.h"

#include <array>

namespace sluice::builder {

Value Graph::where(const Value &condition, const Value &x, const Value &y, const Location &at) {
  Writer &w = *writer;
  return w.op("where", at, [&] {
    Values operands{dense(w, condition, "the condition"), dense(w, x, "x"), dense(w, y, "y")};
    Type type = commonType({x, y});
    type.isWeak &= condition.type().isWeak;
    requireFits(x, type.dtype);
    requireFits(y, type.dtype);
    return map(w, operands, [&](const Values &elements) {
      Term truth(w, elements[0], {DType::Bool}), first(w, elements[1], type);
      return truth.select(first, Term(w, elements[2], type)).value();
    });
  });
}

Value Graph::clip(const Value &x, const std::optional<Value> &low, const std::optional<Value> &high,
                  const Location &at) {
  Writer &w = *writer;
  return w.op("clip", at, [&] {
    Value clipped = dense(w, x, "x", reals);
    // As in NumPy, a bound that an integer type cannot pass is left out.
    auto isBeyond = [&](const Value &bound, bool isLow) {
      int64_t number = integerOf(bound).value_or(0);
      return !fits(number, dtypeOf(x)) && (number < 0) == isLow;
    };
    if (low && !isBeyond(*low, true))
      clipped = binary(Binary::Maximum, clipped, *low);
    return high && !isBeyond(*high, false) ? binary(Binary::Minimum, clipped, *high) : clipped;
  });
}

Value Graph::cast(const Value &x, DType dtype, const Location &at) {
  Writer &w = *writer;
  return w.op("astype", at, [&] { return builder::cast(w, contents(w, x), dtype); });
}

Value Graph::transfer(const Value &x, Place place, const Location &at) {
  Writer &w = *writer;
  std::optional<Place> before = setPlace(place);
  Value moved = w.op("transfer", at, [&] {
    return map(w, {dense(w, x, "x")}, [](const Values &elements) { return elements.front(); });
  });
  setPlace(before);
  return moved;
}

Value Graph::viewAsReal(const Value &x, const Location &at) {
  Writer &w = *writer;
  return w.op("view_as_real", at, [&] {
    Value input = dense(w, x, "x", complexes);
    Shape shape = axesOf(x);
    shape.push_back(2);
    return Op(w, "graph.view_as_real").arrays(input).result({partOf(dtypeOf(x)), shape});
  });
}

Value Graph::viewAsComplex(const Value &x, const Location &at) {
  Writer &w = *writer;
  return w.op("view_as_complex", at, [&] {
    Value input = dense(w, x, "x", wideFloats, {1});
    if (!mayEqual(axesOf(x).back(), 2))
      fail("the last axis must have size 2, got shape {}", axesOf(x));
    return Op(w, "graph.view_as_complex")
        .arrays(input)
        .result({promote(dtypeOf(x), DType::Complex64), between(axesOf(x), 0, rankOf(x) - 1)});
  });
}

Value Graph::softmax(const Value &x, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("softmax", at, [&] {
    Value input = cast(dense(w, x, "x", reals, {1}), inexact(dtypeOf(x)));
    return Op(w, "linalg.softmax")
        .arrays(Values{input, input})
        .integer("dimension", axisOf(axis, rankOf(x)))
        .result(input.type());
  });
}

Value Graph::layerNorm(const Value &x, const LayerNormOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("layer_norm", at, [&] {
    Value input = dense(w, x, "x", floats, {1});
    int64_t axis = axisOf(options.axis, rankOf(x));
    if (!(options.epsilon >= 0))
      fail("epsilon must be at least 0");
    Op op(w, "graph.layer_norm");
    op.arrays(input);
    for (auto [role, given] : {std::pair("weight", options.weight), {"bias", options.bias}}) {
      if (given) {
        given = dense(w, *given, role, floats);
        requireShape(*given, role, between(axesOf(x), axis, rankOf(x)));
      }
      op.arrays(given);
    }
    return op.segmented()
        .integer("axis", axis)
        .attribute("epsilon", floatAttribute(options.epsilon))
        .result(input.type());
  });
}

Value Graph::fft(FftKind op, const Value &x, const FftOptions &options, const Location &at) {
  Writer &w = *writer;
  constexpr std::array names{"fft", "ifft", "rfft", "irfft"};
  std::string_view name = names[static_cast<size_t>(op)];
  return w.op(name, at, [&] {
    Value input = dense(w, x, "x", op == FftKind::Rfft ? reals : anyDType, {1});
    DType complex =
        categoryOf(x) < Category::Float ? DType::Complex128 : promote(dtypeOf(x), DType::Complex64);
    Axes axes = distinctAxes(options.axes, rankOf(x));
    if (axes.empty() || axes.size() > 3)
      fail("transforms 1 to 3 axes, got {}", axes.size());
    if (options.n && op != FftKind::Irfft)
      fail("takes no n; slice or pad the input");

    Shape shape = axesOf(x);
    int64_t &last = shape[axes.back()];
    std::optional<Value> n;
    if (options.n) {
      n = sizeOf(w, *options.n, "n");
      last = staticSize(*n);
    } else if (op == FftKind::Irfft && last > 0) {
      last = staticSize(Sizes(w).multiply(last - 1, 2));
    }
    for (int64_t axis : axes)
      if (shape[axis] == 0)
        fail("invalid number of data points (0) on axis {}", axis);
    if (op == FftKind::Rfft && last != dynamic)
      last = last / 2 + 1;
    return Op(w, text("graph.{}", name))
        .arrays(cast(input, op == FftKind::Rfft ? partOf(complex) : complex))
        .values(n)
        .integers("axes", axes)
        .choice("norm", options.norm)
        .result({op == FftKind::Irfft ? partOf(complex) : complex, shape});
  });
}

} // namespace sluice::builder
