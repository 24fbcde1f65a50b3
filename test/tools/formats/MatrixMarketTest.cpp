#include "tools/formats/MatrixMarket.h"
#include "test/tools/formats/Testing.h"

#include <cmath>

namespace sluice::formats {
namespace {

/// `text` is what follows the first two words of the banner.
Value matrixIn(const std::string &text) {
  ByteStream stream = streamOf("%%MatrixMarket matrix " + text);
  return readMatrixMarket(stream);
}

TEST(MatrixMarket, SortsEntriesAddsRepeatsAndKeepsZeros) {
  Value matrix = matrixIn("coordinate real general\n3 4 4\n3 4 1.5\n1 2 0\n3 1 -2\n3 4 1\n");
  EXPECT_EQ(describe(matrix.type()), "csr f64[3, 4]");
  EXPECT_THAT(matrix.offsets, ElementsAre(0, 1, 1, 3));
  EXPECT_THAT(matrix.indices, ElementsAre(1, 0, 3));
  EXPECT_THAT(elementsOf<double>(matrix), ElementsAre(0, -2, 2.5));
}

TEST(MatrixMarket, AddsRepeatsAlikeInAnyOrder) {
  std::string header = "coordinate real general\n1 1 3\n";
  EXPECT_EQ(elementsOf<double>(matrixIn(header + "1 1 1e20\n1 1 1\n1 1 -1e20\n")),
            elementsOf<double>(matrixIn(header + "1 1 1e20\n1 1 -1e20\n1 1 1\n")));
}

TEST(MatrixMarket, MirrorsASymmetricPattern) {
  Value matrix = matrixIn("coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n");
  EXPECT_THAT(matrix.offsets, ElementsAre(0, 2, 3));
  EXPECT_THAT(matrix.indices, ElementsAre(0, 1, 0));
  EXPECT_THAT(elementsOf<int64_t>(matrix), ElementsAre(1, 1, 1));
}

TEST(MatrixMarket, NegatesTheMirrorOfASkewMatrix) {
  EXPECT_THAT(elementsOf<int64_t>(matrixIn("coordinate integer skew-symmetric\n2 2 1\n2 1 5\n")),
              ElementsAre(-5, 5));
  EXPECT_THAT(elementsOf<double>(matrixIn("array real skew-symmetric\n3 3\n1\n2\n3\n")),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
}

TEST(MatrixMarket, ReadsArraysColumnByColumn) {
  Value matrix = matrixIn("array integer general\n2 3\n1\n2\n3\n4\n5\n6\n");
  EXPECT_EQ(describe(matrix.type()), "i64[2, 3]");
  EXPECT_THAT(elementsOf<int64_t>(matrix), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(elementsOf<double>(matrixIn("array real symmetric\n2 2\n1\n2\n3\n")),
              ElementsAre(1, 2, 2, 3));
}

TEST(MatrixMarket, ReadsAMatrixWithNoEntries) {
  Value matrix = matrixIn("coordinate real general\n2 3 0\n");
  EXPECT_THAT(matrix.offsets, ElementsAre(0, 0, 0));
  EXPECT_THAT(matrix.indices, IsEmpty());
}

TEST(MatrixMarket, AcceptsFreeFormText) {
  Value matrix =
      matrixIn("Coordinate REAL General\r\n% comment\r\n\r\n 1\t4 4\r\n1 1 .5\r\n% among\r\n"
               "  1 2 +1E2 \r\n1 3 -inf\r\n1 4 1e-999");
  EXPECT_THAT(elementsOf<double>(matrix), ElementsAre(0.5, 100, -INFINITY, 0));
}

TEST(MatrixMarket, SaysWhyAndWhereItRefusesAFile) {
  std::string general = "coordinate real general\n";
  const Refusal refusals[] = {
      {"coordinate complex general\n1 1 1\n1 1 2\n", "line 3: the imaginary part is missing"},
      {"sparse real general\n", "the format must be one of coordinate, array; got 'sparse'"},
      {"array pattern general\n", "an array cannot be a pattern"},
      {general, "the file ends before the line with its sizes"},
      {general + "-1 2 0\n", "line 2: the row count cannot be negative"},
      {general + "2 2 1\n3 1 1\n", "line 3: row 3 is out of range [1, 2]"},
      {general + "2 2 1\n1 0 1\n", "line 3: column 0 is out of range [1, 2]"},
      {general + "2 2 1\n1 1\n", "line 3: the value is missing"},
      {general + "2 2 1\n1 1 1,5\n", "the value must be a number, got '1,5'"},
      {general + "2 2 1\n1 1 1e999\n", "the value '1e999' does not fit f64"},
      {general + "2 2 1\n1 1 1 2\n", "expected the end of the line, got '2'"},
      {general + "2 2 1\n1 1 1\n2 2 1\n", "line 4: more entries follow"},
      {general + "2 2 999999999999\n1 1 1\n", "but the file ends after 1"},
      {general + "999999999999 2 0\n", "the matrix has 999999999999 rows for 0 entries"},
      {"array real general\n9999999999 9999999999\n", "is too large"},
      {"coordinate real symmetric\n2 3 0\n", "must be square, got 2 x 3"},
      {"coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "both (2, 1) and (1, 2)"},
      {"coordinate real skew-symmetric\n2 2 1\n1 1 3\n", "line 3: the diagonal of a skew"},
      {"coordinate integer general\n1 1 2\n1 1 9223372036854775807\n1 1 1\n", "does not fit i64"},
  };
  for (const Refusal &refusal : refusals)
    EXPECT_THAT(errorOf([&] { matrixIn(refusal.input); }), HasSubstr(refusal.message));
}

} // namespace
} // namespace sluice::formats
