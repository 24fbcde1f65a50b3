#include "tools/formats/ValueFile.h"

#include "tools/formats/ElementConversion.h"
#include "tools/formats/Error.h"
#include "tools/formats/FieldReader.h"
#include "tools/formats/InputFile.h"
#include "tools/formats/MatrixMarket.h"
#include "tools/formats/Npy.h"
#include "tools/formats/NpyHeader.h"
#include "tools/formats/Npz.h"
#include "tools/formats/Safetensors.h"
#include "tools/formats/Zip.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace sluice::formats {
namespace {

bool startsLikeMatrixMarket(std::string_view start) {
  if (start.starts_with(byteOrderMark))
    start.remove_prefix(byteOrderMark.size());
  size_t first = start.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && start[first] == '%';
}

NamedValues unnamed(Value value) {
  NamedValues values;
  values[""] = std::move(value);
  return values;
}

std::string describeNames(const Names &names) {
  constexpr size_t mostListed = 8;
  std::vector<std::string> some;
  for (const std::string &name : names)
    if (some.size() < mostListed)
      some.push_back(excerpt(name));
  if (names.size() > mostListed)
    some.push_back(fmt::format("and {} more", names.size() - mostListed));
  return names.empty() ? "none" : fmt::format("{}", fmt::join(some, ", "));
}

NamedValues readFile(const std::string &path, const Choice &choose, bool needsNames) {
  return withContext(path, [&] {
    ByteStream stream = openFile(path);
    NamedValues values = readValues(stream, choose);
    if (needsNames && values.contains(""))
      fail("its value has no name; safetensors and numpy.savez give names");
    return values;
  });
}

} // namespace

NamedValues readValues(ByteStream &stream, const Choice &choose) {
  constexpr size_t enoughToTell = 1024;
  std::string_view start = stream.peek(enoughToTell);
  // It starts with a length, which may look like any of the others.
  if (startsLikeSafetensors(start))
    return readSafetensors(stream, choose);
  if (start.starts_with(npyMagic))
    return unnamed(readNpy(stream));
  if (start.starts_with(zipMagic))
    return readNpz(stream, choose);
  if (startsLikeMatrixMarket(start))
    return unnamed(readMatrixMarket(stream));
  if (start.empty())
    fail("the file is empty");
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    fail("UTF-16 text is not supported; save the file as UTF-8");
  if (constexpr size_t tarMagicAt = 257; start.find("ustar", tarMagicAt) == tarMagicAt)
    fail("a tar archive is not supported; unpack it first");
  fail("not a .npy, .npz, safetensors or Matrix Market file: it starts with {}", excerpt(start));
}

Value readValue(const std::string &path, const std::string &name, bool isRequired) {
  auto choose = [&](const Names &all) {
    if (all.contains(name))
      return Names{name};
    if (isRequired || all.size() != 1)
      fail("no tensor is named {}; write PATH:TENSOR for one of these: {}", excerpt(name),
           describeNames(all));
    return all;
  };
  return std::move(readFile(path, choose, isRequired).begin()->second);
}

NamedValues readValues(const std::string &path, const Names &names) {
  auto choose = [&](const Names &all) {
    Names both;
    std::ranges::set_intersection(all, names, std::inserter(both, both.end()));
    if (both.empty())
      fail("no tensor has the name of an argument; it holds {}", describeNames(all));
    return both;
  };
  return readFile(path, choose, /*needsNames=*/true);
}

void writeValue(OutputFiles &files, const std::string &path, const Value &value) {
  if (typeOf(value.elements) == ElementType::BF16) {
    Value wide = value;
    wide.elements = convertElements(std::move(wide.elements), ElementType::F32);
    return writeValue(files, path, wide);
  }
  if (value.storage == Storage::Dense)
    files.write(path, {npyHeaderFor(value.elements, value.shape), bytesOf(value.elements)});
  else
    files.write(path, {withContext(path, [&] { return encodeNpz(value); })});
}

} // namespace sluice::formats
