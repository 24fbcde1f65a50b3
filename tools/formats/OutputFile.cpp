#include "tools/formats/OutputFile.h"

#include "tools/formats/Error.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

namespace sluice::formats {
namespace {

namespace fs = std::filesystem;
using Pieces = std::initializer_list<std::string_view>;

void require(bool succeeded) {
  if (!succeeded)
    fail("cannot write: {}", std::strerror(errno));
}

auto openStream(const fs::path &path, const char *mode) {
  std::unique_ptr<FILE, int (*)(FILE *)> stream(std::fopen(path.c_str(), mode), std::fclose);
  require(stream != nullptr);
  return stream;
}

void writePieces(FILE *stream, Pieces pieces) {
  for (std::string_view piece : pieces)
    require(piece.empty() || std::fwrite(piece.data(), piece.size(), 1, stream) == 1);
  require(std::fflush(stream) == 0);
}

fs::path folderOf(const fs::path &path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Where the bytes for a path go.
struct Destination {
  explicit Destination(const std::string &name) : path(name) {
    constexpr int mostLinks = 40;
    std::error_code ignored;
    for (int links = 0; links < mostLinks; ++links) {
      status = fs::symlink_status(path, ignored);
      // A link under /proc stands for an open descriptor, not for the name that it shows.
      if (!fs::is_symlink(status) ||
          fs::canonical(folderOf(path), ignored).string().starts_with("/proc/"))
        break;
      path = folderOf(path) / fs::read_symlink(path, ignored);
    }
  }

  bool isReplaceable() const { return !fs::exists(status) || fs::is_regular_file(status); }

  void check() const {
    if (fs::is_directory(status))
      fail("cannot write: it is a folder");
    // Renaming would get around a read-only file's protection.
    if (status.type() != fs::file_type::not_found)
      require(access(path.c_str(), W_OK) == 0);
    if (!isReplaceable())
      return;
    std::error_code ignored;
    if (!fs::is_directory(folderOf(path), ignored))
      fail("cannot write: there is no folder '{}'", folderOf(path).string());
    require(access(folderOf(path).c_str(), W_OK) == 0);
  }

  fs::path draftPath() const {
    std::random_device random;
    return folderOf(path) / fmt::format(".sluice-{:08x}{:08x}", random(), random());
  }

  fs::path path;
  fs::file_status status;
};

} // namespace

void checkWritable(const std::string &path) {
  if (!isStandardOutput(path))
    withContext(path, [&] { Destination(path).check(); });
}

bool isStandardOutput(const std::string &path) {
  struct stat named, output;
  return stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         named.st_dev == output.st_dev && named.st_ino == output.st_ino && !S_ISCHR(named.st_mode);
}

OutputFiles::~OutputFiles() {
  for (const Draft &draft : drafts)
    unlink(draft.path.c_str());
}

void OutputFiles::write(const std::string &path, Pieces pieces) {
  checkWritable(path);
  withContext(path, [&] {
    // Opening it again would lose its position, and with that what has been written so far.
    if (isStandardOutput(path))
      return writePieces(stdout, pieces);
    Destination destination(path);
    if (!destination.isReplaceable())
      return writePieces(openStream(destination.path, "wb").get(), pieces);
    fs::path draft = destination.draftPath();
    auto stream = openStream(draft, "wbx");
    drafts.push_back({draft, destination.path});
    // Some file systems keep no permissions, which is no reason to fail.
    std::error_code ignored;
    if (fs::exists(destination.status))
      fs::permissions(draft, destination.status.permissions(), ignored);
    writePieces(stream.get(), pieces);
    require(fsync(fileno(stream.get())) == 0);
  });
}

void OutputFiles::commit() {
  for (const Draft &draft : drafts)
    withContext(draft.target,
                [&] { require(std::rename(draft.path.c_str(), draft.target.c_str()) == 0); });
  drafts.clear();
}

void writeFile(const std::string &path, Pieces pieces) {
  OutputFiles files;
  files.write(path, pieces);
  files.commit();
}

} // namespace sluice::formats
