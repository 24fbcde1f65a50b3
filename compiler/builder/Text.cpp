#include "compiler/builder/Text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <array>
#include <charconv>
#include <cmath>

namespace sluice::builder {
namespace {

std::string listSizes(const Shape &shape) {
  return listed(shape, [](int64_t size) { return size == dynamic ? "?" : std::to_string(size); });
}

/// MLIR has no names for these, but takes their bits.
uint64_t bitsOfNonFinite(double number, DType dtype) {
  unsigned width = 8 * bytesOf(dtype);
  unsigned exponent = dtype == DType::Float16 ? 5 : dtype == DType::Float64 ? 11 : 8;
  unsigned ones = exponent + (std::isnan(number) ? 1 : 0);
  uint64_t sign = std::signbit(number) ? 1 : 0;
  return sign << (width - 1) | ((uint64_t{1} << ones) - 1) << (width - 1 - ones);
}

} // namespace

Piece::Piece(Storage storage)
    : text(std::array{"dense", "row-sparse", "CSR", "a state"}[static_cast<size_t>(storage)]) {}

Piece::Piece(const Shape &shape)
    : text("(" + listSizes(shape) + (shape.size() == 1 ? ",)" : ")")) {}

Piece::Piece(const Type &type) : text(numpyName(type.dtype)) {
  if (!type.shape.empty())
    text += "[" + listSizes(type.shape) + "]";
  if (type.storage == Storage::RowSparse || type.storage == Storage::Csr)
    text = Piece(type.storage).text + " " + text;
}

std::string fillPattern(std::string_view pattern, std::initializer_list<Piece> pieces) {
  std::string filled;
  for (const Piece &piece : pieces) {
    size_t gap = pattern.find("{}");
    filled.append(pattern.substr(0, gap)).append(piece.text);
    pattern = pattern.substr(gap + 2);
  }
  return filled.append(pattern);
}

std::string listed(const std::vector<int64_t> &numbers) {
  return listed(numbers, [](int64_t number) { return number; });
}

std::string mlirString(std::string_view raw) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(raw, stream);
  return '"' + escaped + '"';
}

std::string floatAttribute(double number, DType dtype) {
  if (!std::isfinite(number))
    return text("0x{} : {}", llvm::utohexstr(bitsOfNonFinite(number, dtype)), mlirType({dtype}));
  std::array<char, 32> buffer{};
  char *first = buffer.data();
  std::string digits(
      first,
      std::to_chars(first, first + buffer.size(), number, std::chars_format::scientific).ptr);
  if (digits.find('.') == std::string::npos)
    digits.insert(digits.find('e'), ".0");
  return text("{} : {}", digits, mlirType({dtype}));
}

} // namespace sluice::builder
