#pragma once

#include "compiler/onnx/Proto.h"

#include <map>
#include <set>

namespace sluice::onnx {

/// Names an integer, such as a size. Those with one name are equal at run time.
using Symbol = std::string;

/// A node, an input or the like. A model has no lines, so the position stands for one.
struct Part {
  std::string name;
  size_t index = 0;
};

/// What the graphs of one model share while they are translated.
class Context {
public:
  Context(std::filesystem::path path, int64_t opset);

  Symbol newSymbol() { return text("s{}", symbolCount++); }
  /// The same for the same description.
  Symbol symbolFor(const std::string &description);
  /// Of two sizes broadcast together. It is that of one of them, if that has met the other before.
  Symbol symbolOfBroadcast(const Symbol &left, const Symbol &right);
  /// Of an input's axis that has a name. Models often give one name to sizes that differ, so each
  /// such axis has a symbol of its own.
  Symbol symbolOfNamedAxis(const std::string &name);
  /// Whether an op may fail unless the sizes are equal, as they are or have one name.
  bool mustBeEqual(const Symbol &left, const Symbol &right) const;

  /// Remembers that `sum` is the sum of the other two.
  void noteSum(const Symbol &sum, const Symbol &left, const Symbol &right);
  /// The other term, if `sum` was noted as `base` plus something.
  std::optional<Symbol> addedTo(const Symbol &base, const Symbol &sum) const;

  /// Names the ops and the errors that follow.
  void enter(const Part &next);
  Location location() const;
  /// Calls `write`, whose ops name `rule` if they fail the step.
  Value stating(std::string_view rule, llvm::function_ref<Value()> write);
  /// Fails with the builder's error, if it has one.
  void check() const;

  std::filesystem::path path;
  int64_t opset;
  Part part{"graph"};
  Graph graph;
  uint64_t constantBytes = 0;

private:
  size_t symbolCount = 0;
  std::map<std::string, Symbol> described;
  std::map<Symbol, std::pair<Symbol, Symbol>> terms;
  /// The sizes whose broadcast a symbol is.
  std::map<Symbol, std::set<Symbol>> sources;
};

} // namespace sluice::onnx
