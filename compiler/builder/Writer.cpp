#include "compiler/builder/Writer.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <atomic>

namespace sluice::builder {
namespace {

/// Differs across all graphs, and never reaches their text.
uint64_t newBlockId() {
  static std::atomic<uint64_t> count;
  return ++count;
}

std::string spell(const Location &at) {
  return text("{}:{}:{}", mlirString(at.file), at.line, at.column);
}

std::string spell(Place place) {
  return place == Place::Host ? "graph.host" : text("graph.device = {}", static_cast<int>(place));
}

std::string typeAndAttributes(const Value &value, const Parameter &parameter) {
  std::string name =
      parameter.name.empty() ? "" : text("graph.name = {}, ", mlirString(parameter.name));
  return text("{} {{}{}}", Writer::typeOf(value), name, spell(parameter.place));
}

/// Defines the contents on entry of an argument that became a state.
std::string readOnEntry(const Parameter &argument) {
  const Writer::Node &state = Writer::nodeOf(argument.state),
                     &value = Writer::nodeOf(argument.value);
  std::string read =
      text("graph.read {} : {} {}", state.name, mlirType(state.type), argument.location);
  if (!value.type.shape.empty())
    return text("  {} = {}\n", value.name, read);
  std::string boxed = "%entry" + value.name.substr(1);
  return text("  {} = {}\n  {} = tensor.extract {}[] : {} {}\n", boxed, read, value.name, boxed,
              mlirType(value.type, /*isBoxed=*/true), argument.location);
}

} // namespace

Value::Value(Literal literal) {
  const int64_t *number = std::get_if<int64_t>(&literal);
  node = std::make_shared<const Node>(Node{.type = weakType(static_cast<Category>(literal.index())),
                                           .literal = literal,
                                           .isNonNegative = number && *number >= 0});
}

const Type &Value::type() const {
  static const Type none;
  return node ? node->type : none;
}

std::optional<Literal> Value::literal() const { return node ? node->literal : std::nullopt; }

Writer::Writer(std::string name, const Location &at)
    : functionName(std::move(name)), functionLocation(spell(at)), top{newBlockId()}, open{&top} {}

void Writer::attempt(std::string_view name, const Location &at, llvm::function_ref<void()> body) {
  if (current)
    return body();
  if (error)
    return;
  llvm::SaveAndRestore inOp(current, std::optional(Current{name, location.value_or(at)}));
  size_t length = open.back()->text.size();
  try {
    body();
  } catch (const Mistake &mistake) {
    open.back()->text.resize(length);
    if (!error)
      error = {Severity::Error, current->at.file, current->at.line, current->at.column,
               text("{}: {}", name, mistake.message)};
  } catch (...) {
    open.back()->text.resize(length);
    throw;
  }
}

void Writer::callUser(llvm::function_ref<void()> function) {
  llvm::SaveAndRestore outsideOp(current, std::optional<Current>());
  function();
  if (error)
    throw Mistake{};
}

Value Writer::wrap(Node node) {
  Value value;
  value.node = std::make_shared<const Node>(std::move(node));
  return value;
}

Value Writer::withoutOrigins(const Value &value) {
  Node node = nodeOf(value);
  node.untransposed = node.unscaled = node.scale = {};
  return wrap(std::move(node));
}

void Writer::admit(const Value &value) const {
  if (!value.isValid())
    fail("got an invalid value, such as a failed op gives");
  const Node &node = nodeOf(value);
  if (node.literal)
    return;
  if (node.graph != top.id)
    fail("got a value of another graph");
  if (std::ranges::none_of(open, [&](const Block *block) { return block->id == node.block; }))
    fail("got a value from inside a branch or a loop that has ended; return it from there");
}

const std::string &Writer::nameOf(const Value &value) const {
  admit(value);
  return nodeOf(value).name;
}

std::string Writer::typeOf(const Value &value) {
  return mlirType(value.type(), nodeOf(value).isBoxed);
}

Value Writer::declareIn(const Block &block, const Type &type, bool isBoxed) {
  return wrap({.type = type,
               .name = text("%{}", valueCount++),
               .graph = top.id,
               .block = block.id,
               .isBoxed = isBoxed && type.shape.empty() && type.storage == Storage::Dense});
}

Value Writer::declare(const Type &type, bool isBoxed) {
  return declareIn(*open.back(), type, isBoxed);
}

Value Writer::declareArgument(const Type &type) { return declareIn(top, type, false); }

Block Writer::makeBlock(const std::vector<Type> &arguments, bool isScalar, bool isBoxed) {
  Block block{newBlockId(), isScalar};
  for (const Type &type : arguments)
    block.arguments.push_back(declareIn(block, type, isBoxed));
  return block;
}

std::string Writer::currentLocation() const {
  return text("loc({}({}))", mlirString(current->name), spell(current->at));
}

std::string Writer::indent() const { return std::string(2 * open.size(), ' '); }

void Writer::emit(const Values &results, std::string_view op) {
  size_t alias =
      locationAliases.try_emplace(currentLocation(), locationAliases.size()).first->second;
  std::string names = listed(results, [](const Value &result) { return nodeOf(result).name; });
  open.back()->text.append(indent()).append(names.empty() ? "" : names + " = ").append(op);
  open.back()->text += text(" loc(#at{})\n", alias);
}

Value Writer::emit(const Type &result, std::string_view op) {
  Value value = declare(result);
  emit(Values{value}, op);
  return value;
}

std::string Writer::placeAttribute() const {
  return place && !open.back()->isScalar ? spell(*place) : "";
}

std::string Writer::source() const {
  std::string all;
  for (const auto &[spelled, alias] : locationAliases)
    all += text("#at{} = {}\n", alias, spelled);
  all +=
      text("func.func @{}({}) -> ({}) {\n", mlirString(functionName),
           listed(arguments,
                  [](const Parameter &argument) {
                    const Value &value = argument.state.isValid() ? argument.state : argument.value;
                    return text("\n    {}: {} {}", nodeOf(value).name,
                                typeAndAttributes(value, argument), argument.location);
                  }),
           listed(results,
                  [](const Parameter &result) { return typeAndAttributes(result.value, result); }));
  for (const Parameter &argument : arguments)
    if (argument.state.isValid() && !isState(argument.value))
      all += readOnEntry(argument);
  all += top.text;
  return all +=
         text("  \"func.return\"({}) : ({}) -> () loc({})\n} loc({})\n",
              listed(results, [](const Parameter &result) { return nodeOf(result.value).name; }),
              listed(results, [](const Parameter &result) { return typeOf(result.value); }),
              functionLocation, functionLocation);
}

} // namespace sluice::builder
