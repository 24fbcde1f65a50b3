#include "compiler/builder/Op.h"

#include "compiler/builder/Term.h"

namespace sluice::builder {
namespace {

Value box(Writer &w, const Value &x) {
  if (rankOf(x) > 0 || isState(x))
    return x;
  Type type{dtypeOf(x)};
  Value element = convert(w, x, type), boxed = w.declare(type, /*isBoxed=*/true);
  w.emit(Values{boxed},
         text("tensor.from_elements {} : {}", w.nameOf(element), Writer::typeOf(boxed)));
  return boxed;
}

} // namespace

Value unbox(Writer &w, const Value &x) {
  if (!Writer::nodeOf(x).isBoxed)
    return x;
  return w.emit(x.type(), text("tensor.extract {}[] : {}", w.nameOf(x), Writer::typeOf(x)));
}

Value withShape(Writer &w, const Value &x, const Shape &shape) {
  return axesOf(x) == shape ? x : Op(w, "tensor.cast").arrays(x).result({dtypeOf(x), shape});
}

Op &Op::arrays(const Group &group) {
  Values boxed;
  for (const Value &value : group.values)
    boxed.push_back(box(w, value));
  return values(boxed);
}

Op &Op::values(const Group &group) {
  for (const Value &value : group.values)
    operands.push_back(convert(w, value, value.type()));
  segments.push_back(std::ssize(group.values));
  return *this;
}

Op &Op::segmented() {
  return attribute("operandSegmentSizes", text("array<i32: {}>", listed(segments)));
}

Op &Op::attribute(std::string_view key, std::string_view value) {
  attributes.push_back(text("{} = {}", key, value));
  return *this;
}

Op &Op::integer(std::string_view key, std::optional<int64_t> value) {
  return value ? attribute(key, std::to_string(*value)) : *this;
}

Op &Op::integers(std::string_view key, const std::vector<int64_t> &values) {
  return attribute(key, text("array<i64{}{}>", values.empty() ? "" : ": ", listed(values)));
}

Op &Op::flag(std::string_view key, bool isSet) { return isSet ? attribute(key, "unit") : *this; }

Op &Op::region(const Block &block) {
  std::string arguments = listed(block.arguments, [&](const Value &argument) {
    return text("{}: {} {}", Writer::nodeOf(argument).name, Writer::typeOf(argument),
                w.currentLocation());
  });
  std::string label = arguments.empty() ? "" : text("{}^bb0({}):\n", w.indent(), arguments);
  regions.push_back(text("{\n{}{}{}}", label, block.text, w.indent()));
  return *this;
}

Values Op::results(const std::vector<Type> &types) {
  Values values = write(types, true);
  for (Value &value : values)
    value = unbox(w, value);
  return values;
}

Values Op::write(const std::vector<Type> &types, bool isBoxed) {
  // A branch or a loop goes with the ops in it.
  if (std::string place = w.placeAttribute(); !place.empty() && !name.starts_with("scf."))
    attributes.push_back(place);
  Values defined;
  for (const Type &type : types)
    defined.push_back(w.declare(type, isBoxed));
  std::string op = text("\"{}\"({})", name,
                        listed(operands, [&](const Value &operand) { return w.nameOf(operand); }));
  if (!regions.empty())
    op += text(" ({})", listed(regions, std::identity()));
  if (!attributes.empty())
    op += text(" {{}}", listed(attributes, std::identity()));
  op += text(" : ({}) -> ({})", listed(operands, Writer::typeOf), listed(defined, Writer::typeOf));
  w.emit(defined, op);
  return defined;
}

} // namespace sluice::builder
