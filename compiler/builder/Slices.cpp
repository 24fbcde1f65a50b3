#include "compiler/builder/Slices.h"

#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"

#include <algorithm>

namespace sluice::builder {
namespace {

/// How MLIR's lists of numbers mark one that an operand gives.
constexpr int64_t givenByOperand = INT64_MIN;
/// No axis is this long, and sums with such a step do not overflow.
constexpr int64_t longestStep = int64_t{1} << 60;

bool isWhole(const Slice &slice) { return !slice.start && !slice.stop && slice.step == 1; }

/// On each axis, `sizes` positions from `offsets` on.
struct Window {
  Values offsets, sizes;
  std::vector<int64_t> steps;

  /// Offsets are always operands, since MLIR refuses a fixed one in an empty axis.
  Op &describe(Op &op) const {
    std::vector<int64_t> fixed = staticShape(sizes);
    std::ranges::replace(fixed, dynamic, givenByOperand);
    return op.values(offsets)
        .values(dynamicSizes(sizes))
        .values(Values())
        .segmented()
        .integers("static_offsets", std::vector(offsets.size(), givenByOperand))
        .integers("static_sizes", fixed)
        .integers("static_strides", steps);
  }

  /// `kept` are the sizes, less any of 1 that the result drops.
  Value extract(Writer &w, const Value &x, const Values &kept) const {
    Op op(w, "tensor.extract_slice");
    return withShortAxes(describe(op.arrays(x)).result({dtypeOf(x), staticShape(kept)}), kept);
  }
};

/// The first position and the number of positions, as Python's `slice.indices` finds them.
std::pair<Value, Value> measure(Writer &w, const Slice &slice, int64_t step, const Value &length) {
  Sizes sizes(w);
  Value least = step > 0 ? 0 : -1, most = sizes.add(length, least);
  auto boundOf = [&](const std::optional<Value> &given, const Value &otherwise) {
    if (!given)
      return otherwise;
    Value index = indexOf(w, *given, "a bound of a slice");
    Value raised = sizes.max(sizes.fromFront(index, length), least);
    return integerOf(index).value_or(0) < 0 ? raised : sizes.min(raised, most);
  };
  Value first = boundOf(slice.start, step > 0 ? least : most);
  Value end = boundOf(slice.stop, step > 0 ? most : least);
  Value span = length;
  if (slice.start || slice.stop)
    span = sizes.max(step > 0 ? sizes.subtract(end, first) : sizes.subtract(first, end), 0);
  if (std::abs(step) == 1)
    return {first, span};
  // The minimum changes nothing, but lets the compiler see that the slice fits.
  return {first, sizes.min(sizes.ceilDivide(span, std::abs(step)), length)};
}

/// Whether the slice has at most one position, however long the axis is.
bool isShort(const Slice &slice, int64_t step) {
  Value start = asSize(slice.start.value_or(step > 0 ? 0 : -1));
  std::optional<int64_t> first = integerOf(start);
  if (!slice.stop)
    return first == (step > 0 ? -1 : 0);
  Value stop = asSize(*slice.stop);
  if (!first)
    return step > 0 && Writer::nodeOf(stop).predecessor == Writer::nodeOf(start).name;
  std::optional<int64_t> end = integerOf(stop);
  return end && (*first < 0) == (*end < 0) &&
         (step > 0 ? *end - *first <= step : *end - *first >= step);
}

void requireSlices(const Value &x, const std::vector<Slice> &slices) {
  if (std::ssize(slices) > rankOf(x))
    fail("too many indices: the array has {} dimensions, but {} were indexed", rankOf(x),
         slices.size());
}

Window windowOf(Writer &w, const Value &x, std::vector<Slice> slices) {
  requireSlices(x, slices);
  slices.resize(rankOf(x));
  Window window;
  for (int64_t axis = 0; axis < rankOf(x); ++axis) {
    int64_t step = std::clamp(slices[axis].step, -longestStep, longestStep);
    if (step == 0)
      fail("the step of a slice cannot be zero");
    auto [offset, size] = measure(w, slices[axis], step, Sizes(w).dim(x, axis));
    window.offsets.push_back(offset);
    window.sizes.push_back(isShort(slices[axis], step) ? atMostOne(size) : size);
    window.steps.push_back(step);
  }
  return window;
}

Value sliceCsr(Writer &w, const Value &x, std::vector<Slice> slices) {
  requireSlices(x, slices);
  slices.resize(2);
  Type type = x.type();
  Op op(w, "graph.csr_slice");
  op.values(x);
  for (size_t axis = 0; axis < 2; ++axis) {
    if (slices[axis].step != 1)
      fail("a slice of a CSR matrix must have the step 1, got {}", slices[axis].step);
    if (!isWhole(slices[axis]))
      type.shape[axis] = dynamic;
    for (const std::optional<Value> &bound : {slices[axis].start, slices[axis].stop})
      op.values(bound ? Values{indexOf(w, *bound, "a bound of a slice")} : Values());
  }
  return op.segmented().result(type);
}

} // namespace

Value sliceAt(Writer &w, const Value &x, const Axes &axes, int64_t position) {
  Window window = windowOf(w, x, {});
  Values kept;
  for (int64_t axis = 0; axis < rankOf(x); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      kept.push_back(window.sizes[axis]);
      continue;
    }
    window.offsets[axis] = position;
    window.sizes[axis] = 1;
  }
  return window.extract(w, x, kept);
}

