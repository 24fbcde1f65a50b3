#include "compiler/Pipeline.h"

#include "passes/Passes.h"

#include <mlir/Transforms/Passes.h>

using namespace mlir;

namespace sluice {

void addGraphPasses(OpPassManager &passes) {
  // Canonicalization is left out: it brings in tensor and affine ops that we do not lower.
  passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  passes.addPass(createSymbolDCEPass());
  passes.addPass(createCSEPass());
  passes.addNestedPass<func::FuncOp>(createRewriteIdioms());
}

void addStreamPasses(OpPassManager &passes, const CompileOptions &options, Thrift thrift) {
  bool eager = options.sync == SyncMode::Eager;
  passes.addPass(createLowerToStream());
  OpPassManager &fusion = passes.nest<func::FuncOp>();
  fusion.addPass(createPlaceExtents({.eager = eager, .exactFromBytes = thrift.exactFromBytes}));
  fusion.addPass(createInlineProducers());
  fusion.addPass(createMergeNests());
  fusion.addPass(createFuseSelections());
  fusion.addPass(createUpdateInPlace());
  passes.addPass(createOutlineKernels());
  passes.addPass(createTransferScalars());

  OpPassManager &placement = passes.nest<func::FuncOp>();
  placement.addPass(createForwardCopies());
  placement.addPass(createPlaceControlFlow({.eager = eager}));
  placement.addPass(createDelayHostWork());
  placement.addPass(createAssignStreams({.streams = options.streams}));
  passes.addPass(createAbsorbErrands());

  OpPassManager &scheduling = passes.nest<func::FuncOp>();
  scheduling.addPass(createPlanMemory({.acrossStreams = thrift.reusesAcrossStreams}));
  scheduling.addPass(createInsertSync());
  scheduling.addPass(createVerifyOrdering());
  if (options.maxHostSyncs)
    scheduling.addPass(createLimitHostSyncs({.limit = *options.maxHostSyncs}));
}

func::FuncOp planOf(ModuleOp module) {
  auto functions = module.getOps<func::FuncOp>();
  return *llvm::find_if(functions, [](func::FuncOp function) { return function.isPublic(); });
}

} // namespace sluice
