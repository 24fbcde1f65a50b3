#include "tools/formats/MatrixMarket.h"

#include "tools/formats/Coordinates.h"
#include "tools/formats/FieldReader.h"
#include "tools/formats/MatrixMarketHeader.h"

#include <algorithm>
#include <limits>

namespace sluice::formats {
namespace {

using Layout = MatrixMarketHeader::Layout;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

/// A file that says "symmetric" but lists both triangles would otherwise read as twice itself.
void checkListedOnce(const Coordinates &entries) {
  std::vector<std::pair<int64_t, int64_t>> upper;
  for (size_t i = 0; i < entries.rows.size(); ++i)
    if (entries.rows[i] < entries.columns[i])
      upper.emplace_back(entries.rows[i], entries.columns[i]);
  std::ranges::sort(upper);
  for (size_t i = 0; i < entries.rows.size(); ++i)
    if (std::ranges::binary_search(upper, std::pair(entries.columns[i], entries.rows[i])))
      fail("a symmetric matrix lists each pair once, but both ({0}, {1}) and ({1}, {0}) are there",
           entries.rows[i] + 1, entries.columns[i] + 1);
}

/// Reads what follows the header.
template <typename T>
class BodyReader {
public:
  BodyReader(FieldReader &reader, const MatrixMarketHeader &header)
      : reader(reader), header(header), shape{header.rows, header.columns} {}

  Value read() { return header.layout == Layout::Array ? readArray() : readCoordinates(); }

private:
  bool isSkew() const { return header.symmetry == Symmetry::Skew; }
  T mirrored(T value) const {
    if constexpr (isComplex<T>)
      if (header.symmetry == Symmetry::Hermitian)
        return std::conj(value);
    return isSkew() ? -value : value;
  }

  void forEachEntry(auto readEntry) {
    for (int64_t done = 0; done < header.entries; ++done) {
      if (!reader.nextDataLine())
        reader.reject("the header claims {} entries, but the file ends after {}", header.entries,
                      done);
      readEntry();
      reader.endLine();
    }
    if (reader.nextDataLine())
      reader.reject("more entries follow the {} that the header claims", header.entries);
  }

  int64_t readIndex(std::string_view what, int64_t limit) {
    auto index = reader.number<int64_t>(what);
    if (index < 1 || index > limit)
      reader.reject("{} {} is out of range [1, {}]", what, index, limit);
    return index - 1;
  }

  T readElement() {
    if constexpr (isComplex<T>) {
      auto real = reader.number<double>("real part");
      return {real, reader.number<double>("imaginary part")};
    } else {
      T value = header.field == Field::Pattern ? 1 : reader.number<T>("value");
      if (std::is_integral_v<T> && isSkew() && value == std::numeric_limits<T>::min())
        reader.reject("the negative of {} does not fit {}", value, elementName<T>());
      return value;
    }
  }

  Value readCoordinates() {
    Coordinates entries = {shape, {}, {}, {}};
    auto &values = entries.elements.emplace<std::vector<T>>();
    forEachEntry([&] {
      entries.rows.push_back(readIndex("row", header.rows));
      entries.columns.push_back(readIndex("column", header.columns));
      values.push_back(readElement());
      if (isSkew() && entries.rows.back() == entries.columns.back() && values.back() != T())
        reader.reject("the diagonal of a skew-symmetric matrix must be 0");
    });
    if (header.symmetry != Symmetry::General) {
      checkListedOnce(entries);
      for (int64_t i = 0; i < header.entries; ++i) {
        if (entries.rows[i] == entries.columns[i])
          continue;
        entries.rows.push_back(entries.columns[i]);
        entries.columns.push_back(entries.rows[i]);
        values.push_back(mirrored(values[i]));
      }
    }
    return assembleCsr(entries);
  }

  Value readArray() {
    std::vector<T> values;
    forEachEntry([&] { values.push_back(readElement()); });
    if (header.symmetry == Symmetry::General)
      return {.shape = shape, .elements = toRowMajor(std::move(values), shape)};

    // The file has the lower triangle, column by column.
    int64_t size = header.rows;
    std::vector<T> matrix(size * size);
    auto next = values.begin();
    for (int64_t column = 0; column < size; ++column) {
      for (int64_t row = isSkew() ? column + 1 : column; row < size; ++row, ++next) {
        matrix[column * size + row] = mirrored(*next);
        matrix[row * size + column] = *next;
      }
    }
    return {.shape = shape, .elements = std::move(matrix)};
  }

  FieldReader &reader;
  MatrixMarketHeader header;
  Shape shape;
};

} // namespace

Value readMatrixMarket(ByteStream &stream) {
  FieldReader reader(stream);
  MatrixMarketHeader header = readMatrixMarketHeader(reader);
  stream.requireRoomFor(header.entries, 1, "entries");
  Value matrix = header.field == Field::Real ? BodyReader<double>(reader, header).read()
                 : header.field == Field::Complex
                     ? BodyReader<std::complex<double>>(reader, header).read()
                 : header.field == Field::Unsigned ? BodyReader<uint64_t>(reader, header).read()
                                                   : BodyReader<int64_t>(reader, header).read();
  matrix.mayBeVector = true;
  return matrix;
}

} // namespace sluice::formats