Value assigned(Graph &graph, Writer &w, const Value &value, DType dtype, const Values &sizes) {
  Value given = cast(w, dense(w, value, "the value"), dtype);
  int64_t surplus = rankOf(given) - std::ssize(sizes);
  if (surplus > 0 &&
      std::ranges::equal(between(axesOf(given), 0, surplus), Shape(surplus, 1), mayEqual))
    given = graph.squeeze(given, firstAxes(surplus));
  return broadcastTo(w, given, sizes);
}

Value Graph::slice(const Value &x, const std::vector<Slice> &slices, const Location &at) {
  Writer &w = *writer;
  return w.op("slice", at, [&] {
    if (x.type().storage == Storage::Csr)
      return sliceCsr(w, x, slices);
    Value input = dense(w, x, "x");
    Window window = windowOf(w, input, slices);
    return std::ranges::all_of(slices, isWhole) ? input : window.extract(w, input, window.sizes);
  });
}

Value Graph::flip(const Value &x, const std::optional<Axes> &axes, const Location &at) {
  return writer->op("flip", at, [&] {
    writer->admit(x);
    std::vector<Slice> slices(rankOf(x));
    for (int64_t axis : distinctAxes(axes, rankOf(x)))
      slices[axis].step = -1;
    return slice(x, slices);
  });
}

Value Graph::sliceAssign(const Value &target, const std::vector<Slice> &slices, const Value &value,
                         const Location &at) {
  Writer &w = *writer;
  return w.op("assign", at, [&] {
    Window window = windowOf(w, updatable(w, target), slices);
    Value update = assigned(*this, w, value, dtypeOf(target), window.sizes);
    auto cutAxes = std::ssize(slices) - std::ranges::count_if(slices, isWhole);
    if (isState(target) && cutAxes > 0) {
      // A scatter touches only the slices of one axis, where a write would copy the whole state.
      int64_t axis = std::ranges::find_if_not(slices, isWhole) - slices.begin();
      Value distances = binary(Binary::Multiply, arange(0, window.sizes[axis]), window.steps[axis]);
      if (cutAxes > 1)
        update = sliceAssign(slice(target, between(slices, 0, axis + 1)),
                             spliced(slices, axis, axis + 1, {Slice()}), update);
      return scatter(target, binary(Binary::Add, distances, window.offsets[axis]), update,
                     {.axis = axis});
    }
    if (cutAxes > 0) {
      Value before = contents(w, target);
      update = window.describe(Op(w, "tensor.insert_slice").arrays(update).arrays(before))
                   .result(before.type());
    }
    if (!isState(target))
      return update;
    Op(w, "graph.write").values(target).arrays(withShape(w, update, axesOf(target))).finish();
    return target;
  });
}

Value Graph::pad(const Value &x, const std::vector<Padding> &paddings, const Value &fill,
                 const Location &at) {
  Writer &w = *writer;
  return w.op("pad", at, [&] {
    Value input = dense(w, x, "x", anyDType, {1});
    Value element = scalarOf(w, fill, "the fill value", dtypeOf(x));
    if (std::ssize(paddings) != rankOf(x))
      fail("needs a padding for each of the {} axes, got {}", rankOf(x), paddings.size());
    Sizes sizes(w);
    Values before, after, padded;
    for (const Padding &padding : paddings) {
      before.push_back(indexOf(w, padding.before, "a padding"));
      after.push_back(indexOf(w, padding.after, "a padding"));
      Value size = sizes.add(dim(x, std::ssize(padded)), before.back());
      padded.push_back(sizeOf(w, sizes.add(size, after.back()), "a padded size"));
    }
    std::vector marks(paddings.size(), givenByOperand);
    return Op(w, "tensor.pad")
        .arrays(input)
        .values(before)
        .values(after)
        .segmented()
        .integers("static_low", marks)
        .integers("static_high", marks)
        .region(elementBlock(w, rankOf(x), [&](const Values &) { return element; }))
        .result({dtypeOf(x), staticShape(padded)});
  });
}

} // namespace sluice::builder
