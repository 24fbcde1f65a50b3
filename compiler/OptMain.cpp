#include "compiler/OptMain.h"

#include "compiler/Importer.h"
#include "compiler/Pipeline.h"
#include "passes/Passes.h"

#include <mlir/Tools/mlir-opt/MlirOptMain.h>
#include <mlir/Transforms/Passes.h>

int sluice::internal::optMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerSluicePasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  mlir::PassPipelineRegistration<> pipeline(
      "sluice-pipeline", "Turn graphs into scheduled plans, as `sluice compile` does by default",
      [](mlir::OpPassManager &passes) {
        addGraphPasses(passes);
        addStreamPasses(passes, {});
      });
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Runs Sluice's passes\n", registry));
}
