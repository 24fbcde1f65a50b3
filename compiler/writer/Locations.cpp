#include "compiler/writer/Locations.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

using namespace mlir;

namespace sluice {

std::string spell(Location location) {
  auto place = location->findInstanceOf<FileLineColRange>();
  if (!place)
    return "<unknown>";
  return place.getFilename().str() + ":" + std::to_string(place.getStartLine()) + ":" +
         std::to_string(place.getStartColumn());
}

std::string sourceOpsOf(Location location) {
  llvm::SetVector<StringRef> names;
  location->walk([&](Location part) {
    if (auto named = dyn_cast<NameLoc>(part))
      names.insert(named.getName());
    return WalkResult::advance();
  });
  return llvm::join(names, " + ");
}

} // namespace sluice
