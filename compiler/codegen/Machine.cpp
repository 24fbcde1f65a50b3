#include "compiler/codegen/Machine.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

#include <mutex>

namespace sluice::codegen {
namespace {

void initializeTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  // A loop that moves complex numbers as pairs would not be vectorized.
  if (machine.getTargetTriple().isX86())
    builder.registerPipelineStartEPCallback([](llvm::ModulePassManager &passes, auto) {
      passes.addPass(llvm::createModuleToFunctionPassAdaptor(
          llvm::ScalarizerPass({.ScalarizeLoadStore = true})));
    });
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(module, modules);
}

/// Keeps the first error. With no handler, LLVM would print it and end the process.
struct FirstError final : llvm::DiagnosticHandler {
  std::string message;

  bool handleDiagnostics(const llvm::DiagnosticInfo &diagnostic) override {
    if (diagnostic.getSeverity() == llvm::DS_Error && message.empty()) {
      llvm::raw_string_ostream stream(message);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
    }
    return true;
  }
};

} // namespace

llvm::Expected<std::string> Machine::compile(llvm::Module &module) const {
  initializeTargets();
  auto handler = std::make_unique<FirstError>();
  const std::string &error = handler->message;
  module.getContext().setDiagnosticHandler(std::move(handler));

  llvm::Triple parsed(triple);
  std::string problem;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(parsed, problem);
  llvm::TargetOptions options;
  // A value that is computed again in another kernel has to come out with the same bits.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(parsed, processor, features, options, llvm::Reloc::PIC_));
  module.setTargetTriple(parsed);
  module.setDataLayout(machine->createDataLayout());
  optimize(module, *machine);

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager emission;
  machine->addPassesToEmitFile(emission, stream, nullptr, output);
  emission.run(module);
  if (!error.empty())
    return llvm::createStringError("cannot generate code for " + llvm::Twine(processor) + ": " +
                                   error);
  return std::string(bytes);
}

} // namespace sluice::codegen
