#pragma once

#include "dialects/stream/Stream.h"

namespace sluice {

/// On a call of `put`: no id is to be skipped, unless a check has failed.
inline constexpr llvm::StringLiteral idsInRangeAttribute = "ids_in_range";

/// A call that sets whole rows of a state on the first device, at distinct ids.
struct Put {
  stream::CallOp call;

  mlir::Value updates() const { return call->getOperand(0); }
  mlir::Value ids() const { return call->getOperand(1); }
  mlir::Value state() const { return call->getOperand(2); }
  mlir::Value count() const { return call->getOperand(4); }
  mlir::Value length() const { return call->getOperand(6); }
  bool hasIdsInRange() const { return call->hasAttr(idsInRangeAttribute); }
  /// Whether the two name the same rows, and are skipped in the same steps.
  bool joins(Put other) const;
};

/// In program order.
llvm::SmallVector<Put> putsOf(mlir::Operation *plan);

/// Delays each put until the next one that it joins, if nothing between can tell. What computes
/// their rows can then be fused.
void gatherPuts(mlir::Operation *plan);

/// Whether the op, or one in it, writes the buffer.
bool changes(mlir::Operation &op, mlir::Value buffer);

} // namespace sluice
