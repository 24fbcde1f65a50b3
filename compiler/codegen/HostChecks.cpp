#include "compiler/codegen/HostChecks.h"

#include "compiler/codegen/HostReductions.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

void deferChecksOf(scf::ForOp loop) {
  SmallVector<stream::CheckOp> checks;
  loop.walk([&](stream::CheckOp check) { checks.push_back(check); });
  if (checks.empty())
    return;

  Emitter builder(loop.getLoc(), loop);
  Type flag = builder.getI1Type();
  Value allPassed = allocateOnStack(loop->getParentOfType<func::FuncOp>(), flag, 1);
  LLVM::StoreOp::create(builder, arith::ConstantIntOp::create(builder, 1, 1), allPassed);

  // No buffer that the loop loads can change, so the copy meets the same failures.
  builder.setInsertionPointAfter(loop);
  auto branch = scf::IfOp::create(builder, LLVM::LoadOp::create(builder, flag, allPassed),
                                  /*withElseRegion=*/true);
  branch.getElseBodyBuilder().clone(*loop)->walk([](stream::StoreOp store) { store.erase(); });

  for (stream::CheckOp check : checks) {
    builder.setInsertionPoint(check);
    Value before = LLVM::LoadOp::create(builder, flag, allPassed);
    LLVM::StoreOp::create(builder, arith::AndIOp::create(builder, before, check.getCondition()),
                          allPassed);
    check.erase();
  }
}

} // namespace

void deferChecks(func::FuncOp function) {
  for (scf::ForOp loop : llvm::to_vector(function.getOps<scf::ForOp>()))
    deferChecksOf(loop);
}

} // namespace sluice::codegen
