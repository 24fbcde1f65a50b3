#include "runtime/cuda/Selection.h"

#include "runtime/cuda/Status.h"
#include "runtime/support/Error.h"

#include <gmock/gmock.h>

namespace sluice::runtime::cuda {
namespace {

TEST(SelectCode, PrefersACubinOfTheGenerationToTheLatestPtx) {
  Plan plan;
  for (uint32_t architecture : {90, 80, 86}) {
    format::GpuCodeT &code = *plan.gpu_code.emplace_back(std::make_unique<format::GpuCodeT>());
    code.architecture = architecture;
    code.ptx = "ptx";
    code.cubin.resize(architecture == 86 ? 0 : 1);
  }
  EXPECT_EQ(selectCode(plan, 90).image, plan.gpu_code[0]->cubin.data());
  EXPECT_EQ(selectCode(plan, 89).image, plan.gpu_code[1]->cubin.data());
  EXPECT_EQ(selectCode(plan, 120).image, plan.gpu_code[0]->ptx.c_str());
  EXPECT_THROW(selectCode(plan, 75), Error);
}

TEST(SelectCode, AGpuWithNoCodeIsToldWhatToDo) {
  using testing::HasSubstr, testing::ThrowsMessage;
  Plan plan;
  plan.gpu_code.emplace_back(std::make_unique<format::GpuCodeT>())->architecture = 90;
  EXPECT_THAT([&] { selectCode(plan, 86); }, ThrowsMessage<Error>(HasSubstr("--target sm_86")));
  EXPECT_THAT([&] { requireGpuSupport(plan, 75); },
              ThrowsMessage<Error>(HasSubstr("sm_80 or later, got sm_75; run on the CPU")));
  EXPECT_THAT([] { check(cudaErrorNoKernelImageForDevice, "cudaFuncGetAttributes"); },
              ThrowsMessage<Error>(HasSubstr("CMAKE_CUDA_ARCHITECTURES")));
}

/// Variant 0 takes 4 elements at a time, and has the needs that a test gives it.
class SelectVariant : public testing::Test {
protected:
  /// The variant, blockDim.x, blockDim.y and the blocks.
  using Choice = std::array<int64_t, 4>;

  SelectVariant() {
    kernel.gpu_variants.push_back(std::make_unique<format::GpuVariantT>());
    kernel.gpu_variants.push_back(std::make_unique<format::GpuVariantT>());
    fast().elements_per_thread = 4;
  }

  format::GpuVariantT &fast() { return *kernel.gpu_variants.front(); }

