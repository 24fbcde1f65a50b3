#include "runtime/format/FileHeader.h"
#include "runtime/loader/Program.h"
#include "runtime/support/Error.h"
#include "test/fuzz/Fuzzer.h"

namespace {

void load(std::span<const std::byte> file) {
  try {
    sluice::runtime::Program program(file);
  } catch (const sluice::runtime::Error &error) {
    expect(*error.what() != '\0', "a refusal has a message");
  }
}

} // namespace

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::span file = std::as_bytes(std::span(data, size));
  load(file);
  // With a fresh checksum, the damage reaches the verifier and the checks of the plan.
  if (size > sizeof(sluice::format::FileHeader))
    load(sluice::format::withHeader(file.subspan(sizeof(sluice::format::FileHeader))));
  return 0;
}
