#include "tools/formats/Zip.h"

#include "tools/formats/Error.h"
#include "tools/formats/Limits.h"

#include <zip.h>

#include <cstdint>
#include <ctime>

namespace sluice::formats {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t *)>;
using Source = std::unique_ptr<zip_source_t, void (*)(zip_source_t *)>;

Source borrowBytes(std::span<const char> bytes) {
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  if (!source)
    throw std::bad_alloc();
  return source;
}

Archive openArchive(const Source &source, int flags) {
  Archive archive(zip_open_from_source(source.get(), flags, nullptr), zip_discard);
  if (!archive)
    fail("the zip archive is damaged or cut short");
  // The archive has taken over one reference, and `source` still drops its own.
  zip_source_keep(source.get());
  return archive;
}

void require(bool succeeded, const Archive &archive) {
  if (!succeeded)
    fail("zip archive: {}", zip_strerror(archive.get()));
}

void addMember(const Archive &archive, const ZipMember &member) {
  Source content = borrowBytes(member.content);
  zip_int64_t index = zip_file_add(archive.get(), member.name.c_str(), content.get(), 0);
  require(index >= 0, archive);
  zip_source_keep(content.get());
  require(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0, archive);
  // Zip files hold local time, from 1980 on.
  std::tm epoch = {};
  epoch.tm_year = 80;
  epoch.tm_mday = 1;
  epoch.tm_isdst = -1;
  require(zip_file_set_mtime(archive.get(), index, std::mktime(&epoch), 0) == 0, archive);
}

std::string contentOf(const Source &source) {
  zip_stat_t status;
  if (zip_source_stat(source.get(), &status) == 0 && zip_source_open(source.get()) == 0) {
    std::string bytes(status.size, '\0');
    if (zip_source_read(source.get(), bytes.data(), bytes.size()) == std::ssize(bytes))
      return bytes;
  }
  fail("zip archive: {}", zip_error_strerror(zip_source_error(source.get())));
}

} // namespace

ZipReader::ZipReader(ByteStream &stream)
    : bytes(stream.readUpTo<char>(SIZE_MAX)), archive(openArchive(borrowBytes(bytes), ZIP_RDONLY)) {
}

bool ZipReader::contains(const std::string &name) const {
  return zip_name_locate(archive.get(), name.c_str(), 0) >= 0;
}

std::vector<std::string> ZipReader::names() const {
  std::vector<std::string> all;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index)
    if (const char *name = zip_get_name(archive.get(), index, 0))
      all.emplace_back(name);
  return all;
}

ByteStream ZipReader::open(const std::string &name) const {
  if (!contains(name))
    fail("missing from the archive");
  zip_file_t *opened = zip_fopen(archive.get(), name.c_str(), 0);
  require(opened != nullptr, archive);
  std::shared_ptr<zip_file_t> file(opened, zip_fclose);
  zip_stat_t status;
  require(zip_stat(archive.get(), name.c_str(), 0, &status) == 0, archive);
  auto readSome = [file](std::span<char> target) -> size_t {
    zip_int64_t size = zip_fread(file.get(), target.data(), target.size());
    if (size < 0)
      fail("the data is damaged: {}", zip_file_strerror(file.get()));
    return size;
  };
  return ByteStream(readSome,
                    {std::min<size_t>(status.size, bytes.size() * bestDeflateRatio), false});
}

std::string encodeZip(std::span<const ZipMember> members) {
  Source output = borrowBytes({});
  Archive archive = openArchive(output, ZIP_TRUNCATE);
  for (const ZipMember &member : members)
    addMember(archive, member);
  require(zip_close(archive.get()) == 0, archive);
  // Closing has freed it.
  std::ignore = archive.release();
  return contentOf(output);
}

} // namespace sluice::formats
