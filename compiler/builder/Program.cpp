#include "compiler/builder/Loops.h"
#include "compiler/builder/Operands.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

namespace sluice::builder {
namespace {

void admitName(const Writer &w, const std::string &name) {
  auto isAllowed = [](char c) { return llvm::isAlnum(c) || llvm::StringRef("_.$-").contains(c); };
  if (!std::ranges::all_of(name, isAllowed))
    fail("a name may hold only ASCII letters, digits and _.$-, got {}", mlirString(name));
  for (const auto *parameters : {&w.arguments, &w.results})
    if (!name.empty() && std::ranges::count(*parameters, name, &Parameter::name) > 0)
      fail("two arguments or results are named {}", name);
}

void admitType(const Type &type) {
  if (std::ranges::any_of(type.shape, [](int64_t size) { return size < dynamic; }))
    fail("a size must be dynamic or not negative, got shape {}", type.shape);
  if (type.isWeak && type != weakType(categoryOf(type.dtype)))
    fail("a weak value is a scalar of bool, int64, float64 or complex128, got {}", type);
  if (type.storage == Storage::Csr && type.shape.size() != 2)
    fail("a CSR matrix must have 2 dimensions, got shape {}", type.shape);
  if (type.storage == Storage::RowSparse && type.shape.empty())
    fail("a row-sparse array must have 1 or more dimensions");
}

} // namespace

Graph::Graph(std::string name, const Location &at)
    : writer(std::make_unique<Writer>(name.empty() ? "main" : std::move(name), at)) {}
Graph::Graph(Graph &&) noexcept = default;
Graph &Graph::operator=(Graph &&) noexcept = default;
Graph::~Graph() = default;

Value Graph::argument(std::string name, const Type &type, Place place, const Location &at) {
  Writer &w = *writer;
  return w.op("argument", at, [&] {
    admitName(w, name);
    admitType(type);
    Value value = w.declareArgument(type);
    w.arguments.push_back(
        {std::move(name), value, place, w.currentLocation(), isState(value) ? value : Value()});
    return value;
  });
}

void Graph::result(std::string name, const Value &value, Place place, const Location &at) {
  Writer &w = *writer;
  w.attempt("result", at, [&] {
    admitName(w, name);
    if (!w.isAtTop())
      fail("cannot stand in a branch or a loop");
    Value given = builder::cast(w, contents(w, value), dtypeOf(value));
    w.results.push_back({std::move(name), given, place, w.currentLocation()});
  });
}

Value Graph::state(const Value &argument, const Location &at) {
  Writer &w = *writer;
  return w.op("state", at, [&] {
    w.admit(argument);
    if (isState(argument))
      return argument;
    auto found = std::ranges::find_if(w.arguments, [&](const Parameter &parameter) {
      return w.nameOf(parameter.value) == w.nameOf(argument);
    });
    if (found == w.arguments.end() || isSparse(argument) || found->value.type().isWeak)
      fail("only a dense array that is an argument can be updated in place");
    if (!found->state.isValid())
      found->state = w.declareArgument({dtypeOf(argument), axesOf(argument), Storage::State});
    return found->state;
  });
}

std::optional<std::string> Graph::source() const {
  return writer->error ? std::nullopt : std::optional(writer->source());
}

const std::optional<Diagnostic> &Graph::error() const { return writer->error; }

void Graph::clearError() { writer->error.reset(); }

void Graph::setLocation(std::optional<Location> location) {
  writer->location = std::move(location);
}

std::optional<Place> Graph::setPlace(std::optional<Place> place) {
  return std::exchange(writer->place, place);
}

} // namespace sluice::builder
