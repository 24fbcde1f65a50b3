#include "tools/formats/Safetensors.h"

#include "tools/formats/Error.h"
#include "tools/formats/Limits.h"
#include "tools/formats/SafetensorsHeader.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sluice::formats {
namespace {

static_assert(std::endian::native == std::endian::little, "as the format is");

using Entry = std::pair<std::string, TensorEntry>;

ElementType elementTypeOf(std::string_view dtype) {
  using enum ElementType;
  constexpr std::pair<std::string_view, ElementType> all[] = {
      {"BOOL", Bool}, {"I8", I8},   {"I16", I16},   {"I32", I32}, {"I64", I64},
      {"U8", U8},     {"U16", U16}, {"U32", U32},   {"U64", U64}, {"F16", F16},
      {"F32", F32},   {"F64", F64}, {"BF16", BF16}, {"C64", C64}};
  for (auto [name, type] : all)
    if (name == dtype)
      return type;
  fail("the element type {} is not supported", excerpt(dtype));
}

/// In the order of their data, which they must fill with no gap.
std::vector<Entry> readHeader(ByteStream &stream) {
  std::vector<uint64_t> length = stream.readUpTo<uint64_t>(1);
  if (!length.empty() && length[0] > maxSafetensorsHeaderBytes)
    fail("the safetensors header claims {} bytes; the limit is {}", length[0],
         maxSafetensorsHeaderBytes);
  std::vector<char> json = stream.readUpTo<char>(length.empty() ? 0 : length[0]);
  if (length.empty() || json.size() < length[0])
    fail("the safetensors header is cut short");
  auto byName = parseSafetensorsHeader({json.data(), json.size()});
  std::vector<Entry> entries(byName.begin(), byName.end());
  std::ranges::sort(entries, {},
                    [](const Entry &e) { return std::pair(e.second.begin, e.second.end); });
  int64_t filled = 0;
  for (const auto &[name, entry] : entries)
    if (std::exchange(filled, entry.end) != entry.begin)
      fail("the tensor {} overlaps another, or follows a gap", excerpt(name));
  stream.requireRoomFor(filled, 1, "bytes of data");
  return entries;
}

Value readTensor(ByteStream &stream, const TensorEntry &entry) {
  Value tensor{.shape = entry.shape, .elements = zeros(elementTypeOf(entry.dtype), 0)};
  size_t count = elementCount(entry.shape), bytes = entry.end - entry.begin;
  std::visit(
      [&]<typename T>(std::vector<T> &data) {
        if (count * sizeof(T) != bytes)
          fail("{} takes {} bytes, but has {}", describe(tensor.type()), count * sizeof(T), bytes);
        data = stream.readUpTo<T>(count);
        if (data.size() < count)
          fail("the data is cut short");
      },
      tensor.elements);
  return tensor;
}

} // namespace

bool startsLikeSafetensors(std::string_view start) {
  // The upper half of the header's length, and the start of its JSON.
  return start.size() > 8 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

NamedValues readSafetensors(ByteStream &stream, const Choice &choose) {
  std::vector<Entry> entries = readHeader(stream);
  Names all;
  for (const Entry &entry : entries)
    all.insert(entry.first);
  Names chosen = choose(all);
  NamedValues tensors;
  for (const auto &[name, entry] : entries)
    withContext("tensor " + excerpt(name), [&] {
      if (chosen.contains(name))
        tensors[name] = readTensor(stream, entry);
      else if (!stream.discard(entry.end - entry.begin))
        fail("the data is cut short");
    });
  if (!stream.peek(1).empty())
    fail("more data follows the last tensor");
  return tensors;
}

} // namespace sluice::formats
