#include "tools/formats/Npy.h"
#include "test/tools/formats/Testing.h"

namespace sluice::formats {
namespace {

using namespace std::string_literals;

std::string npyFile(const std::string &dictionary, const std::string &data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + data;
}

std::string npyFile(std::string_view type, std::string_view shape, const std::string &data) {
  return npyFile(fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", type, shape),
                 data);
}

Value arrayIn(const std::string &bytes) {
  ByteStream stream = streamOf(bytes);
  return readNpy(stream);
}

TEST(Npy, ReadsEitherByteOrder) {
  EXPECT_THAT(elementsOf<int16_t>(arrayIn(npyFile("'<i2'", "(2,)", "\1\2\xff\xff"))),
              ElementsAre(0x0201, -1));
  EXPECT_THAT(elementsOf<int16_t>(arrayIn(npyFile("'>i2'", "(2,)", "\1\2\xff\xfe"))),
              ElementsAre(0x0102, -2));
}

TEST(Npy, ReordersFortranData) {
  Value value = arrayIn(
      npyFile("{'shape': (2, 3, 2), 'fortran_order': True, 'descr': '|u1'}", "abcdefghijkl"));
  EXPECT_THAT(value.shape, ElementsAre(2, 3, 2));
  EXPECT_EQ(bytesOf(value.elements), "agciekbhdjfl");
}

TEST(Npy, ReadsScalarsAndEmptyArrays) {
  Value scalar = arrayIn(npyFile("'<f4'", "()", "\0\0\xc0\x3f"s));
  EXPECT_THAT(scalar.shape, IsEmpty());
  EXPECT_THAT(elementsOf<float>(scalar), ElementsAre(1.5F));
  Value empty = arrayIn(npyFile("'<f8'", "(0, 5)", ""));
  EXPECT_THAT(empty.shape, ElementsAre(0, 5));
  EXPECT_THAT(elementsOf<double>(empty), IsEmpty());
}

TEST(Npy, ReadsTheLongerHeaderOfVersion2) {
  std::string dictionary = "{'descr': '|i1', 'fortran_order': False, 'shape': (1L,)}";
  Value value = arrayIn("\x93NUMPY\2\0"s + static_cast<char>(dictionary.size()) + "\0\0\0"s +
                        dictionary + "\7");
  EXPECT_THAT(elementsOf<int8_t>(value), ElementsAre(7));
}

TEST(Npy, WritesTheHeaderThatNumPyWrites) {
  std::string expected =
      "\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }"s;
  expected.resize(127, ' ');
  EXPECT_EQ(npyHeaderFor(std::vector<float>(3), {3}), expected + "\n");
}

TEST(Npy, SwapsEachPartOfAComplexNumber) {
  Value number = arrayIn(npyFile("'>c8'", "(1,)", {"\x3f\x80\0\0\xc0\0\0\0", 8}));
  EXPECT_THAT(elementsOf<std::complex<float>>(number), ElementsAre(std::complex(1.0F, -2.0F)));
}

TEST(Npy, SaysWhyItRefusesAFile) {
  const Refusal refusals[] = {
      {npyFile("'<c32'", "(0,)", ""), "long doubles are not supported"},
      {npyFile("'|O'", "(1,)", ""), "object arrays are not supported"},
      {npyFile("'<U1'", "(1,)", "abcd"), "text arrays are not supported"},
      {npyFile("[('a', '<f4')]", "(1,)", "abcd"), "record arrays are not supported"},
      {npyFile("'<f16'", "(0,)", ""), "long doubles are not supported"},
      {npyFile("'<M8[s]'", "(0,)", ""), "the element type '<M8[s]' is not supported"},
      {npyFile("'|u1'", "(-1,)", ""), "expected a size"},
      {npyFile("'|u1'", "(2,)", "abc"), "more data follows the 2 elements"},
      {npyFile("'|u1'", "(1000000000000,)", "abc"), "but the data ends after 3"},
      {npyFile("'|u1'", "(4294967296, 4294967296)", ""), "is too large"},
      {npyFile("{'descr': '|u1', 'shape': ()}", "a"), "has no 'fortran_order'"},
      {"\x93NUMPY\4\0\0\0"s, "version 4.0 is not supported"},
      {"\x93NUMPY\2\0\xff\xff\xff\xff"s, "claims 4294967295 bytes"},
  };
  for (const Refusal &refusal : refusals)
    EXPECT_THAT(errorOf([&] { arrayIn(refusal.input); }), HasSubstr(refusal.message));
}

TEST(Npy, RefusesEveryTruncation) {
  std::string file = npyFile("'<i4'", "(2,)", "12345678");
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_NE(errorOf([&] { arrayIn(file.substr(0, size)); }), "") << size;
}

} // namespace
} // namespace sluice::formats
