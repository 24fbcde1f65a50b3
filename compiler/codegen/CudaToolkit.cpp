#include "compiler/codegen/CudaToolkit.h"

#include <llvm/ADT/ScopeExit.h>

#include <dlfcn.h>

#if SLUICE_HAS_CUDA

#define NVJITLINK_NO_INLINE
#include <nvJitLink.h>

// Built in, so that compiling needs no toolkit. The bitcode reader wants aligned words.
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "libdeviceBegin: .incbin \"" SLUICE_LIBDEVICE "\"\n"
    "libdeviceEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char libdeviceBegin[], libdeviceEnd[];

namespace sluice::codegen {
namespace {

/// Opened on first use: the library is large, and many machines that compile do not have it.
template <typename Function>
Function *find(const char *name) {
  static void *library = [] {
    void *found = dlopen("libnvJitLink.so.13", RTLD_LAZY | RTLD_LOCAL);
    return found ? found : dlopen(SLUICE_NVJITLINK, RTLD_LAZY | RTLD_LOCAL);
  }();
  return library ? reinterpret_cast<Function *>(dlsym(library, name)) : nullptr;
}

#define NVJITLINK(name) find<decltype(__nvJitLink##name##_13_0)>("__nvJitLink" #name "_13_0")

llvm::Error describeFailure(nvJitLinkHandle link) {
  size_t size = 0;
  NVJITLINK(GetErrorLogSize)(link, &size);
  std::vector<char> log(size + 1);
  NVJITLINK(GetErrorLog)(link, log.data());
  return llvm::createStringError(llvm::Twine("cannot assemble the GPU code: ") + log.data());
}

} // namespace

llvm::StringRef libdevice() {
  return {libdeviceBegin, static_cast<size_t>(libdeviceEnd - libdeviceBegin)};
}

llvm::Expected<std::vector<uint8_t>> assemble(const std::string &ptx, unsigned architecture) {
  std::string target = "-arch=sm_" + std::to_string(architecture);
  // Half of a compile is spent here, and the kernels can be assembled side by side.
  std::array options = {target.c_str(), "-no-cache", "-Xptxas=--split-compile=4"};
  nvJitLinkHandle link = nullptr;
  llvm::scope_exit destroy([&] {
    if (link)
      NVJITLINK(Destroy)(&link);
  });
  auto *create = NVJITLINK(Create);
  if (!create || create(&link, options.size(), options.data()) != NVJITLINK_SUCCESS)
    return std::vector<uint8_t>();

  size_t size = 0;
  if (NVJITLINK(AddData)(link, NVJITLINK_INPUT_PTX, ptx.c_str(), ptx.size() + 1, "sluice") ||
      NVJITLINK(Complete)(link) || NVJITLINK(GetLinkedCubinSize)(link, &size))
    return describeFailure(link);
  std::vector<uint8_t> cubin(size);
  if (NVJITLINK(GetLinkedCubin)(link, cubin.data()))
    return describeFailure(link);
  return cubin;
}

} // namespace sluice::codegen

#else

namespace sluice::codegen {

llvm::StringRef libdevice() { return {}; }

llvm::Expected<std::vector<uint8_t>> assemble(const std::string &, unsigned) {
  return std::vector<uint8_t>();
}

} // namespace sluice::codegen

#endif
