#include "compiler/Stack.h"
#include "compiler/codegen/Codegen.h"
#include "compiler/codegen/HostKernels.h"
#include "compiler/codegen/HostLinker.h"
#include "compiler/codegen/HostMath.h"
#include "compiler/codegen/Machine.h"
#include "compiler/codegen/ToLlvm.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Host.h>

namespace sluice::codegen {
namespace {

/// Stops short of level 4: AVX-512 gains little here, and many machines lack it.
uint8_t hostLevel() {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  auto hasAll = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::all_of(names, [&](llvm::StringRef name) { return features.lookup(name); });
  };
  if (!hasAll({"sse4.2", "popcnt", "cx16"}))
    return 1;
  return hasAll({"avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}) ? 3 : 2;
}

std::string entryName(llvm::StringRef kernel) { return (kernel + "_entry").str(); }

/// A call of `memcpy` for each gathered row is slower than the loop that LLVM would replace.
void keepGatherLoops(llvm::Module &code) {
  for (llvm::Function &callee : code)
    if (callee.getIntrinsicID() == llvm::Intrinsic::prefetch)
      for (llvm::User *call : callee.users())
        for (const char *attribute : {"no-builtin-memcpy", "no-builtin-memmove"})
          llvm::cast<llvm::Instruction>(call)->getFunction()->addFnAttr(attribute);
}

/// Wraps a kernel in the one signature that the runtime calls.
void addEntry(llvm::Function &kernel) {
  kernel.setLinkage(llvm::GlobalValue::InternalLinkage);
  // Inlined, it would be optimized twice.
  kernel.addFnAttr(llvm::Attribute::NoInline);
  llvm::IRBuilder<> builder(kernel.getContext());
  llvm::Type *word = builder.getInt64Ty();
  auto *type = llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), word, word},
                                       /*isVarArg=*/false);
  llvm::Function *entry = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage,
                                                 entryName(kernel.getName()), kernel.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(kernel.getContext(), "", entry));
  llvm::SmallVector<llvm::Value *> arguments;
  for (llvm::Argument &parameter : llvm::drop_end(kernel.args(), 3)) {
    // A buffer that a kernel writes overlaps no other.
    if (parameter.getType()->isPointerTy())
      parameter.addAttr(llvm::Attribute::NoAlias);
    llvm::Value *slot = builder.CreateConstGEP1_64(word, entry->getArg(0), parameter.getArgNo());
    arguments.push_back(builder.CreateLoad(parameter.getType(), slot));
  }
  arguments.append({entry->getArg(1), entry->getArg(2), entry->getArg(0)});
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
}

} // namespace

mlir::LogicalResult generateHostCode(Kernels kernels, format::ProgramT &program,
                                     llvm::function_ref<mlir::LogicalResult()> meanwhile) {
  if (kernels.empty())
    return meanwhile();
  mlir::OwningOpRef module = mlir::ModuleOp::create(kernels.front()->getLoc());
  for (mlir::func::FuncOp kernel : kernels)
    emitHostKernel(KernelSource(kernel), *module);
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translateToLlvm(*module, MathLibrary::Libm, context);
  if (!code)
    return mlir::failure();
  for (mlir::func::FuncOp kernel : kernels)
    addEntry(*code->getFunction(kernel.getName()));
  for (llvm::Function &function : *code)
    function.setDoesNotThrow();
  keepGatherLoops(*code);

  uint8_t level = hostLevel();
  inlineElementaryFunctions(*code, /*hasFma=*/level >= 3);
  Machine machine{"x86_64-unknown-linux-gnu",
                  level == 1 ? "x86-64" : "x86-64-v" + std::to_string(level), "",
                  llvm::CodeGenFileType::ObjectFile};
  LinkedImage linked;
  std::string problem;
  auto compileAndLink = [&] {
    llvm::Expected<std::string> object = machine.compile(*code);
    problem = llvm::toString(object ? linkImage(*object).moveInto(linked) : object.takeError());
  };
  mlir::LogicalResult other = mlir::success();
  runBeside(compileAndLink, [&] { other = meanwhile(); });
  if (mlir::failed(other))
    return mlir::failure();
  if (!problem.empty())
    return mlir::emitError(module->getLoc(), problem);
  for (auto [index, record] : llvm::enumerate(program.kernels))
    record->host_entry = linked.symbols.at(entryName(mlir::func::FuncOp(kernels[index]).getName()));
  linked.code.level = level;
  program.host_code = std::make_unique<format::HostCodeT>(std::move(linked.code));
  return mlir::success();
}

} // namespace sluice::codegen
