#include "compiler/onnx/Context.h"

namespace sluice::onnx {

Context::Context(std::filesystem::path path, int64_t opset)
    : path(std::move(path)), opset(opset), graph("main", locationOf(this->path, "graph")) {}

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

void Context::check() const {
  if (graph.error())
    fail("{}", graph.error()->message);
}

Location locationOf(const std::filesystem::path &path, const std::string &part, size_t index) {
  return {text("{}[{}]", path.native(), part), static_cast<unsigned>(index + 1), 1};
}

} // namespace sluice::onnx
