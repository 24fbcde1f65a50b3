#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/IR/Diagnostics.h>

// A rough lexer of MLIR text, for the checks that come before MLIR's parser.

namespace sluice {

inline bool isInWord(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.'; }

/// The length of the string that starts the text. Constants make strings of many megabytes.
inline size_t stringLength(llvm::StringRef text) {
  for (size_t end = text.find('"', 1); end != llvm::StringRef::npos; end = text.find('"', end + 1))
    if ((end - text.take_front(end).rtrim('\\').size()) % 2 == 0)
      return end + 1;
  return text.size();
}

/// Takes the first token off the text. Blanks count one by one, and a comment as one.
inline llvm::StringRef takeToken(llvm::StringRef &text) {
  size_t length = 1;
  if (text.starts_with("\""))
    length = stringLength(text);
  else if (text.starts_with("//"))
    length = text.find_first_of("\n\r");
  else if (text.starts_with("->") || text.starts_with(">=") || text.starts_with("<="))
    length = 2;
  else if (text.starts_with("#") || text.starts_with("!"))
    length = text.find_if_not([](char c) { return isInWord(c) || c == '-'; }, 1);
  else if (isInWord(text.front()))
    length = text.find_if_not(isInWord);
  llvm::StringRef token = text.take_front(length);
  text = text.drop_front(token.size());
  return token;
}

/// Starts an error at a token of the source.
inline mlir::InFlightDiagnostic errorAt(llvm::StringRef token, const llvm::SourceMgr &source,
                                        mlir::MLIRContext &context) {
  auto [line, column] = source.getLineAndColumn(llvm::SMLoc::getFromPointer(token.begin()));
  llvm::StringRef file = source.getMemoryBuffer(source.getMainFileID())->getBufferIdentifier();
  return mlir::emitError(mlir::FileLineColLoc::get(&context, file, line, column));
}

} // namespace sluice
