#pragma once

#include "compiler/onnx/Proto.h"

#include <map>
#include <set>

namespace sluice::onnx {

/// Names an integer, such as a size. Those with one name are equal at run time.
using Symbol = std::string;

/// What the graphs of one model share while they are translated.
class Context {
public:
  Context(std::filesystem::path path, int64_t opset);

  Symbol newSymbol() { return text("s{}", symbolCount++); }
  /// The same for the same description.
  Symbol symbolFor(const std::string &description);
  /// Of two sizes broadcast together. It is that of one of them, if that has met the other before.
  Symbol symbolOfBroadcast(const Symbol &left, const Symbol &right);
  /// Fails with the builder's error, if it has one.
  void check() const;

  std::filesystem::path path;
  int64_t opset;
  Graph graph;
  uint64_t constantBytes = 0;

private:
  size_t symbolCount = 0;
  std::map<std::string, Symbol> described;
  /// The sizes whose broadcast a symbol is.
  std::map<Symbol, std::set<Symbol>> sources;
};

/// A model has no lines, so a part of it is named in brackets, and its position stands for one.
Location locationOf(const std::filesystem::path &path, const std::string &part, size_t index = 0);

} // namespace sluice::onnx
