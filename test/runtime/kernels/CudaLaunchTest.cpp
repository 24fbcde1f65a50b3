// Launchers make no CUDA call, so these tests need no GPU.

#include "runtime/cuda/kernels/Library.h"
#include "runtime/library/Signature.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace sluice::runtime::cuda {
namespace {

constexpr Chip chip{90, 100, 200'000};

class Geometries final : public Recorder {
public:
  std::vector<Geometry> all;

  void record(const void *, Geometry geometry, std::span<const Argument>) override {
    all.push_back(geometry);
  }

  void delegate(const VendorCall &) override {}
};

std::vector<Array> arraysFor(std::string_view letters) {
  std::vector<Array> arrays;
  for (char letter : letters) {
    auto type = ElementType::C128;
    while (!allows(letter, type))
      type = static_cast<ElementType>(static_cast<int>(type) - 1);
    arrays.push_back({nullptr, type});
  }
  return arrays;
}

/// One extent has the capacity, and the others are small.
std::vector<Geometry> launchesOf(const Signature &signature, size_t chosen, int64_t capacity) {
  std::vector<Array> reads = arraysFor(signature.reads);
  std::vector<Array> writes = arraysFor(signature.writes);
  std::vector<Extent> extents;
  for (size_t index = 0; index < signature.extents; ++index) {
    // Only the device may read a count.
    Extent onDevice{index == chosen ? capacity : 100, reinterpret_cast<int64_t *>(8)};
    extents.push_back(signature.hostExtents >> index & 1 ? Extent{1, nullptr} : onDevice);
  }
  Geometries geometries;
  findKernel(signature.name)
      ->record({reads, writes, extents, nullptr, nullptr, 0}, chip, geometries);
  return geometries.all;
}

TEST(CudaLaunch, GridsAreNeverEmptyNorSizedByALargeCapacity) {
  Registered<Signature>::forEach([](const Signature &signature) {
    ASSERT_TRUE(findKernel(signature.name)) << signature.name;
    for (size_t extent = 0; extent < signature.extents; ++extent)
      for (int64_t capacity : {0, 1, 5000, 100'000, 2'000'000'000})
        for (Geometry geometry : launchesOf(signature, extent, capacity)) {
          SCOPED_TRACE(testing::Message() << signature.name << " of " << capacity);
          int64_t threads = int64_t{geometry.grid.x} * geometry.grid.y * geometry.block.x;
          EXPECT_GT(threads, 0);
          EXPECT_LE(threads, chip.multiprocessors * 2048);
          EXPECT_LE(std::max(geometry.grid.y, geometry.grid.z), 65'535U);
          EXPECT_LE(geometry.block.x * geometry.block.y * geometry.block.z, 1024U);
        }
  });
}

TEST(CudaLaunch, SmallSelectionsTakeOneKernel) {
  for (const char *name : {"nonzero", "unique"})
    EXPECT_EQ(launchesOf(*Registered<Signature>::find(name), 0, 5000).size(), 1U) << name;
}

} // namespace
} // namespace sluice::runtime::cuda
