#include "compiler/onnx/Integer.h"

#include <algorithm>

namespace sluice::onnx {
namespace {

bool areKnown(const Integer &left, const Integer &right) { return left.known() && right.known(); }

/// One of the two is not a literal.
Integer write(Binary op, const Integer &left, const Integer &right) {
  Context &context = *(left.context ? left.context : right.context);
  bool isOrdered = op == Binary::Subtract || op == Binary::FloorDivide || op == Binary::Less;
  bool swaps = !isOrdered && right.symbol < left.symbol;
  Symbol symbol =
      context.symbolFor(text("{} {} {}", static_cast<int>(op), (swaps ? right : left).symbol,
                             (swaps ? left : right).symbol));
  if (op == Binary::Add)
    context.noteSum(symbol, left.symbol, right.symbol);
  Value value = context.graph.binary(op, left.value, right.value);
  bool staysSize = isSize(value.type()) && !left.isData() && !right.isData();
  return {context, staysSize ? value : context.graph.cast(value, DType::Int64), symbol};
}

/// Literals wrap, as they would at run time.
uint64_t bitsOf(const Integer &literal) { return *literal.known(); }

bool isNeverLess(const Integer &left, const Integer &right) {
  return left.is(right) || (left.isNonNegative() && right.known().value_or(1) <= 0);
}

/// Whether a difference with it might overflow.
bool mayBeHuge(const Integer &x) {
  constexpr int64_t huge = int64_t{1} << 62;
  return x.isData() || x.known() > huge || x.known().value_or(0) < -huge;
}

} // namespace

Integer::Integer(int64_t number) : value(number), symbol(std::to_string(number)) {}

Integer::Integer(Context &context, const Value &value, const Symbol &symbol)
    : context(&context), value(value), symbol(symbol.empty() ? context.newSymbol() : symbol) {
  context.check();
  if (known())
    *this = *known();
}

Integer operator+(const Integer &left, const Integer &right) {
  if (areKnown(left, right))
    return bitsOf(left) + bitsOf(right);
  if (left.is(0) || right.is(0))
    return left.is(0) ? right : left;
  return write(Binary::Add, left, right);
}

Integer operator-(const Integer &left, const Integer &right) {
  if (areKnown(left, right))
    return bitsOf(left) - bitsOf(right);
  return right.is(0) ? left : write(Binary::Subtract, left, right);
}

Integer operator*(const Integer &left, const Integer &right) {
  if (areKnown(left, right))
    return bitsOf(left) * bitsOf(right);
  if (left.is(0) || right.is(1))
    return left;
  if (right.is(0) || left.is(1))
    return right;
  return write(Binary::Multiply, left, right);
}

Integer operator/(const Integer &left, const Integer &right) {
  if (right.is(0))
    return 0;
  if (right.is(1) || right.is(-1))
    return left * right;
  if (!areKnown(left, right))
    return write(Binary::FloorDivide, left, right);
  int64_t a = *left.known(), b = *right.known();
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Integer min(const Integer &left, const Integer &right) {
  if (areKnown(left, right))
    return std::min(*left.known(), *right.known());
  return left.is(right) ? left : write(Binary::Minimum, left, right);
}

Integer max(const Integer &left, const Integer &right) {
  if (areKnown(left, right))
    return std::max(*left.known(), *right.known());
  return isNeverLess(left, right) ? left : write(Binary::Maximum, left, right);
}

Integer product(const Integers &factors) {
  Integer all = 1;
  for (const Integer &factor : factors)
    all = all * factor;
  return all;
}

Integer quotient(const Integer &left, const Integer &right) {
  Integer down = left / right;
  if (left.isNonNegative() && right.isNonNegative())
    return down;
  Integer isInexact = negation(isEqual(down * right, left));
  return down + isInexact * isLess(down, 0);
}

Integer isLess(const Integer &left, const Integer &right) {
  if (areKnown(left, right))
    return *left.known() < *right.known();
  if (isNeverLess(left, right))
    return 0;
  if (right.isNonNegative() && left.known().value_or(0) < 0)
    return 1;
  if (mayBeHuge(left) || mayBeHuge(right))
    return write(Binary::Less, left, right);
  return min(max(right - left, 0), 1);
}

Integer isEqual(const Integer &left, const Integer &right) {
  if (!left.is(right) && (left.isData() || right.isData()))
    return write(Binary::Equal, left, right);
  Integer isBelow = isLess(left, right), isAbove = isLess(right, left);
  return negation(isBelow + isAbove);
}

Integer negation(const Integer &truth) { return max(1 - truth, 0); }

Integer select(const Integer &truth, const Integer &ifTrue, const Integer &ifFalse) {
  if (truth.known() || ifTrue.is(ifFalse))
    return truth.is(0) ? ifFalse : ifTrue;
  if (truth.isData()) {
    Graph &g = truth.context->graph;
    return {*truth.context,
            g.cast(g.where(truth.value, ifTrue.value, ifFalse.value), DType::Int64)};
  }
  Integer chosen = truth * ifTrue;
  chosen = chosen + negation(truth) * ifFalse;
  chosen.isSelected = true;
  return chosen;
}

Values valuesOf(const Integers &all) {
  Values values;
  for (const Integer &each : all)
    values.push_back(each.value);
  return values;
}

std::optional<std::vector<int64_t>> allKnown(const Integers &all) {
  std::vector<int64_t> numbers;
  for (const Integer &each : all) {
    if (!each.known())
      return std::nullopt;
    numbers.push_back(*each.known());
  }
  return numbers;
}

} // namespace sluice::onnx
