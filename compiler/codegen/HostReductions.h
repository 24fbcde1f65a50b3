#pragma once

#include "compiler/codegen/KernelSource.h"

/// Totals in the forms that LLVM keeps in vectors.
namespace sluice::codegen {

/// One reduction of a lane loop. Its totals may have another type than its terms.
class HostReduction {
public:
  HostReduction(Emitter &builder, mlir::Region &region);

  mlir::Value totalOf(mlir::Value term) const;
  mlir::Value resultOf(mlir::Value total) const;

  /// With `inAnyOrder`, each lane of a vector may keep a total. The code still fixes the order.
  mlir::Value combine(mlir::Value left, mlir::Value right, bool inAnyOrder) const;

private:
  /// Floats are compared as integers, where x86 would need six instructions for NaN and -0.
  struct Extreme {
    bool isMaximum;
    bool keepsNan;
  };

  mlir::Value integer(const llvm::APInt &value) const;
  mlir::Value flipIfNegative(mlir::Value bits) const;

  Emitter &builder;
  mlir::Region &region;
  mlir::Type type;
  std::optional<Extreme> extreme;
};

mlir::Value allocateOnStack(mlir::func::FuncOp function, mlir::Type element, int64_t count);

} // namespace sluice::codegen
