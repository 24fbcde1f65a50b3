// An NVTX tool, loaded through NVTX_INJECTION64_PATH, that prints each range to standard error.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

int push(const char *name) { return std::fprintf(stderr, "push %s\n", name); }

int pop() { return std::fputs("pop\n", stderr); }

} // namespace

extern "C" [[gnu::visibility("default")]] int
// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name.
InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find) {
  const auto *callbacks = static_cast<const NvtxExportTableCallbacks *>(find(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size))
    return 0;
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
