#pragma once

#include "tools/formats/FieldReader.h"

#include <cstdint>

namespace sluice::formats {

/// The banner and the size line of a Matrix Market file.
struct MatrixMarketHeader {
  enum class Layout { Coordinate, Array };
  enum class Field { Real, Complex, Integer, Unsigned, Pattern };
  enum class Symmetry { General, Symmetric, Hermitian, Skew };

  Layout layout;
  Field field;
  Symmetry symmetry;
  int64_t rows;
  int64_t columns;
  /// How many the file lists, which leaves out those that symmetry implies.
  int64_t entries;
};

MatrixMarketHeader readMatrixMarketHeader(FieldReader &reader);

} // namespace sluice::formats
