#include "compiler/codegen/ToLlvm.h"

#include "compiler/codegen/Accesses.h"
#include "compiler/codegen/GpuMath.h"
#include "compiler/codegen/GpuThreads.h"
#include "compiler/codegen/NarrowFloats.h"
#include "compiler/codegen/ScalarLowering.h"
#include "passes/kernels/Simplify.h"

#include <llvm/IR/Module.h>
#include <mlir/Conversion/ArithToLLVM/ArithToLLVM.h>
#include <mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h>
#include <mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h>
#include <mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h>
#include <mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h>
#include <mlir/Conversion/LLVMCommon/ConversionTarget.h>
#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Conversion/MathToFuncs/MathToFuncs.h>
#include <mlir/Conversion/MathToLLVM/MathToLLVM.h>
#include <mlir/Conversion/MathToLibm/MathToLibm.h>
#include <mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h>
#include <mlir/Conversion/UBToLLVM/UBToLLVM.h>
#include <mlir/Dialect/Arith/Transforms/Passes.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>
#include <mlir/Transforms/LoopInvariantCodeMotionUtils.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

/// Loads are still pure here, so they merge and move in ways that LLVM could not prove safe.
void optimizeAndLower(func::FuncOp function) {
  defineAllResults(function);
  expandMath(function);
  expandAddresses(function);
  simplify(function);
  function.walk([](LoopLikeOpInterface loop) { moveLoopInvariantCode(loop); });
  mergeEqualOps(function);
  lowerAccesses(function);
}

LogicalResult expandIntegerPowers(ModuleOp module) {
  // The pass skips an exponent of type `index`, and LLVM takes none of that width.
  module.walk([](math::FPowIOp power) {
    if (!power.getRhs().getType().isIndex())
      return;
    Emitter builder(power.getLoc(), power);
    power.getRhsMutable().assign(
        arith::IndexCastOp::create(builder, builder.getI64Type(), power.getRhs()));
  });
  PassManager passes(module.getContext());
  passes.addPass(createConvertMathToFuncs());
  return passes.run(module);
}

/// LLVM has no intrinsics for these, or upstream would expand them with a loss of precision.
LogicalResult callLibm(ModuleOp module) {
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalOp<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp, math::ErfOp,
                      math::ErfcOp, math::ExpM1Op, math::Log1pOp>();
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  return applyPartialConversion(module, target, std::move(patterns));
}

LogicalResult convertToLlvmDialect(ModuleOp module, MathLibrary library) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  if (library == MathLibrary::Libdevice)
    populateLibDeviceConversionPatterns(types, patterns, /*benefit=*/2);
  populateMathToLLVMConversionPatterns(types, patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  populateComplexToLLVMConversionPatterns(types, patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  ub::populateUBToLLVMConversionPatterns(types, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  target.addLegalDialect("nvvm");
  return applyFullConversion(module, target, std::move(patterns));
}

} // namespace

void loadCodegenDialects(MLIRContext &context) {
  context.loadDialect<cf::ControlFlowDialect, LLVM::LLVMDialect>();
  loadGpuDialect(context);
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  registerNVVMDialectTranslation(context);
}

std::unique_ptr<llvm::Module> translateToLlvm(ModuleOp module, MathLibrary library,
                                              llvm::LLVMContext &context) {
  for (auto function : module.getOps<func::FuncOp>())
    computeNarrowFloatsInF32(function);
  if (failed(expandIntegerPowers(module)))
    return nullptr;
  for (auto function : module.getOps<func::FuncOp>()) {
    optimizeAndLower(function);
    if (library == MathLibrary::Libm)
      emulateNarrowFloats(function);
    else
      shortenGpuMath(function);
  }
  if ((library == MathLibrary::Libm && failed(callLibm(module))) ||
      failed(convertToLlvmDialect(module, library)) || failed(verify(module)))
    return nullptr;
  return translateModuleToLLVMIR(module, context, "sluice");
}

} // namespace sluice::codegen
