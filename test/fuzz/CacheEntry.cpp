#include "compiler/cache/CacheFile.h"
#include "compiler/cache/CacheKey.h"
#include "test/fuzz/Fuzzer.h"

#include <fstream>

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace sluice::cache;
  std::string key = digestOf({}), input(data, size);
  expect(!writeEntry("entries", key, input), "an entry can be written");
  expect(readEntry("entries", key) == input, "an entry reads back");
  std::ofstream("entries/" + key, std::ios::binary) << input;
  std::optional<std::string> body = readEntry("entries", key);
  expect(!body || input == digestOf({key, *body}) + *body, "only a whole entry is taken");
  return 0;
}
