// The linker sends each call of CUDA here, and `dlsym` those of cuBLASLt and cuFFT. All take only
// integers and pointers, so on x86-64 one signature can pass any of them on.

#include "test/runtime/faults/Faults.h"

#include <array>
#include <string>
#include <utility>

#include <cuda_runtime_api.h>

#define SLUICE_WORDS                                                                               \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l,  \
      Word m, Word n, Word o, Word p
#define SLUICE_PASS_WORDS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

namespace sluice::test::faults {
namespace {

using Word = uint64_t;
using Function = int(SLUICE_WORDS);

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  for (std::string_view word : words)
    if (name.find(word) != std::string_view::npos)
      return true;
  return false;
}

bool releases(std::string_view name) {
  return mentions(name, {"Destroy", "Free", "Unload", "Release"});
}

/// A capture that ends well becomes a graph, and a graph owns its conditions.
int changeInHandles(std::string_view name, bool hasSucceeded) {
  if (releases(name) || (name == "cudaStreamEndCapture" && !hasSucceeded))
    return -1;
  bool acquires =
      mentions(name, {"Create", "alloc", "Alloc", "Instantiate", "LoadData", "BeginCapture"});
  return hasSucceeded && acquires && !mentions(name, {"Conditional", "AutoAllocation"});
}

/// Out of memory, after which handles must stay usable, unless the call only waits.
int errorFor(std::string_view name) {
  constexpr int cufftAllocFailed = 2, cublasAllocFailed = 3;
  if (name.starts_with("cufft"))
    return cufftAllocFailed;
  if (name.starts_with("cublas"))
    return cublasAllocFailed;
  return mentions(name, {"Synchronize", "Query"}) ? cudaErrorUnknown : cudaErrorMemoryAllocation;
}

int intercept(const char *name, Function *real, SLUICE_WORDS) {
  bool fails = strikes(name);
  Exposure hidden(false);
  // As with a real failure, these have their effect all the same.
  bool endsCapture = std::string_view(name) == "cudaStreamEndCapture";
  if (fails && !releases(name) && !endsCapture && !mentions(name, {"Synchronize"}))
    return errorFor(name);
  int status = real(SLUICE_PASS_WORDS);
  countHandles(changeInHandles(name, status == 0));
  if (fails && endsCapture && status == 0)
    cudaGraphDestroy(std::exchange(*reinterpret_cast<cudaGraph_t *>(b), nullptr));
  return fails ? errorFor(name) : status;
}

struct VendorFunction {
  std::string name;
  Function *real = nullptr;
};

std::array<VendorFunction, 64> vendorFunctions;
const char *hiddenLibrary = nullptr;

template <size_t slot>
int callVendor(SLUICE_WORDS) {
  const auto &[name, real] = vendorFunctions[slot];
  return intercept(name.c_str(), real, SLUICE_PASS_WORDS);
}

template <size_t... slots>
Function *standIn(size_t slot, std::index_sequence<slots...>) {
  return std::array{callVendor<slots>...}.at(slot);
}

} // namespace

void hideLibrary(const char *word) { hiddenLibrary = word; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

#define SLUICE_INTERCEPT(name)                                                                     \
  Function __real_##name;                                                                          \
  int __wrap_##name(SLUICE_WORDS) { return intercept(#name, __real_##name, SLUICE_PASS_WORDS); }
#include "test/runtime/faults/CudaCalls.inc"

void *__real_dlopen(const char *file, int flags);

void *__wrap_dlopen(const char *file, int flags) {
  bool isHidden = file && hiddenLibrary && mentions(file, {hiddenLibrary});
  return __real_dlopen(isHidden ? "libsluice-absent.so" : file, flags);
}

void *__real_dlsym(void *library, const char *symbol);

void *__wrap_dlsym(void *library, const char *symbol) {
  static size_t slots = 0;
  Exposure hidden(false);
  void *real = __real_dlsym(library, symbol);
  if (!real || !mentions(symbol, {"cublas", "cufft"}) || mentions(symbol, {"GetStatus"}))
    return real;
  vendorFunctions.at(slots) = {symbol, reinterpret_cast<Function *>(real)};
  return reinterpret_cast<void *>(
      standIn(slots++, std::make_index_sequence<vendorFunctions.size()>()));
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

} // namespace sluice::test::faults
