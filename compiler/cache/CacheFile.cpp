#include "compiler/cache/CacheFile.h"

#include "compiler/cache/CacheKey.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>

#include <fcntl.h>

namespace sluice::cache {

namespace fs = llvm::sys::fs;

std::optional<std::string> readEntry(const std::filesystem::path &folder, const std::string &key) {
  // A mapped file that another process cuts short would crash this one.
  auto file = llvm::MemoryBuffer::getFile((folder / key).string(), /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  llvm::StringRef content = (*file)->getBuffer(), body = content.substr(key.size());
  if (!content.starts_with(digestOf({key, body})))
    return std::nullopt;
  return body.str();
}

llvm::Error writeEntry(const std::filesystem::path &folder, const std::string &key,
                       const std::string &body) {
  std::string path = (folder / key).string();
  std::error_code error =
      fs::create_directories(folder.string(), /*IgnoreExisting=*/true, fs::owner_all);
  // LLVM's TempFile would install signal handlers in the host program.
  std::string draft = path + ".XXXXXX";
  int descriptor = error ? -1 : mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0)
    return llvm::errorCodeToError(error ? error : llvm::errnoAsErrorCode());

  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << digestOf({key, body}) << body;
  out.close();
  error = out.has_error() ? out.error() : fs::rename(draft, path);
  out.clear_error();
  if (error)
    std::ignore = fs::remove(draft);
  return llvm::errorCodeToError(error);
}

} // namespace sluice::cache
