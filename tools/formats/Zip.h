#pragma once

#include "tools/formats/ByteStream.h"

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct zip;

namespace sluice::formats {

inline constexpr std::string_view zipMagic = "PK";

class ZipReader {
public:
  /// Takes all of the stream, since an archive's directory is at its end.
  explicit ZipReader(ByteStream &stream);

  bool contains(const std::string &name) const;
  std::vector<std::string> names() const;

  /// The stream must not outlive the reader.
  ByteStream open(const std::string &name) const;

private:
  std::vector<char> bytes;
  std::unique_ptr<zip, void (*)(zip *)> archive;
};

struct ZipMember {
  std::string name;
  std::string content;
};

/// The bytes of an archive. It is not compressed, and equal members give equal bytes.
std::string encodeZip(std::span<const ZipMember> members);

} // namespace sluice::formats
