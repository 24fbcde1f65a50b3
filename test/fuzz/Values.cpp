// The readers of .npy, .npz, safetensors and Matrix Market files, which differ only in their seeds.

#include "test/fuzz/Fuzzer.h"
#include "tools/formats/Conversion.h"
#include "tools/formats/Error.h"
#include "tools/formats/ValueFile.h"
#include "tools/formats/Zip.h"

#include <algorithm>

namespace sluice::formats {
namespace {

/// An input such as `|zip|NAME|zip|BYTES|zip|...` stands for an archive of those members, since
/// hardly any change to a real one would pass its checksums.
std::string archived(std::string_view input) {
  constexpr std::string_view mark = "|zip|";
  auto take = [&] {
    input.remove_prefix(std::min(mark.size(), input.size()));
    std::string field(input.substr(0, input.find(mark)));
    input.remove_prefix(field.size());
    return field;
  };
  if (!input.starts_with(mark))
    return std::string(input);
  std::vector<ZipMember> members;
  while (!input.empty())
    members.push_back({take(), take()});
  return encodeZip(members);
}

NamedValues read(std::string_view bytes) {
  auto source = [bytes](std::span<char> target) mutable {
    size_t size = bytes.copy(target.data(), target.size());
    bytes.remove_prefix(size);
    return size;
  };
  // As a file and as a pipe, by turns.
  ByteStream stream =
      bytes.size() % 2 == 0 ? ByteStream(source, {bytes.size(), true}) : ByteStream(source);
  return readValues(stream, std::identity());
}

void checkWellFormed(const Value &value) {
  expect(std::cmp_equal(countOf(value.elements), elementCount(value.storedShape())),
         "the elements fill the shape");
  if (value.storage == Storage::Dense)
    return;
  int64_t limit = value.shape[value.storage == Storage::Csr ? 1 : 0];
  expect(std::ranges::all_of(value.indices, [&](int64_t i) { return i >= 0 && i < limit; }),
         "the indices are in range");
  if (value.storage == Storage::Csr)
    expect(std::ssize(value.offsets) - 1 == value.shape[0] &&
               std::ranges::is_sorted(value.offsets) &&
               value.offsets.back() == std::ssize(value.indices),
           "the offsets cover the entries");
}

void tryInput(std::string_view input) {
  for (auto &[name, value] : read(archived(input))) {
    checkWellFormed(value);
    // The input also chooses what the argument declares.
    size_t rank = value.shape.size(), choice = std::hash<std::string_view>()(input);
    size_t storages = rank == 2 ? 3 : rank > 0 ? 2 : 1;
    ValueType declared{static_cast<Storage>(choice % storages),
                       static_cast<ElementType>(choice / 3 % std::variant_size_v<Elements>),
                       Shape(rank, anySize)};
    checkWellFormed(convertToArgument(std::move(value), "x", declared));
  }
}

} // namespace
} // namespace sluice::formats

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace sluice::formats;
  try {
    withContext("input", [&] { tryInput({data, size}); });
  } catch (const Error &error) {
    std::string_view message = error.what();
    expect(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }),
           "a message has no control characters");
  }
  return 0;
}
