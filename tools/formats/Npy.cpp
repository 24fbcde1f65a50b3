#include "tools/formats/Npy.h"

#include "tools/formats/Error.h"
#include "tools/formats/NpyHeader.h"

#include <algorithm>

namespace sluice::formats {
namespace {

constexpr char bytesKind = 'S';
constexpr char unicodeKind = 'U';

template <typename T>
std::vector<T> readData(ByteStream &stream, size_t count, bool swapped) {
  stream.requireRoomFor(count, sizeof(T), "elements");
  std::vector<T> data = stream.readUpTo<T>(count);
  if (data.size() < count)
    fail("the header claims {} elements, but the data ends after {}", count, data.size());
  // Reaching the end also makes a compressed stream verify its checksum.
  if (!stream.peek(1).empty())
    fail("more data follows the {} elements that the header claims", count);
  constexpr size_t wordBytes = isComplex<T> ? sizeof(T) / 2 : sizeof(T);
  std::span<std::byte> bytes = std::as_writable_bytes(std::span(data));
  if (swapped)
    for (size_t first = 0; first < bytes.size(); first += wordBytes)
      std::ranges::reverse(bytes.subspan(first, wordBytes));
  return data;
}

template <typename Character>
std::string readText(ByteStream &stream, const NpyHeader &header) {
  std::string text;
  for (Character character : readData<Character>(stream, header.size, header.swapped))
    if (character != 0)
      text += character < 0x80 ? static_cast<char>(character) : '?';
  return text;
}

} // namespace

Value readNpy(ByteStream &stream) {
  NpyHeader header = readNpyHeader(stream);
  if (header.kind == bytesKind || header.kind == unicodeKind)
    fail("text arrays are not supported; save an array of numbers");
  auto kind = static_cast<ElementKind>(header.kind);
  // NumPy's own name for them, 'f16', would mislead.
  if ((kind == ElementKind::Float && header.size > sizeof(double)) ||
      (kind == ElementKind::Complex && header.size > 2 * sizeof(double)))
    fail("long doubles are not supported; save the array as float64 or complex128");
  auto type = findElementType(kind, header.size);
  if (!type || type == ElementType::BF16)
    fail("the element type {} is not supported",
         excerpt(header.kind + std::to_string(header.size)));

  Elements elements = zeros(*type, 0);
  std::visit(
      [&]<typename T>(std::vector<T> &data) {
        data = readData<T>(stream, elementCount(header.shape), header.swapped);
      },
      elements);
  if (header.fortranOrder)
    elements = toRowMajor(elements, header.shape);
  return {.shape = std::move(header.shape), .elements = std::move(elements)};
}

std::string npyHeaderFor(const Elements &elements, const Shape &shape) {
  const ElementTraits &traits = traitsOf(typeOf(elements));
  return encodeNpyHeader(static_cast<char>(traits.kind), traits.size, shape);
}

std::string readNpyText(ByteStream &stream) {
  NpyHeader header = readNpyHeader(stream);
  if ((header.kind != bytesKind && header.kind != unicodeKind) || elementCount(header.shape) != 1)
    fail("expected one string");
  return header.kind == bytesKind ? readText<uint8_t>(stream, header)
                                  : readText<uint32_t>(stream, header);
}

std::string encodeNpyText(std::string_view text) {
  Elements codePoints = std::vector<uint32_t>(text.begin(), text.end());
  return encodeNpyHeader(unicodeKind, text.size(), {}).append(bytesOf(codePoints));
}

} // namespace sluice::formats