  SelectedVariant shape(int64_t rows, int64_t rowLength, uintptr_t address = 256) {
    format::LaunchT launch;
    launch.buffers = {0};
    launch.sizes = {1};
    launch.row_length = 1;
    Frame frame{.sizes = {rows, rowLength}, .buffers = {reinterpret_cast<void *>(address)}};
    return selectVariant(kernel, launch, frame, /*architecture=*/90, /*sharedBytes=*/100'000);
  }

  Choice select(int64_t rows, int64_t rowLength, uintptr_t address = 256) {
    SelectedVariant selected = shape(rows, rowLength, address);
    return {static_cast<int64_t>(selected.index), selected.blockX, selected.blockY,
            selected.blocks};
  }

  format::KernelT kernel;
};

TEST_F(SelectVariant, SkipsTheVariantsOfOtherArchitectures) {
  fast().architecture = 80;
  EXPECT_EQ(shape(1024, 1).index, 1U);
  fast().architecture = 90;
  EXPECT_EQ(shape(1024, 1).index, 0U);
}

TEST_F(SelectVariant, FlatKernelsCoverTheRows) {
  EXPECT_EQ(select(1024, 1), (Choice{0, 256, 1, 1}));
  EXPECT_EQ(select(1025, 1), (Choice{0, 256, 1, 2}));
  EXPECT_EQ(select(0, 1), (Choice{0, 256, 1, 0}));
  EXPECT_EQ(select(INT64_MAX, 1), (Choice{0, 256, 1, int64_t{1} << 53}));
}

TEST_F(SelectVariant, CooperativeKernelsFitTheBlockToTheRow) {
  kernel.cooperative_rows = true;
  EXPECT_EQ(select(100, 0), (Choice{0, 1, 256, 1}));
  EXPECT_EQ(select(100, 16), (Choice{0, 4, 64, 2}));
  EXPECT_EQ(select(100, 17), (Choice{0, 8, 32, 4}));
  EXPECT_EQ(select(100, 1 << 20), (Choice{0, 256, 1, 100}));
}

TEST_F(SelectVariant, LongRowsTakeWholeWarpsAndManyRowsTakeRounds) {
  kernel.cooperative_rows = true;
  fast().row_threads = 1024;
  EXPECT_EQ(select(10, 260), (Choice{0, 96, 2, 5}));
  EXPECT_EQ(select(10, 1028), (Choice{0, 288, 1, 10}));
  EXPECT_EQ(select(10, 1 << 20), (Choice{0, 1024, 1, 10}));
  EXPECT_EQ(select(1 << 20, 1000), (Choice{0, 64, 4, 1 << 18}));
  fast().single_pass = true;
  EXPECT_EQ(select(1 << 20, 1000), (Choice{0, 256, 1, 1 << 20}));
}

TEST_F(SelectVariant, ASinglePassNeedsARowThatFits) {
  kernel.cooperative_rows = fast().single_pass = true;
  EXPECT_EQ(select(1, 1024).front(), 0);
  EXPECT_EQ(select(1, 1025).front(), 1);
  EXPECT_EQ(select(1, 0).front(), 1);
}

TEST_F(SelectVariant, OnlyAnExactCountIsSureToKeepBlocksBusy) {
  EXPECT_EQ(shape(1 << 24, 1).busyBlocks, 0);
  kernel.exact_rows = true;
  EXPECT_EQ(shape(1 << 24, 1).busyBlocks, 1 << 11);
}

TEST_F(SelectVariant, RowsGoToSharedMemoryIfManyAndToClustersIfFewOrTooLong) {
  constexpr size_t inRegisters = 0, cached = 1, clustered = 2;
  kernel.cooperative_rows = kernel.exact_rows = fast().single_pass = true;
  for (uint32_t blocks : {8, 1}) {
    auto variant = std::make_unique<format::GpuVariantT>();
    variant->cached_bytes = 4;
    variant->row_blocks = blocks;
    kernel.gpu_variants.insert(kernel.gpu_variants.begin() + 1, std::move(variant));
  }
  EXPECT_EQ(shape(100, 1000).index, inRegisters);
  EXPECT_EQ(shape(100'000, 1000).index, cached);
  EXPECT_EQ(shape(2, 20'000).index, cached);
  EXPECT_EQ(shape(2, 20'000).sharedBytes, 4 * (20'000 + 128));
  EXPECT_EQ(shape(1000, 65'536).index, clustered);
  EXPECT_EQ(shape(1000, 65'536).sharedBytes, 4 * (65'536 / 8 + 128));
  EXPECT_EQ(shape(1000, 1 << 20).index, clustered);
  EXPECT_EQ(shape(1000, 1 << 20).sharedBytes, 0);
  kernel.gpu_variants[cached]->cached_bytes = 0;
  EXPECT_EQ(shape(1000, 65'536).index, cached);
  EXPECT_EQ(shape(2, 65'536).index, clustered);
}

TEST_F(SelectVariant, VectorsNeedAlignmentAndDivisibility) {
  fast().aligned = true;
  fast().divisible = {0};
  fast().divisor = 4;
  EXPECT_EQ(select(7, 8, 16).front(), 0);
  EXPECT_EQ(select(7, 8, 8).front(), 1);
  EXPECT_EQ(select(8, 6, 16).front(), 1);
}

} // namespace
} // namespace sluice::runtime::cuda
