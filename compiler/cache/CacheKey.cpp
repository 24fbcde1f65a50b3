#include "compiler/cache/CacheKey.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/TargetParser/Host.h>

#include <link.h>

/// The linker gives this name to the header of the library that refers to it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace sluice::cache {
namespace {

/// The notes of this library hold its build id, so they tell apart two builds of one version.
std::string notesOfThisLibrary() {
  const auto *base = reinterpret_cast<const char *>(&__ehdr_start);
  llvm::ArrayRef segments(reinterpret_cast<const ElfW(Phdr) *>(base + __ehdr_start.e_phoff),
                          __ehdr_start.e_phnum);
  std::string notes;
  for (const auto &segment : segments)
    if (segment.p_type == PT_NOTE)
      notes.append(base + segment.p_vaddr, segment.p_memsz);
  return notes;
}

template <typename Number>
std::string spell(std::optional<Number> number) {
  return number ? std::to_string(*number) : "";
}

} // namespace

std::string digestOf(llvm::ArrayRef<llvm::StringRef> fields) {
  llvm::BLAKE3 hash;
  for (llvm::StringRef field : fields) {
    hash.update(std::to_string(field.size()) + ":");
    hash.update(field);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

std::string keyOf(std::string_view source, const CompileOptions &options) {
  // A virtual machine may hide features that its processor's name promises.
  static const std::string machine = [] {
    std::vector<std::string> features;
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      if (feature.getValue())
        features.push_back(feature.getKey().str());
    llvm::sort(features);
    return digestOf({notesOfThisLibrary(), llvm::join(features, ",")});
  }();
  // This stops compiling when an option is added.
  const auto &[sourceName, targets, output, sync, maxHostSyncs, streams, memoryLimit] = options;
  return digestOf({machine, source, sourceName,
                   digestOf(llvm::to_vector_of<llvm::StringRef>(targets)),
                   std::to_string(static_cast<int>(output)), std::to_string(static_cast<int>(sync)),
                   spell(maxHostSyncs), std::to_string(streams), spell(memoryLimit)});
}

} // namespace sluice::cache
