#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::formats {

/// Fails for what would stop `writeFile` and can be known ahead, such as a missing folder.
void checkWritable(const std::string &path);

/// Whether `path` leads to the file or pipe that standard output is redirected to.
bool isStandardOutput(const std::string &path);

/// Files that are replaced together. Each is written beside its place, and none is moved there
/// before all are on the disk, so a failure leaves the earlier files whole and of one piece.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Writes the pieces one after the other. Links are followed. A device or a pipe gets them at
  /// once.
  void write(const std::string &path, std::initializer_list<std::string_view> pieces);
  void commit();

private:
  struct Draft {
    std::string path, target;
  };
  std::vector<Draft> drafts;
};

/// Replaces one file so.
void writeFile(const std::string &path, std::initializer_list<std::string_view> pieces);

} // namespace sluice::formats
