#include "compiler/builder/Term.h"

#include <cmath>

namespace sluice::builder {
namespace {

Value constantOf(Writer &w, const Value &literal, const Type &type) {
  Category from = categoryOf(literal), to = categoryOf(type.dtype);
  if (from > to)
    return convert(w, constantOf(w, literal, literal.type()), type);
  if (to == Category::Complex) {
    auto number = from == to ? std::get<std::complex<double>>(*literal.literal())
                             : std::complex<double>(*numberOf(literal));
    Type part{partOf(type.dtype)};
    Term real(w, number.real(), part), imaginary(w, number.imag(), part);
    return convert(w, real.withImaginary(imaginary).value(), type);
  }
  if (to == Category::Float)
    return w.emit(type, "arith.constant " + floatAttribute(*numberOf(literal), type.dtype));
  int64_t number = integerOf(literal).value_or(numberOf(literal) != 0);
  if (type.dtype == DType::UInt8)
    return convert(w, constantOf(w, static_cast<uint8_t>(number), {DType::Int32}), type);
  if (type.dtype == DType::Int8 || type.dtype == DType::Int32)
    number = type.dtype == DType::Int8 ? static_cast<int8_t>(number) : static_cast<int32_t>(number);
  return w.emit(type, text("arith.constant {} : {}", number, mlirType(type)));
}

Value retype(Writer &w, const Value &x, const Type &type) {
  if (x.literal())
    return constantOf(w, x, type);
  if (x.type() == type)
    return x;
  if (Writer::typeOf(x) != mlirType(type))
    return w.emit(
        type, text("graph.convert {} : {} -> {}", w.nameOf(x), Writer::typeOf(x), mlirType(type)));
  Writer::Node node = Writer::nodeOf(x);
  node.type = type;
  return Writer::wrap(node);
}

} // namespace

Value convert(Writer &w, const Value &x, const Type &type) {
  Value converted = retype(w, x, type);
  if (!isSize(x.type()) || type != Type{DType::Int64})
    return converted;
  Writer::Node node = Writer::nodeOf(converted);
  node.size = x;
  return Writer::wrap(node);
}

Term Term::write(const Type &result, std::string_view op, const Values &operands,
                 const Type &named) const {
  std::string names = listed(operands, [&](const Value &operand) { return w->nameOf(operand); });
  return {*w, w->emit(result, text("{} {} : {}", op, names, mlirType(named)))};
}

Term Term::apply(std::string_view op) const {
  return write(scalar.type(), op, {scalar}, scalar.type());
}

Term Term::apply(std::string_view op, const Term &other) const {
  return write(scalar.type(), op, {scalar, other.scalar}, scalar.type());
}

Term Term::function(std::string_view name) const {
  return apply(text("{}.{}", category() == Category::Complex ? "complex" : "math", name));
}

Term Term::part(std::string_view name) const {
  return write({partOf(dtypeOf(scalar))}, text("complex.{}", name), {scalar}, scalar.type());
}

Term Term::withImaginary(const Term &imaginary) const {
  Type type{promote(dtypeOf(scalar), DType::Complex64)};
  return write(type, "complex.create", {scalar, imaginary.scalar}, type);
}

Term Term::select(const Term &ifTrue, const Term &ifFalse) const {
  const Type &type = ifTrue.scalar.type();
  return write(type, "arith.select", {scalar, ifTrue.scalar, ifFalse.scalar}, type);
}

Term Term::arithmetic(std::string_view stem, const Term &other) const {
  if (category() == Category::Complex)
    return apply(text("complex.{}", stem), other);
  return apply(text("arith.{}{}", stem, category() == Category::Float ? "f" : "i"), other);
}

Term Term::operator/(const Term &other) const {
  return category() == Category::Integer ? apply("arith.divsi", other) : arithmetic("div", other);
}

Term Term::operator-() const {
  if (category() == Category::Integer)
    return like(0) - *this;
  return apply(category() == Category::Float ? "arith.negf" : "complex.neg");
}

Term Term::compare(std::string_view ofFloats, std::string_view ofIntegers,
                   const Term &other) const {
  std::string op = category() == Category::Float ? text("arith.cmpf {},", ofFloats)
                                                 : text("arith.cmpi {},", ofIntegers);
  return write({DType::Bool}, op, {scalar, other.scalar}, scalar.type());
}

Term Term::equals(const Term &other) const {
  if (category() != Category::Complex)
    return compare("oeq", "eq", other);
  return write({DType::Bool}, "complex.eq", {scalar, other.scalar}, scalar.type());
}

Term Term::max(const Term &other) const {
  return apply(category() == Category::Float ? "arith.maximumf" : "arith.maxsi", other);
}

Term Term::min(const Term &other) const {
  return apply(category() == Category::Float ? "arith.minimumf" : "arith.minsi", other);
}

Term Term::abs() const {
  if (category() == Category::Complex)
    return part("abs");
  return category() == Category::Float ? apply("math.absf") : max(-*this);
}

Term Term::isInfinite() const {
  Term size = abs();
  return size.equals(like(HUGE_VAL));
}

} // namespace sluice::builder
