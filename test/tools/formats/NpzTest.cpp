#include "tools/formats/Npz.h"
#include "test/tools/formats/Testing.h"
#include "tools/formats/Npy.h"
#include "tools/formats/Zip.h"

#include <map>

namespace sluice::formats {
namespace {

using Arrays = std::map<std::string, std::vector<int32_t>>;

std::string archiveOf(std::string_view format, const Arrays &arrays) {
  std::vector<ZipMember> members = {{"format.npy", encodeNpyText(format)}};
  for (const auto &[name, array] : arrays)
    members.push_back(
        {name + ".npy", npyHeaderFor(array, {std::ssize(array)}).append(bytesOf(array))});
  return encodeZip(members);
}

/// [[0, 7, 0], [8, 0, 9]], but for the arrays in `changed`.
std::string csrArchive(Arrays changed = {}) {
  changed.insert(
      {{"shape", {2, 3}}, {"data", {7, 9, 8}}, {"indices", {1, 2, 0}}, {"indptr", {0, 1, 3}}});
  return archiveOf("csr", changed);
}

Value sparseIn(const std::string &bytes) {
  ByteStream stream = streamOf(bytes);
  return readNpz(stream, std::identity()).at("");
}

TEST(Npz, ReadsEachOfSciPysLayoutsAsSortedCsr) {
  Arrays csc = {
      {"shape", {2, 3}}, {"data", {8, 7, 9}}, {"indices", {1, 0, 1}}, {"indptr", {0, 1, 2, 3}}};
  Arrays coo = {
      {"shape", {2, 3}}, {"data", {4, 8, 7, 5}}, {"row", {1, 1, 0, 1}}, {"col", {2, 0, 1, 2}}};
  for (const std::string &archive : {csrArchive(), archiveOf("csc", csc), archiveOf("coo", coo)}) {
    Value matrix = sparseIn(archive);
    EXPECT_EQ(describe(matrix.type()), "csr i32[2, 3]");
    EXPECT_THAT(matrix.offsets, ElementsAre(0, 1, 3));
    EXPECT_THAT(matrix.indices, ElementsAre(1, 0, 2));
    EXPECT_THAT(elementsOf<int32_t>(matrix), ElementsAre(7, 8, 9));
  }
}

TEST(Npz, ReadsBackWhatItWrites) {
  const Value values[] = {
      {Storage::Csr, {2, 3}, std::vector<float>{1, 2}, {0, 2}, {0, 0, 2}},
      {Storage::Csr, {0, 3}, std::vector<float>{}, {}, {0}},
      {Storage::RowSparse, {9, 2}, std::vector<float>{1, 2, 3, 4}, {3, 8}},
      {Storage::RowSparse, {9, 2}, std::vector<float>{}, {}},
  };
  for (const Value &value : values) {
    Value copy = sparseIn(encodeNpz(value));
    EXPECT_EQ(describe(copy.type()), describe(value.type()));
    EXPECT_EQ(copy.offsets, value.offsets);
    EXPECT_EQ(copy.indices, value.indices);
    EXPECT_EQ(elementsOf<float>(copy), elementsOf<float>(value));
  }
}

TEST(Npz, SaysWhyItRefusesAFile) {
  const Refusal refusals[] = {
      {csrArchive({{"indices", {1, 3, 0}}}), "array 'indices': index 3 is out of range [0, 3)"},
      {csrArchive({{"indices", {1, -1, 0}}}), "index -1 is out of range"},
      {csrArchive({{"indices", {1}}}), "expected 3 indices to match the stored data, got 1"},
      {csrArchive({{"indptr", {0, 3}}}), "array 'indptr': expected 2 + 1 offsets, got 2"},
      {csrArchive({{"indptr", {0, 1, 2}}}), "must run from 0 to the 3 stored entries"},
      {csrArchive({{"indptr", {0, 9, 3}}}), "offsets must not decrease, got 3 after 9"},
      {csrArchive({{"shape", {2, -3}}}), "none of them negative"},
      {csrArchive({{"shape", {2}}}), "must have 2 axes, got 1"},
      {archiveOf("csr", {{"shape", {2, 3}}}), "array 'data': missing from the archive"},
      {archiveOf("bsr", {{"shape", {2, 2}}}), "the sparse format 'bsr' is not supported"},
      {archiveOf("rsp", {{"shape", {4}}, {"values", {1, 2}}, {"ids", {2, 2}}}), "ids must ascend"},
      {archiveOf("rsp", {{"shape", {4, 2}}, {"values", {1}}}), "does not hold rows"},
      {encodeZip(std::vector<ZipMember>{{"data.pkl", ""}}), "holds no .npy array"},
      {csrArchive().substr(0, 300), "the zip archive is damaged or cut short"},
  };
  for (const Refusal &refusal : refusals)
    EXPECT_THAT(errorOf([&] { sparseIn(refusal.input); }), HasSubstr(refusal.message));
}

TEST(Npz, NoDamagedByteGivesWrongValues) {
  std::string intact = csrArchive();
  for (size_t i = 0; i < intact.size(); ++i) {
    std::string damaged = intact;
    damaged[i] ^= 0x41;
    ByteStream stream = streamOf(damaged);
    NamedValues values;
    if (errorOf([&] { values = readNpz(stream, std::identity()); }).empty() && values.contains(""))
      EXPECT_EQ(encodeNpz(values[""]), encodeNpz(sparseIn(intact))) << i;
  }
}

} // namespace
} // namespace sluice::formats
