#include "compiler/builder/Operands.h"

#include "compiler/builder/Op.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Term.h"

#include <algorithm>
#include <utility>

namespace sluice::builder {

void require(DType dtype, std::string_view role, const DTypes &dtypes) {
  if (!dtypes.has(dtype))
    fail("{} must be {}, got {}", role, dtypes.name, dtype);
}

void require(const Value &x, std::string_view role, const DTypes &dtypes, Ranks ranks) {
  require(dtypeOf(x), role, dtypes);
  if (rankOf(x) >= ranks.least && rankOf(x) <= ranks.most)
    return;
  if (ranks.most == 0)
    fail("{} must be a scalar, got shape {}", role, axesOf(x));
  std::string more = ranks.most == INT64_MAX ? " or more" : text(" or {}", ranks.most);
  fail("{} must have {}{} dimension{}, got shape {}", role, ranks.least,
       ranks.least == ranks.most ? "" : more, ranks.most == 1 ? "" : "s", axesOf(x));
}

Value contents(Writer &w, const Value &x) {
  w.admit(x);
  return isState(x) ? Op(w, "graph.read").values(x).result({dtypeOf(x), axesOf(x)}) : x;
}

Value storedAs(Storage storage, Writer &w, const Value &x, std::string_view role,
               const DTypes &dtypes, Ranks ranks) {
  w.admit(x);
  if (x.type().storage != storage)
    fail("{} must be {}, got {}", role, storage, x);
  require(x, role, dtypes, ranks);
  return x;
}

Value dense(Writer &w, const Value &x, std::string_view role, const DTypes &dtypes, Ranks ranks) {
  return storedAs(Storage::Dense, w, contents(w, x), role, dtypes, ranks);
}

Value denseOrRowSparse(Writer &w, const Value &x, std::string_view role, const DTypes &dtypes,
                       Ranks ranks) {
  Value read = contents(w, x);
  if (read.type().storage == Storage::Csr)
    fail("{} must be dense or row-sparse, got {}", role, x);
  require(read, role, dtypes, ranks);
  return read;
}

Value updatable(Writer &w, const Value &x, Ranks ranks) {
  return storedAs(isState(x) ? Storage::State : Storage::Dense, w, x, "the target", anyDType,
                  ranks);
}

Value indexArrayOf(Writer &w, const Value &x, std::string_view role, Ranks ranks) {
  Value indices = dense(w, x, role, integers, ranks);
  if (bytesOf(dtypeOf(indices)) > 1)
    return indices;
  return Op(w, "graph.convert").arrays(indices).result({DType::Int32, axesOf(indices)});
}

Value scalarOf(Writer &w, const Value &x, std::string_view role, DType dtype) {
  Value scalar = dense(w, x, role, complexes.has(dtype) ? anyDType : reals, {0, 0});
  requireFits(scalar, dtype);
  return convert(w, scalar, {dtype});
}

Value indexOf(Writer &w, const Value &x, std::string_view role) {
  Value scalar = asSize(dense(w, x, role, {integers.first, integers.last, "an integer"}, {0, 0}));
  return scalar.literal() ? scalar : convert(w, scalar, weakType(Category::Integer));
}

Value sizeOf(Writer &w, const Value &x, std::string_view role) {
  Value size = indexOf(w, x, role);
  if (integerOf(size).value_or(0) < 0)
    fail("{} must not be negative, got {}", role, *integerOf(size));
  return size;
}

Values sizesOf(Writer &w, const Values &shape) {
  Values sizes;
  for (const Value &size : shape)
    sizes.push_back(sizeOf(w, size, "a size"));
  return sizes;
}

bool fits(int64_t number, DType dtype) {
  switch (dtype) {
  case DType::Int8:
    return std::in_range<int8_t>(number);
  case DType::UInt8:
    return std::in_range<uint8_t>(number);
  case DType::Int32:
    return std::in_range<int32_t>(number);
  default:
    return true;
  }
}

void requireFits(const Value &x, DType dtype) {
  if (!fits(integerOf(x).value_or(0), dtype))
    fail("the integer {} is out of bounds for {}", *integerOf(x), dtype);
}

int64_t axisOf(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    fail("axis {} is out of bounds for an array of dimension {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Axes distinctAxes(const std::optional<Axes> &axes, int64_t rank) {
  Axes distinct;
  for (int64_t given : axes.value_or(firstAxes(rank))) {
    int64_t axis = axisOf(given, rank);
    if (std::ranges::count(distinct, axis) > 0)
      fail("axis {} is repeated", axis);
    distinct.push_back(axis);
  }
  return distinct;
}

bool mayEqual(int64_t left, int64_t right) {
  return left == right || left == dynamic || right == dynamic;
}

Shape requireShape(const Value &x, std::string_view role, Shape expected) {
  if (!std::ranges::equal(axesOf(x), expected, mayEqual))
    fail("{} must have shape {}, got {}", role, expected, axesOf(x));
  for (size_t axis = 0; axis < expected.size(); ++axis)
    expected[axis] = std::max(expected[axis], axesOf(x)[axis]);
  return expected;
}

Shape broadcastShapes(const Values &operands) {
  Shape shape;
  for (const Value &operand : operands) {
    if (rankOf(operand) > std::ssize(shape))
      shape.insert(shape.begin(), rankOf(operand) - shape.size(), 1);
    auto size = shape.end() - rankOf(operand);
    for (int64_t own : axesOf(operand)) {
      if (own != 1 && *size != 1 && !mayEqual(own, *size))
        fail("operands could not be broadcast together with shapes {}", listed(operands, axesOf));
      if (own != 1)
        *size = *size == 1 ? own : std::max(own, *size);
      ++size;
    }
  }
  return shape;
}

void requireBroadcast(const Value &x, const Shape &shape) {
  auto stretches = [](int64_t own, int64_t size) { return own == 1 || mayEqual(own, size); };
  if (rankOf(x) > std::ssize(shape) ||
      !std::equal(axesOf(x).rbegin(), axesOf(x).rend(), shape.rbegin(), stretches))
    fail("could not broadcast an array from shape {} into shape {}", axesOf(x), shape);
}

} // namespace sluice::builder
