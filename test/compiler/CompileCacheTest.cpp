#include <sluice/compiler.h>

#include <gmock/gmock.h>

#include <fstream>
#include <future>
#include <map>

#include <unistd.h>

namespace sluice {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr std::string_view negate = R"(func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
})";

class Cache : public testing::Test {
protected:
  void TearDown() override { fs::remove_all(folder); }

  /// Each file, and when it was written.
  std::map<fs::path, fs::file_time_type> entries() const {
    std::map<fs::path, fs::file_time_type> found;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder))
      found[entry] = entry.last_write_time();
    return found;
  }

  fs::path folder = fs::path(testing::TempDir()) / ("sluice-%-" + std::to_string(getpid()));
  CompileOptions options;
  std::optional<std::string> expected = compile(negate, options).output;
};

TEST_F(Cache, AnswersFromMemory) {
  CompileCache cache(folder);
  ASSERT_TRUE(expected);
  EXPECT_EQ(cache.compile(negate, options).output, expected);
  EXPECT_EQ(fs::remove_all(folder), 2U);
  EXPECT_EQ(cache.compile(negate, options).output, expected);
  EXPECT_FALSE(fs::exists(folder));
  EXPECT_EQ(CompileCache().compile(negate, options).output, expected);
}

TEST_F(Cache, AnotherCacheAnswersFromTheFolder) {
  CompileCache(folder).compile(negate, options);
  fs::last_write_time(entries().begin()->first,
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  auto before = entries();
  EXPECT_EQ(CompileCache(folder).compile(negate, options).output, expected);
  EXPECT_EQ(entries(), before);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, EachOptionAndTheSourceArePartOfTheKey) {
  options.output = Output::Stream;
  std::vector variants(8, options);
  variants[1].sourceName = "other";
  variants[2].targets = {"cpu"};
  variants[3].output = Output::Graph;
  variants[4].sync = SyncMode::Eager;
  variants[5].maxHostSyncs = 0;
  variants[6].streams = 1;
  variants[7].memoryLimit = 1 << 20;
  CompileCache cache(folder);
  for (const CompileOptions &variant : variants)
    EXPECT_EQ(cache.compile(negate, variant).output, compile(negate, variant).output);
  cache.compile("\n" + std::string(negate), options);
  EXPECT_EQ(entries().size(), variants.size() + 1);
}

TEST_F(Cache, ADamagedEntryIsMadeAgain) {
  CompileCache(folder).compile(negate, options);
  fs::path entry = entries().begin()->first;
  auto size = static_cast<int64_t>(fs::file_size(entry));
  for (int64_t kept : {int64_t{0}, int64_t{64}, size - 1}) {
    fs::resize_file(entry, kept);
    EXPECT_EQ(CompileCache(folder).compile(negate, options).output, expected);
    EXPECT_EQ(fs::file_size(entry), size);
  }
  std::fstream(entry).seekp(size / 2) << "damage";
  EXPECT_EQ(CompileCache(folder).compile(negate, options).output, expected);
}

TEST_F(Cache, AFailureIsReportedEachTimeAndNotSaved) {
  CompileCache cache(folder);
  for (int round = 0; round < 2; ++round) {
    Compilation failed = cache.compile("nonsense", options);
    EXPECT_FALSE(failed.output);
    EXPECT_THAT(failed.log, HasSubstr("<source>:1:1: error"));
  }
  EXPECT_FALSE(fs::exists(folder));
}

TEST(Compile, ImpossibleOptionsAreErrors) {
  EXPECT_THAT(compile(negate, {.targets = {"tpu"}}).log, HasSubstr("unknown target 'tpu'"));
  EXPECT_THAT(compile(negate, {.streams = 0}).log, HasSubstr("at least 1 stream"));
  EXPECT_THAT(compile(negate, {.memoryLimit = -1}).log, HasSubstr("cannot be negative"));
}

TEST_F(Cache, AnUnusableFolderCostsOnlyAWarning) {
  std::ofstream(folder) << "a file";
  Compilation compilation = CompileCache(folder).compile(negate, options);
  EXPECT_EQ(compilation.output, expected);
  EXPECT_THAT(compilation.log, HasSubstr("warning: cannot save to the compile cache"));
}

TEST_F(Cache, ThreadsAndCachesShareAFolder) {
  CompileCache first(folder), second(folder);
  std::vector<std::future<Compilation>> results(16);
  for (size_t index = 0; index < results.size(); ++index)
    results[index] = std::async(std::launch::async, &CompileCache::compile,
                                index % 2 ? &first : &second, negate, options);
  for (std::future<Compilation> &result : results)
    EXPECT_EQ(result.get().output, expected);
  EXPECT_EQ(entries().size(), 1U);
}

} // namespace
} // namespace sluice
