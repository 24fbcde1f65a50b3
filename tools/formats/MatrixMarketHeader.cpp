#include "tools/formats/MatrixMarketHeader.h"

#include "tools/formats/Shape.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>

namespace sluice::formats {
namespace {

using Layout = MatrixMarketHeader::Layout;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

template <typename Meaning>
Meaning readKeyword(FieldReader &reader, std::string_view what,
                    std::initializer_list<std::pair<std::string_view, Meaning>> keywords) {
  std::string word = lowerCase(reader.word(what));
  std::vector<std::string_view> known;
  for (auto [keyword, meaning] : keywords) {
    if (word == keyword)
      return meaning;
    known.push_back(keyword);
  }
  reader.reject("the {} must be one of {}; got {}", what, fmt::join(known, ", "), excerpt(word));
}

void readBanner(FieldReader &reader, MatrixMarketHeader &header) {
  std::string tag = reader.nextLine() ? lowerCase(reader.word("banner")) : "";
  if ((tag != "%%matrixmarket" && tag != "%matrixmarket") ||
      lowerCase(reader.word("object")) != "matrix")
    reader.reject("a Matrix Market file must start with '%%MatrixMarket matrix'");
  header.layout = readKeyword<Layout>(
      reader, "format", {{"coordinate", Layout::Coordinate}, {"array", Layout::Array}});
  header.field = readKeyword<Field>(reader, "field",
                                    {{"real", Field::Real},
                                     {"double", Field::Real},
                                     {"complex", Field::Complex},
                                     {"integer", Field::Integer},
                                     {"unsigned-integer", Field::Unsigned},
                                     {"pattern", Field::Pattern}});
  header.symmetry = readKeyword<Symmetry>(reader, "symmetry",
                                          {{"general", Symmetry::General},
                                           {"symmetric", Symmetry::Symmetric},
                                           {"hermitian", Symmetry::Hermitian},
                                           {"skew-symmetric", Symmetry::Skew}});
  reader.endLine();
  if (header.field == Field::Pattern && header.layout == Layout::Array)
    reader.reject("an array cannot be a pattern");
  if (header.symmetry == Symmetry::Skew &&
      (header.field == Field::Pattern || header.field == Field::Unsigned))
    reader.reject("a skew-symmetric matrix needs signed values");
}

int64_t readCount(FieldReader &reader, std::string_view what) {
  auto count = reader.number<int64_t>(what);
  if (count < 0)
    reader.reject("the {} cannot be negative, got {}", what, count);
  return count;
}

int64_t arrayEntries(const MatrixMarketHeader &header) {
  int64_t all = elementCount(Shape{header.rows, header.columns});
  if (header.symmetry == Symmetry::General)
    return all;
  return (header.symmetry == Symmetry::Skew ? all - header.rows : all + header.rows) / 2;
}

} // namespace

MatrixMarketHeader readMatrixMarketHeader(FieldReader &reader) {
  MatrixMarketHeader header = {};
  readBanner(reader, header);
  if (!reader.nextDataLine())
    reader.reject("the file ends before the line with its sizes");
  header.rows = readCount(reader, "row count");
  header.columns = readCount(reader, "column count");
  if (header.symmetry != Symmetry::General && header.rows != header.columns)
    reader.reject("a symmetric matrix must be square, got {} x {}", header.rows, header.columns);
  header.entries =
      header.layout == Layout::Array ? arrayEntries(header) : readCount(reader, "entry count");
  reader.endLine();
  return header;
}

} // namespace sluice::formats
