#include "compiler/cache/CacheFile.h"
#include "compiler/cache/CacheKey.h"
#include "test/fuzz/Fuzzer.h"

#include <fstream>

/// Saves the input as an entry, and then makes it more and more of that entry's file.
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace sluice::cache;
  std::string key = digestOf({}), body(data, size);
  expect(!writeEntry("entries", key, body), "an entry can be written");
  expect(readEntry("entries", key) == body, "an entry reads back");
  std::string path = "entries/" + key;
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary) << body;
  expect(readEntry("entries", key).value_or(body) == body, "damage is noticed");
  std::filesystem::resize_file(path, size);
  expect(readEntry("entries", key).value_or(body) == body, "a cut is noticed");
  return 0;
}
