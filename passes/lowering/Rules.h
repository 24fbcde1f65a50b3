#pragma once

#include "passes/lowering/Lowering.h"

namespace sluice {

/// A rule for each op, by name. One that fails has said why.
class Rules {
public:
  using Rule = std::function<mlir::LogicalResult(mlir::Operation *, Lowering &)>;

  /// Has the rules of every family.
  Rules();

  template <typename Op>
  void add(mlir::LogicalResult (*lower)(Op, Lowering &)) {
    rules[Op::getOperationName()] = [lower](mlir::Operation *op, Lowering &lowering) {
      return lower(llvm::cast<Op>(op), lowering);
    };
  }

  template <typename Op>
  void add(void (*lower)(Op, Lowering &)) {
    rules[Op::getOperationName()] = [lower](mlir::Operation *op, Lowering &lowering) {
      lower(llvm::cast<Op>(op), lowering);
      return mlir::success();
    };
  }

  Rule find(mlir::Operation *op) const { return rules.lookup(op->getName().getStringRef()); }

private:
  llvm::StringMap<Rule> rules;
};

void addCallbackRules(Rules &rules);
void addConversionRules(Rules &rules);
void addDenseRules(Rules &rules);
void addDetectionRules(Rules &rules);
void addEmbeddingRules(Rules &rules);
void addFftRules(Rules &rules);
void addIndexingRules(Rules &rules);
void addKeyValueRules(Rules &rules);
void addMatmulRules(Rules &rules);
void addOptimizerRules(Rules &rules);
void addRandomRules(Rules &rules);
void addRowSparseRules(Rules &rules);
void addSortingRules(Rules &rules);
void addSparseRules(Rules &rules);
void addStateRules(Rules &rules);
void addTensorRules(Rules &rules);

} // namespace sluice
