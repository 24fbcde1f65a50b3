#include "compiler/TextLimits.h"

#include "compiler/Limits.h"
#include "compiler/Tokens.h"

#include <llvm/ADT/StringMap.h>

using namespace mlir;

namespace sluice {
namespace {

bool isTopOp(StringRef token) {
  return llvm::is_contained({"func.func", "module", "builtin.module"}, token.trim('"'));
}

/// The lexer reads the rest of `2x3x4xf32` again for each axis. `index` has an x too.
bool isLongShape(StringRef token) {
  token.consume_front("x");
  return !token.empty() && llvm::isDigit(token.front()) && token.count('x') > maxRank + 1;
}

class Scanner {
public:
  /// Gives the limit that the token passes, if any. `rest` follows it.
  std::optional<std::string> scan(StringRef token, StringRef rest) {
    size_t reached = depth;
    if (token.size() == 1 && StringRef("([{<").contains(token)) {
      reached = ++depth;
    } else if (token.size() == 1 && StringRef(")]}>").contains(token)) {
      depth -= depth > 0 ? 1 : 0;
      if (depth == affineDepth)
        affineStart = nullptr;
    } else if (token.starts_with("#") || token.starts_with("!")) {
      reached += visitAlias(token, rest);
    } else if ((token == "affine_map" || token == "affine_set") && !affineStart &&
               rest.ltrim().starts_with("<")) {
      affineStart = token.data();
      affineDepth = depth;
    } else if (depth == 0 && isTopOp(token)) {
      defined = nullptr;
    }
    if (defined)
      defined->depth = std::max(defined->depth, reached);
    if (reached > maxDepth)
      return "brackets may be nested at most " + std::to_string(maxDepth) + " deep";
    if (defined && defined->uses > maxAliasUses)
      return "an alias may expand to at most " + std::to_string(maxAliasUses) + " others";
    if (isLongShape(token))
      return "a tensor may have at most " + std::to_string(maxRank) + " axes";
    // Each operator nests the expression further, with no bracket.
    if (affineStart && static_cast<size_t>(rest.data() - affineStart) > maxAffineMapBytes)
      return "an affine map may take at most " + std::to_string(maxAffineMapBytes) + " bytes";
    return std::nullopt;
  }

private:
  struct Alias {
    size_t depth = 0, uses = 0;
  };

  /// Gives the depth that it adds.
  size_t visitAlias(StringRef name, StringRef rest) {
    if (depth == 0 && rest.ltrim().starts_with("=")) {
      defined = &aliases[name];
      return 0;
    }
    Alias used = aliases.lookup(name);
    if (defined)
      defined->uses += used.uses + 1;
    return used.depth;
  }

  size_t depth = 0, affineDepth = 0;
  const char *affineStart = nullptr;
  llvm::StringMap<Alias> aliases;
  /// The alias whose definition is being read.
  Alias *defined = nullptr;
};

} // namespace

LogicalResult checkTextLimits(const llvm::SourceMgr &source, MLIRContext &context) {
  const llvm::MemoryBuffer &buffer = *source.getMemoryBuffer(source.getMainFileID());
  Scanner scanner;
  for (StringRef rest = buffer.getBuffer(); !rest.empty();) {
    StringRef token = takeToken(rest);
    if (std::optional<std::string> limit = scanner.scan(token, rest))
      return errorAt(token, source, context) << *limit;
  }
  return success();
}

} // namespace sluice
