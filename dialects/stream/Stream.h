#pragma once

#include "dialects/stream/Places.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpDefinition.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/InferTypeOpInterface.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include "dialects/stream/StreamDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/stream/StreamTypes.h.inc"

namespace sluice::stream {

enum class AccessMode {
  Read,
  /// May read too.
  Write,
  /// A check's update of the error record. Any number of them may run at once.
  Report,
};

struct Access {
  mlir::Value buffer;
  AccessMode mode;
};

inline BufferType typeOf(mlir::Value buffer) { return llvm::cast<BufferType>(buffer.getType()); }

inline Place placeOf(mlir::Value buffer) { return typeOf(buffer).getPlace(); }

bool holdsWords(mlir::Type type);

/// Whether the op is an access that writes a buffer of which `matters` is true.
bool writesAny(mlir::Operation &op, llvm::function_ref<bool(mlir::Value)> matters);

inline bool writes(mlir::Operation &op, mlir::Value buffer) {
  return writesAny(op, [&](mlir::Value written) { return written == buffer; });
}

/// The buffer that this one is a view of, or else itself.
mlir::Value viewedBy(mlir::Value buffer);

/// The buffer that owns the memory, seen through any views. For a guest, that is its slot.
mlir::Value memoryOf(mlir::Value buffer);

/// An argument or a result, as the graph declared it.
struct Parameter {
  mlir::StringAttr name;
  mlir::Type type;
  bool onHost;
};

/// A plan lists the graph's parameters under these names. An argument becomes its buffers, its
/// dynamic sizes and, if sparse, its stored count. A result becomes its buffers, all its sizes and
/// its stored count. The error report comes last.
inline constexpr llvm::StringLiteral argumentsAttribute = "stream.arguments";
inline constexpr llvm::StringLiteral resultsAttribute = "stream.results";

void setParameters(mlir::Operation *plan, llvm::StringRef list, llvm::ArrayRef<Parameter>);
llvm::SmallVector<Parameter> getParameters(mlir::Operation *plan, llvm::StringRef list);

} // namespace sluice::stream

#include "dialects/stream/StreamInterfaces.h.inc"

#define GET_OP_CLASSES
#include "dialects/stream/StreamOps.h.inc"
