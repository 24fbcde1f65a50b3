#pragma once

#include <mlir/IR/Builders.h>

#include <optional>
#include <tuple>

namespace sluice {

/// The arithmetic that the runtime can do on the host. Div truncates.
enum class SizeOp { Add, Sub, Mul, Div, Min, Max };

std::optional<SizeOp> sizeOpOf(mlir::Operation *op);

struct SizeResult {
  /// Wraps on overflow.
  int64_t number;
  bool overflows = false;
};

SizeResult evaluate(SizeOp op, int64_t left, int64_t right);

/// For two ops whose results can both be used at some one point.
bool comesBefore(mlir::Operation *first, mlir::Operation *second);

/// Builds and analyses the sizes of a plan: `index` expressions of its arguments, of the counts
/// that the host has read and of the extents that stay on the device.
///
/// Equal expressions are one value, so sizes are proved equal by comparing them. Each stands as
/// early as its operands allow, so a size that the host can compute is there when it is needed.
class Sizes {
public:
  explicit Sizes(mlir::Block &plan);

  /// Moves each size of the plan as early as its operands allow.
  static void hoistAll(mlir::Block &plan) { [[maybe_unused]] Sizes sizes(plan); }

  mlir::Value constant(int64_t number);
  mlir::Value apply(SizeOp op, mlir::Value left, mlir::Value right);
  mlir::Value add(mlir::Value left, mlir::Value right) { return apply(SizeOp::Add, left, right); }
  mlir::Value sub(mlir::Value left, mlir::Value right) { return apply(SizeOp::Sub, left, right); }
  mlir::Value mul(mlir::Value left, mlir::Value right) { return apply(SizeOp::Mul, left, right); }
  mlir::Value div(mlir::Value left, mlir::Value right) { return apply(SizeOp::Div, left, right); }
  mlir::Value min(mlir::Value left, mlir::Value right) { return apply(SizeOp::Min, left, right); }
  mlir::Value max(mlir::Value left, mlir::Value right) { return apply(SizeOp::Max, left, right); }
  mlir::Value atLeast(mlir::Value size, int64_t least) { return max(size, constant(least)); }
  /// For operands that are not negative.
  mlir::Value ceilDiv(mlir::Value dividend, mlir::Value divisor);
  mlir::Value product(mlir::ValueRange factors);

  /// False for other scalars, and for anything inside a loop nest.
  bool isSize(mlir::Value value) { return factsOf(value).isSize; }
  bool isOnHost(mlir::Value value) { return factsOf(value).isOnHost; }
  bool isNonNegative(mlir::Value value) { return factsOf(value).isNonNegative; }

  /// False where it cannot tell.
  bool isAtMost(mlir::Value size, mlir::Value limit);

  /// An upper bound that the host can compute, or null. An extent with no capacity is its own
  /// bound, since it will be read back.
  mlir::Value capacity(mlir::Value size);
  /// Likewise, but one that would hold however large these extents were.
  mlir::Value capacityWithout(mlir::Value size, mlir::ValueRange extents);
  /// To be called when an extent has been given another capacity.
  void forgetCapacities() {
    capacities.clear();
    orders.clear();
  }

private:
  struct Facts {
    bool isSize = false;
    bool isOnHost = false;
    bool isNonNegative = false;
  };

  Facts factsOf(mlir::Value value);
  Facts deriveFacts(mlir::Value value);
  bool proveAtMost(mlir::Value size, mlir::Value limit);
  mlir::Value deriveCapacity(mlir::Value size);
  mlir::Value fold(SizeOp op, mlir::Value left, mlir::Value right);
  void hoist(mlir::Operation *op);

  mlir::Block &plan;
  llvm::DenseMap<llvm::APInt, mlir::Value> constants;
  llvm::DenseMap<std::tuple<SizeOp, mlir::Value, mlir::Value>, mlir::Value> expressions;
  llvm::DenseMap<mlir::Value, Facts> facts;
  llvm::DenseMap<mlir::Value, mlir::Value> capacities;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, bool> orders;
};

} // namespace sluice
