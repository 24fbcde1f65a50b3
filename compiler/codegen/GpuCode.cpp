#include "compiler/codegen/Codegen.h"
#include "compiler/codegen/CudaToolkit.h"
#include "compiler/codegen/GpuKernels.h"
#include "compiler/codegen/GpuThreads.h"
#include "compiler/codegen/Machine.h"
#include "compiler/codegen/ToLlvm.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

namespace sluice::codegen {
namespace {

void linkLibdevice(llvm::Module &code) {
  std::unique_ptr<llvm::Module> library = llvm::cantFail(llvm::getLazyBitcodeModule(
      llvm::MemoryBufferRef(libdevice(), "libdevice"), code.getContext()));
  code.setTargetTriple(library->getTargetTriple());
  code.setDataLayout(library->getDataLayout());
  llvm::Linker::linkModules(code, std::move(library), llvm::Linker::LinkOnlyNeeded);
}

/// Parameters are never marked noalias. LLVM would then load them through the non-coherent cache,
/// which may hold what the kernel ahead had not yet written when this one started.
void exportKernels(llvm::Module &code, const format::ProgramT &program, unsigned architecture) {
  for (llvm::GlobalValue &value : code.global_values())
    if (!value.isDeclaration())
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (const auto &kernel : program.kernels) {
    for (const auto &variant : kernel->gpu_variants) {
      if (variant->architecture != architecture)
        continue;
      llvm::Function *function = code.getFunction(variant->symbol);
      function->setLinkage(llvm::GlobalValue::ExternalLinkage);
      function->setCallingConv(llvm::CallingConv::PTX_Kernel);
      function->setConvergent();
      function->addFnAttr("nvvm.maxntid",
                          std::to_string(std::max(format::blockThreads, variant->row_threads)));
      if (variant->row_blocks > 1)
        function->addFnAttr("nvvm.cluster_dim", "1,1," + std::to_string(variant->row_blocks));
    }
  }
}

} // namespace

mlir::LogicalResult generateGpuCode(mlir::Location plan, Kernels kernels, unsigned architecture,
                                    format::ProgramT &program) {
  mlir::OwningOpRef module = mlir::ModuleOp::create(plan);
  llvm::StringMap<stream::LaunchOp> launches;
  if (!kernels.empty())
    kernels.front()->getParentOp()->walk(
        [&](stream::LaunchOp launch) { launches[launch.getKernel()] = launch; });
  for (auto [index, record] : llvm::enumerate(program.kernels)) {
    mlir::func::FuncOp kernel = kernels[index];
    emitGpuVariants(KernelSource(kernel), launches.at(kernel.getName()), *module, architecture,
                    *record);
  }
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translateToLlvm(*module, MathLibrary::Libdevice, context);
  if (!code)
    return mlir::failure();
  linkLibdevice(*code);
  exportKernels(*code, program, architecture);

  auto gpu = std::make_unique<format::GpuCodeT>();
  gpu->architecture = architecture;
  // Later GPUs run the PTX of the last architecture that gave us something to use.
  Machine machine{"nvptx64-nvidia-cuda", architecture >= hopper ? "sm_90" : "sm_80", "+ptx80",
                  llvm::CodeGenFileType::AssemblyFile};
  if (llvm::Error error = machine.compile(*code).moveInto(gpu->ptx))
    return mlir::emitError(plan, llvm::toString(std::move(error)));
  if (llvm::Error error = assemble(gpu->ptx, architecture).moveInto(gpu->cubin))
    return mlir::emitError(plan, llvm::toString(std::move(error)));
  program.gpu_code.push_back(std::move(gpu));
  return mlir::success();
}

} // namespace sluice::codegen
