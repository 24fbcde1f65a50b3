#include "tools/formats/NpyHeader.h"

#include "tools/formats/Error.h"
#include "tools/formats/Limits.h"

#include <fmt/ranges.h>

#include <bit>
#include <charconv>
#include <set>

namespace sluice::formats {
namespace {

constexpr char nativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// Parses the Python dictionary that NumPy writes.
class DictionaryParser {
public:
  explicit DictionaryParser(std::string_view text) : rest(text) {}

  NpyHeader parse() {
    std::set<std::string_view> missing = {"descr", "fortran_order", "shape"};
    parseList("{", "}", [&] {
      std::string_view key = parseString();
      if (missing.erase(key) == 0)
        fail("the .npy header has an unknown or repeated key {}", excerpt(key));
      expect(":");
      if (key == "descr")
        parseElementType();
      else if (key == "shape")
        parseList("(", ")", [&] { parseSize(); });
      else if (accept("True"))
        header.fortranOrder = true;
      else
        expect("False");
    });
    skipSpace();
    if (!rest.empty())
      reject("its end");
    if (!missing.empty())
      fail("the .npy header has no '{}'", *missing.begin());
    return header;
  }

private:
  [[noreturn]] void reject(std::string_view expected) const {
    fail("the .npy header is damaged: expected {} at {}", expected, excerpt(rest));
  }

  void skipSpace() { rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size())); }

  bool accept(std::string_view token) {
    skipSpace();
    bool found = rest.starts_with(token);
    if (found)
      rest.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      reject(excerpt(token));
  }

  void parseList(std::string_view open, std::string_view close, auto parseItem) {
    expect(open);
    while (!accept(close)) {
      parseItem();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    for (std::string_view quote : {"'", "\""}) {
      if (!accept(quote))
        continue;
      std::string_view text = rest.substr(0, rest.find(quote));
      rest.remove_prefix(text.size());
      expect(quote);
      return text;
    }
    reject("a string");
  }

  void parseSize() {
    int64_t size = 0;
    auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
    if (error != std::errc() || size < 0)
      reject("a size");
    rest.remove_prefix(end - rest.data());
    accept("L"); // Python 2 marks long integers so.
    if (header.shape.size() == maxRank)
      fail("the array has more than {} axes", maxRank);
    header.shape.push_back(size);
  }

  void parseElementType() {
    if (accept("["))
      fail("record arrays are not supported; save one field as a plain array");
    std::string_view name = parseString();
    std::string_view code = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O'))
      fail("object arrays are not supported; save an array of numbers");
    const char *end = code.data() + code.size();
    if (code.empty() || std::from_chars(code.data() + 1, end, header.size).ptr != end)
      fail("the element type {} is not supported", excerpt(name));
    header.kind = code.front();
    header.swapped = name.find_first_of("<>") == 0 && name.front() != nativeOrder;
  }

  std::string_view rest;
  NpyHeader header;
};

std::string_view take(ByteStream &stream, size_t size) {
  std::string_view bytes = stream.peek(size).substr(0, size);
  if (bytes.size() < size)
    fail("the .npy header is cut short");
  stream.skip(size);
  return bytes;
}

size_t takeLittleEndian(ByteStream &stream, size_t size) {
  size_t number = 0;
  for (size_t i = 0; i < size; ++i)
    number |= size_t{static_cast<uint8_t>(take(stream, 1).front())} << (8 * i);
  return number;
}

} // namespace

NpyHeader readNpyHeader(ByteStream &stream) {
  if (take(stream, npyMagic.size()) != npyMagic)
    fail("not a .npy array");
  size_t major = takeLittleEndian(stream, 1);
  size_t minor = takeLittleEndian(stream, 1);
  if (major < 1 || major > 3 || minor != 0)
    fail(".npy version {}.{} is not supported; 1.0, 2.0 and 3.0 are", major, minor);
  size_t length = takeLittleEndian(stream, major == 1 ? 2 : 4);
  if (length > maxTextBytes)
    fail("the .npy header claims {} bytes; the limit is {}", length, maxTextBytes);
  return DictionaryParser(take(stream, length)).parse();
}

std::string encodeNpyHeader(char kind, size_t size, const Shape &shape) {
  constexpr size_t alignment = 64;
  constexpr size_t prefixSize = npyMagic.size() + 4;
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size == 1 ? '|' : nativeOrder, kind, size, fmt::join(shape, ", "),
                                 shape.size() == 1 ? "," : "");
  text.append(alignment - 1 - (prefixSize + text.size()) % alignment, ' ');
  text += '\n';
  std::string versionAndLength = {1, 0, static_cast<char>(text.size()),
                                  static_cast<char>(text.size() >> 8)};
  return std::string(npyMagic) + versionAndLength + text;
}

} // namespace sluice::formats
