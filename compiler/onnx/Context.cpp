#include "compiler/onnx/Context.h"

namespace sluice::onnx {

Context::Context(std::filesystem::path path, int64_t opset)
    : path(std::move(path)), opset(opset), graph("main", location()) {}

Symbol Context::symbolFor(const std::string &description) {
  return described.try_emplace(description, newSymbol()).first->second;
}

Symbol Context::symbolOfBroadcast(const Symbol &left, const Symbol &right) {
  std::set<Symbol> all;
  for (const Symbol &side : {left, right})
    all.merge(sources.contains(side) ? std::set(sources[side]) : std::set{side});
  if (all.size() == 1)
    return left;
  Symbol symbol = symbolFor("broadcast " + listed(all, std::identity()));
  sources[symbol] = all;
  return symbol;
}

Symbol Context::symbolOfNamedAxis(const std::string &name) {
  Symbol symbol = newSymbol();
  sources[symbol] = {symbolFor("named " + name)};
  return symbol;
}

bool Context::mustBeEqual(const Symbol &left, const Symbol &right) const {
  return left == right || (sources.contains(left) && sources.contains(right) &&
                           sources.at(left) == sources.at(right));
}

void Context::noteSum(const Symbol &sum, const Symbol &left, const Symbol &right) {
  terms[sum] = {left, right};
}

std::optional<Symbol> Context::addedTo(const Symbol &base, const Symbol &sum) const {
  auto found = terms.find(sum);
  if (found == terms.end() || (found->second.first != base && found->second.second != base))
    return std::nullopt;
  return found->second.first == base ? found->second.second : found->second.first;
}

void Context::enter(const Part &next) {
  part = next;
  graph.setLocation(location());
}

Location Context::location() const {
  return {text("{}[{}]", path.native(), part.name), static_cast<unsigned>(part.index + 1), 1};
}

Value Context::stating(std::string_view rule, llvm::function_ref<Value()> write) {
  Part plain = part;
  enter({text("{}: {}", plain.name, rule), plain.index});
  Value value = write();
  enter(plain);
  return value;
}

void Context::check() const {
  if (graph.error())
    fail("{}", graph.error()->message);
}

} // namespace sluice::onnx
