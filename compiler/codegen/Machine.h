#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/CodeGen.h>
#include <llvm/Support/Error.h>

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace sluice::codegen {

struct Machine {
  llvm::StringRef triple;
  std::string processor;
  llvm::StringRef features;
  llvm::CodeGenFileType output;

  /// Optimizes the module, and returns its object file or assembly.
  llvm::Expected<std::string> compile(llvm::Module &module) const;
};

} // namespace sluice::codegen
