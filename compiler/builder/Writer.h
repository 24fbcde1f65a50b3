#pragma once

#include "compiler/builder/Text.h"
#include "sluice/builder.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>

namespace sluice::builder {

/// A size as a product, by which a reshape can tell the axes that it only merges.
struct Product {
  int64_t coefficient = 1;
  /// Sorted names of sizes that are known only at run time.
  std::vector<std::string> symbols = {};

  bool operator==(const Product &) const = default;
};

struct Value::Node {
  Type type;
  /// A literal has no name, graph or block.
  std::optional<Literal> literal = {};
  std::string name = {};
  uint64_t graph = 0, block = 0;
  /// A tensor of rank 0, on its way to or from an op that takes no scalars.
  bool isBoxed = false;
  /// For a size.
  bool isNonNegative = false, isAtMostOne = false;
  std::optional<Product> product = {};
  /// The name of the size to which this one adds 1.
  std::string predecessor = {};
  /// For an Int64 scalar, the size that it was made from, whose bound the compiler knows.
  Value size = {};
  /// Dynamic axes whose size is 0 or 1, as in `x[:1]`. They broadcast.
  Axes shortAxes = {};
  /// The array that this is with its last two axes swapped, which a matmul can read in its place.
  Value untransposed = {};
  /// The sparse value and the scalar whose product this is. `sgd` can take the scalar into its
  /// rate.
  Value unscaled = {}, scale = {};
};

/// The ops of a function or of a region.
struct Block {
  uint64_t id = 0;
  /// Whether it is the body of an op that computes element by element.
  bool isScalar = false;
  Values arguments = {};
  std::string text = {};
};

/// An argument or a result of the program.
struct Parameter {
  std::string name;
  Value value;
  Place place;
  std::string location;
  /// Valid for an argument that is updated in place.
  Value state = {};
};

/// The text of a graph so far, and the op that is being added to it.
class [[gnu::visibility("hidden")]] Writer {
public:
  using Node = Value::Node;

  /// Sends ops to a block while it lives.
  class Scope {
  public:
    Scope(Writer &writer, Block &block) : writer(writer) { writer.open.push_back(&block); }
    Scope(const Scope &) = delete;
    ~Scope() { writer.open.pop_back(); }

  private:
    Writer &writer;
  };

  Writer(std::string name, const Location &at);
  Writer(const Writer &) = delete;

  /// Runs `body` as one op of the user's: its MLIR ops get the name and the location, and a
  /// `Mistake` takes them back and sets the error. Within an op, it only runs `body`.
  void attempt(std::string_view name, const Location &at, llvm::function_ref<void()> body);
  /// The same, for an op with results. They are invalid, or none, if it fails.
  template <typename Body>
  auto op(std::string_view name, const Location &at, Body body) {
    decltype(body()) result;
    attempt(name, at, [&] { result = body(); });
    return result;
  }
  /// Calls a function of the user's, whose ops stand by themselves.
  void callUser(llvm::function_ref<void()> function);

  static const Node &nodeOf(const Value &value) { return *value.node; }
  static Value wrap(Node node);
  /// For a node to keep. A chain of nodes would be freed by recursion, however long it is.
  static Value withoutOrigins(const Value &value);
  /// Fails unless the value may be used here.
  void admit(const Value &value) const;
  const std::string &nameOf(const Value &value) const;
  static std::string typeOf(const Value &value);

  Block makeBlock(const std::vector<Type> &arguments, bool isScalar = false, bool isBoxed = false);
  /// A value of the current block, for `emit` to define.
  Value declare(const Type &type, bool isBoxed = false);
  Value declareArgument(const Type &type);
  void emit(const Values &results, std::string_view op);
  Value emit(const Type &result, std::string_view op);
  /// The attribute that places an op here, if there is one.
  std::string placeAttribute() const;
  std::string indent() const;
  bool isAtTop() const { return open.size() == 1; }
  std::string currentLocation() const;
  std::string source() const;

  std::vector<Parameter> arguments, results;
  std::optional<Diagnostic> error;
  std::optional<Location> location;
  std::optional<Place> place;

private:
  struct Current {
    std::string_view name;
    Location at;
  };

  Value declareIn(const Block &block, const Type &type, bool isBoxed);

  std::string functionName, functionLocation;
  Block top;
  std::vector<Block *> open;
  std::optional<Current> current;
  std::map<std::string, size_t> locationAliases;
  size_t valueCount = 0;
};

} // namespace sluice::builder
