#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sluice {

/// Makes one nest of each run of small ones that do not need each other, whatever their shapes.
/// Each keeps points of its own, so they run side by side, for the price of one launch.
void joinSmallNests(mlir::func::FuncOp plan);

} // namespace sluice
