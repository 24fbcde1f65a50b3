#include "compiler/builder/Sizes.h"

#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Term.h"

#include <algorithm>

namespace sluice::builder {
namespace {

bool isNonNegative(const Value &size) { return Writer::nodeOf(size).isNonNegative; }

Value withFacts(const Value &size, bool isNonNegative, std::optional<Product> product = {}) {
  Writer::Node node = Writer::nodeOf(size);
  node.isNonNegative = isNonNegative;
  node.product = std::move(product);
  return Writer::wrap(node);
}

} // namespace

Value asSize(const Value &x) {
  const Value &size = Writer::nodeOf(x).size;
  return size.isValid() ? size : x;
}

Value withShortAxes(const Value &x, const Values &sizes) {
  Writer::Node node = Writer::nodeOf(x);
  node.shortAxes.clear();
  for (int64_t axis = 0; axis < rankOf(x); ++axis)
    if (axesOf(x)[axis] == dynamic && isAtMostOne(sizes[axis]))
      node.shortAxes.push_back(axis);
  return Writer::wrap(node);
}

Value atMostOne(const Value &size) {
  Writer::Node node = Writer::nodeOf(size);
  node.isAtMostOne = true;
  return Writer::wrap(node);
}

bool isAtMostOne(const Value &size) { return Writer::nodeOf(size).isAtMostOne; }

bool isShortAxis(const Value &x, int64_t axis) {
  return std::ranges::count(Writer::nodeOf(x).shortAxes, axis) > 0;
}

Product productOf(const Value &size) {
  if (std::optional<int64_t> number = integerOf(size))
    return {*number};
  const Writer::Node &node = Writer::nodeOf(size);
  return node.product.value_or(Product{1, {node.name}});
}

std::optional<Product> multiply(Product left, const Product &right) {
  if (__builtin_mul_overflow(left.coefficient, right.coefficient, &left.coefficient))
    return std::nullopt;
  left.symbols.insert(left.symbols.end(), right.symbols.begin(), right.symbols.end());
  std::ranges::sort(left.symbols);
  return left;
}

Shape staticShape(const Values &sizes) {
  Shape shape;
  for (const Value &size : sizes)
    shape.push_back(staticSize(size));
  return shape;
}

Values dynamicSizes(const Values &sizes) {
  Values open = sizes;
  std::erase_if(open, [](const Value &size) { return size.literal().has_value(); });
  return open;
}

std::optional<Value> ifDynamic(const Value &size) {
  return size.literal() ? std::nullopt : std::optional(size);
}

Value Sizes::dim(const Value &x, int64_t axis) {
  if (axesOf(x)[axis] != dynamic)
    return axesOf(x)[axis];
  std::string op = x.type().storage == Storage::Dense
                       ? text("tensor.dim {}, {}", w.nameOf(x), w.nameOf(Term(w, axis).value()))
                       : text("graph.dim {}, {}", w.nameOf(x), axis);
  Value size = w.emit(weakType(Category::Integer), text("{} : {}", op, Writer::typeOf(x)));
  size = withFacts(size, true, Product{1, {text("{}.{}", w.nameOf(x), axis)}});
  return isShortAxis(x, axis) ? atMostOne(size) : size;
}

Values Sizes::shape(const Value &x) {
  Values sizes;
  for (int64_t axis = 0; axis < rankOf(x); ++axis)
    sizes.push_back(dim(x, axis));
  return sizes;
}

Values Sizes::broadcast(const Values &operands) {
  Shape shape = broadcastShapes(operands);
  Values sizes(shape.begin(), shape.end());
  for (const Value &operand : operands) {
    auto size = sizes.end() - rankOf(operand);
    for (int64_t axis = 0; axis < rankOf(operand); ++axis, ++size)
      if (axesOf(operand)[axis] == dynamic &&
          (integerOf(*size) == dynamic || (isAtMostOne(*size) && !isShortAxis(operand, axis))))
        *size = dim(operand, axis);
  }
  return sizes;
}

Value Sizes::write(std::string_view op, const Value &left, const Value &right, bool isNonNegative) {
  Term first(w, left), second(w, right);
  return withFacts(first.apply(op, second).value(), isNonNegative);
}

Value Sizes::add(const Value &left, const Value &right) {
  std::optional<int64_t> a = integerOf(left), b = integerOf(right);
  if (int64_t known = 0; a && b && !__builtin_add_overflow(*a, *b, &known))
    return known;
  if (a == 0 || b == 0)
    return a == 0 ? right : left;
  // The compiler can tell that a difference is no more than what it is taken from.
  if (b && *b < 0 && *b != INT64_MIN)
    return write("arith.subi", left, -*b, false);
  Writer::Node sum =
      Writer::nodeOf(write("arith.addi", left, right, isNonNegative(left) && isNonNegative(right)));
  if (a == 1 || b == 1)
    sum.predecessor = w.nameOf(a == 1 ? right : left);
  return Writer::wrap(sum);
}

Value Sizes::subtract(const Value &left, const Value &right) {
  std::optional<int64_t> b = integerOf(right);
  return b && *b != INT64_MIN ? add(left, -*b) : write("arith.subi", left, right, false);
}

Value Sizes::multiply(const Value &left, const Value &right) {
  std::optional<Product> product = builder::multiply(productOf(left), productOf(right));
  if (product && product->symbols.empty())
    return product->coefficient;
  if (integerOf(left) == 1 || integerOf(right) == 1)
    return integerOf(left) == 1 ? right : left;
  if (isNonNegative(left) == isNonNegative(right) || (left.literal() && right.literal()))
    return withFacts(write("arith.muli", left, right, false),
                     isNonNegative(left) && isNonNegative(right), product);
  // The compiler bounds only a product of sizes that are not negative.
  auto [factor, other] = isNonNegative(left) ? std::pair(left, right) : std::pair(right, left);
  Value above = multiply(max(other, 0), factor);
  return subtract(above, multiply(max(subtract(0, other), 0), factor));
}

Value Sizes::product(const Values &factors) {
  Value all = 1;
  for (const Value &factor : factors)
    all = multiply(all, factor);
  return all;
}

Value Sizes::min(const Value &left, const Value &right) {
  if (left.literal() && right.literal())
    return std::min(*integerOf(left), *integerOf(right));
  if (integerOf(left) == 0 && isNonNegative(right))
    return left;
  return write("arith.minsi", left, right, isNonNegative(left) && isNonNegative(right));
}

Value Sizes::max(const Value &left, const Value &right) {
  if (left.literal() && right.literal())
    return std::max(*integerOf(left), *integerOf(right));
  if (integerOf(right).value_or(1) <= 0 && isNonNegative(left))
    return left;
  return write("arith.maxsi", left, right, isNonNegative(left) || isNonNegative(right));
}

Value Sizes::abs(const Value &size) {
  return isNonNegative(size) ? size : max(max(size, subtract(0, size)), 0);
}

Value Sizes::floorDivide(const Value &left, const Value &right) {
  std::optional<int64_t> a = integerOf(left), b = integerOf(right);
  if (b == 0)
    fail("integer division by zero");
  if (b == 1)
    return left;
  if (b && *b < 0 && *b != INT64_MIN)
    return floorDivide(subtract(0, left), -*b);
  if (a && b)
    return *a / *b - (*a % *b != 0 && (*a < 0) != (*b < 0) ? 1 : 0);
  if (!isNonNegative(right))
    return write("arith.floordivsi", left, right, false);
  if (isNonNegative(left))
    return write("arith.divsi", left, right, true);
  Value above = floorDivide(max(left, 0), right);
  return subtract(above, ceilDivide(max(subtract(0, left), 0), right));
}

Value Sizes::ceilDivide(const Value &left, const Value &right) {
  return floorDivide(add(left, max(subtract(right, 1), 0)), right);
}

Value Sizes::remainder(const Value &left, const Value &right) {
  Value rest = subtract(left, multiply(floorDivide(left, right), right));
  if (isNonNegative(right))
    rest = max(rest, 0);
  // As for arrays, the remainder by 0 is 0.
  return right.literal() ? rest : multiply(rest, min(abs(right), 1));
}

Value Sizes::fromFront(const Value &index, const Value &length) {
  if (isNonNegative(index))
    return index;
  Value isNegative = max(subtract(0, max(index, -1)), 0);
  return add(multiply(isNegative, length), index);
}

Value Graph::dim(const Value &x, int64_t axis, const Location &at) {
  return writer->op("shape", at, [&] {
    writer->admit(x);
    return Sizes(*writer).dim(x, axisOf(axis, rankOf(x)));
  });
}

Values Graph::shape(const Value &x, const Location &at) {
  Values sizes = writer->op("shape", at, [&] {
    writer->admit(x);
    return Sizes(*writer).shape(x);
  });
  sizes.resize(rankOf(x));
  return sizes;
}

Value Graph::assumeBound(const Value &x, const Value &limit, int64_t axis, const Location &at) {
  Writer &w = *writer;
  return w.op("assume_bound", at, [&] {
    Value input = dense(w, x, "x"), most = sizeOf(w, limit, "the limit");
    Op op(w, "graph.assume_bound");
    if (rankOf(input) > 0)
      return op.values(input)
          .values(most)
          .integer("axis", axisOf(axis, rankOf(x)))
          .result(input.type());
    op.values(sizeOf(w, input, "a size")).values(most);
    return withFacts(op.plainResults({weakType(Category::Integer)}).front(), true);
  });
}

} // namespace sluice::builder
