#include "tools/formats/ValueFile.h"
#include "test/tools/formats/Testing.h"
#include "tools/formats/OutputFile.h"

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

namespace sluice::formats {
namespace {

namespace fs = std::filesystem;

void save(const std::string &path, const Value &value) {
  OutputFiles files;
  writeValue(files, path, value);
  files.commit();
}

class ValueFile : public testing::Test {
protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder); }

  std::string path(std::string_view name) const { return fmt::format("{}/{}", folder, name); }

  std::string folder = testing::TempDir() + "sluice-XXXXXX";
  Value pair = {Storage::Dense, {2}, std::vector<float>{1, 2}};
};

TEST_F(ValueFile, TheContentDecidesTheFormat) {
  save(path("dense.mtx"), pair);
  save(path("sparse.npy"), {Storage::RowSparse, {5}, std::vector<float>{1}, {4}});
  writeFile(path("text.npz"), {"%%MatrixMarket matrix ", "array real general\n1 1\n3\n"});
  EXPECT_EQ(describe(readValue(path("dense.mtx")).type()), "f32[2]");
  EXPECT_EQ(describe(readValue(path("sparse.npy")).type()), "row-sparse f32[5]");
  EXPECT_EQ(describe(readValue(path("text.npz")).type()), "f64[1, 1]");
}

TEST_F(ValueFile, AReadErrorNamesTheFileAndTheCause) {
  const Refusal refusals[] = {
      {"", "the file is empty"},
      {"1,2\n", "not a .npy, .npz, safetensors or Matrix Market file: it starts with '1,2\\x0a'"},
      {"\x1f\x8b\x08", "the gzip data is cut short"},
  };
  for (const Refusal &refusal : refusals) {
    writeFile(path("bad"), {refusal.input});
    EXPECT_EQ(errorOf([&] { readValue(path("bad")); }), path("bad") + ": " + refusal.message);
  }
  EXPECT_EQ(errorOf([&] { readValue(path("none")); }),
            path("none") + ": cannot open: No such file or directory");
  EXPECT_EQ(errorOf([&] { readValue(folder); }), folder + ": cannot read: Is a directory");
}

TEST_F(ValueFile, AWriteErrorNamesTheFileAndTheCause) {
  EXPECT_EQ(errorOf([&] { save(folder, pair); }), folder + ": cannot write: it is a folder");
  EXPECT_THAT(errorOf([&] { save(path("none/out.npy"), pair); }),
              HasSubstr("out.npy: cannot write: there is no folder"));
}

TEST_F(ValueFile, AFailedWriteLeavesOnlyTheEarlierFile) {
  save(path("w.npy"), pair);
  rlimit original;
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  rlimit tight = {1000, original.rlim_max};
  auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string error =
      errorOf([&] { save(path("w.npy"), {Storage::Dense, {1000}, std::vector<float>(1000)}); });
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(error, HasSubstr("cannot write: File too large"));
  EXPECT_THAT(elementsOf<float>(readValue(path("w.npy"))), ElementsAre(1, 2));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ValueFile, ReplacingAFileKeepsItsLinksAndPermissions) {
  fs::perms ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
  writeFile(path("target"), {"old"});
  fs::permissions(path("target"), ownerOnly);
  fs::create_symlink("target", path("link"));
  save(path("link"), pair);
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("target")).permissions(), ownerOnly);
  EXPECT_THAT(elementsOf<float>(readValue(path("target"))), ElementsAre(1, 2));
}

} // namespace
} // namespace sluice::formats
