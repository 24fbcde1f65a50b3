#include "test/runtime/kernels/Call.h"

#include "runtime/library/Signature.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

namespace sluice::runtime::test {
namespace {

/// Makes a true flag, a NaN, and an index that is out of range.
constexpr std::byte poison{0xff};
/// For scratch, where all ones might pass for an empty slot.
constexpr std::byte scratchPoison{0x5a};
constexpr int64_t errorBytes = error_record::wordCount(Call::checks) * sizeof(uint64_t);

} // namespace

int64_t Call::extent(int64_t live) {
  return addExtent(live, layout == Layout::Roomy ? live + 100'000 : live + 1);
}

int64_t Call::widthExtent(int64_t live) {
  return addExtent(live, layout == Layout::Roomy ? live + 2 : std::max<int64_t>(live, 1));
}

int64_t Call::addExtent(int64_t live, int64_t capacity) {
  if (layout == Layout::Exact)
    extents.push_back({live, nullptr});
  else
    extents.push_back({capacity, place(ElementType::I64, &live, 1, 1).array.as<int64_t>()});
  return extents.back().capacity;
}

void Call::withErrorRecord() {
  errors = reinterpret_cast<uint64_t *>(allocatePoisoned(errorBytes));
  machine.fill(errors, std::byte{0}, errorBytes);
}

void Call::withFailedCheck() {
  withErrorRecord();
  uint64_t word = error_record::encodeCheck(0);
  machine.copy(errors, &word, sizeof word);
}

void Call::run(std::string_view kernel) {
  std::vector<ElementType> readTypes(reads.size());
  std::ranges::transform(reads, readTypes.begin(), &Array::type);
  std::vector<int64_t> capacities(extents.size());
  std::ranges::transform(extents, capacities.begin(), &Extent::capacity);
  std::vector<Array> writes(outputs.size());
  std::ranges::transform(outputs, writes.begin(), &Placed::array);

  int64_t scratchBytes = machine.scratchBytes(kernel, {readTypes, capacities});
  int64_t guardBytes = layout == Layout::Exact ? 0 : 4096;
  std::byte *scratch = allocations.emplace_back(machine.allocate(scratchBytes + guardBytes)).get();
  machine.fill(scratch + scratchBytes, poison, guardBytes);
  // To a sanitizer, poison is as good as any value.
  if (!std::getenv("SLUICE_TEST_RAW_SCRATCH"))
    machine.fill(scratch, scratchPoison, scratchBytes);
  machine.run(kernel, {reads, writes, extents, scratch, errors, firstCheck});
  EXPECT_TRUE(isPoison(scratch + scratchBytes, guardBytes)) << "wrote past the scratch";
}

std::vector<uint64_t> Call::errorRecord() const {
  std::vector<uint64_t> words(error_record::wordCount(checks));
  machine.copy(words.data(), errors, errorBytes);
  return words;
}

Call::Placed Call::place(ElementType type, const void *values, int64_t size, int64_t capacity) {
  // Snug arrays are all skewed alike, and roomy ones each in its own way.
  int64_t skew = layout == Layout::Exact ? 0 : layout == Layout::Snug ? 1 : std::ssize(allocations);
  int64_t bytes = (capacity + skew) * byteWidth(type);
  int64_t alignment = allows('C', type) ? byteWidth(type) / 2 : byteWidth(type);
  std::byte *data = allocatePoisoned(skew * alignment + bytes) + skew * alignment;
  machine.copy(data, values, size * byteWidth(type));
  return {{data, type}, bytes};
}

std::byte *Call::allocatePoisoned(int64_t bytes) {
  std::byte *memory = allocations.emplace_back(machine.allocate(bytes)).get();
  machine.fill(memory, poison, bytes);
  return memory;
}

void Call::fetch(const Placed &placed, void *values, int64_t bytes) const {
  ASSERT_LE(bytes, placed.bytes);
  machine.copy(values, placed.array.data, bytes);
  EXPECT_TRUE(isPoison(placed.array.as<std::byte>() + bytes, placed.bytes - bytes))
      << "wrote past the live elements";
}

bool Call::isPoison(const void *memory, int64_t bytes) const {
  std::vector<std::byte> copy(bytes);
  machine.copy(copy.data(), memory, bytes);
  return copy == std::vector(bytes, poison);
}

} // namespace sluice::runtime::test
