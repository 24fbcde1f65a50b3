#include "tools/formats/InputFile.h"

#include "tools/formats/Error.h"
#include "tools/formats/Limits.h"

#include <zlib.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <filesystem>
#include <memory>

namespace sluice::formats {
namespace {

size_t readSome(gzFile file, std::span<char> target) {
  int size = gzread(file, target.data(), std::min<size_t>(target.size(), INT_MAX));
  int status = Z_OK;
  gzerror(file, &status);
  if (status == Z_ERRNO)
    fail("cannot read: {}", std::strerror(errno));
  if (status == Z_MEM_ERROR)
    throw std::bad_alloc();
  if (status == Z_BUF_ERROR)
    fail("the gzip data is cut short");
  if (size < 0)
    fail("the gzip data is damaged");
  return size;
}

ByteStream::Length lengthOf(gzFile file, const std::string &path) {
  std::error_code error;
  size_t size = std::filesystem::file_size(path, error);
  // Files under /proc have the size 0, whatever they hold.
  if (error || size == 0)
    return {SIZE_MAX, false};
  bool isPlain = gzdirect(file) != 0;
  return {isPlain ? size : size * bestDeflateRatio, isPlain};
}

} // namespace

ByteStream openFile(const std::string &path) {
  gzFile opened = gzopen(path.c_str(), "rb");
  if (!opened)
    fail("cannot open: {}", std::strerror(errno));
  std::shared_ptr<gzFile_s> file(opened, gzclose);
  return ByteStream([file](std::span<char> target) { return readSome(file.get(), target); },
                    lengthOf(opened, path));
}

} // namespace sluice::formats
