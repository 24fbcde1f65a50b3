#include "runtime/cpu/kernels/Library.h"
#include "runtime/library/AdamwKernels.h"
#include "runtime/library/Gemm.h"
#include "runtime/library/Nonzero.h"
#include "runtime/library/PoolRows.h"
#include "runtime/library/RowSorting.h"
#include "runtime/library/Scatter.h"
#include "runtime/library/ScratchBound.h"
#include "runtime/library/Suppression.h"
#include "test/runtime/ProgramBuilder.h"
#if SLUICE_HAS_CUDA
#include "runtime/cuda/Repertoire.h"
#include "runtime/cuda/kernels/Library.h"
#endif

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace sluice::runtime {
namespace {

bool runsEverywhere(std::string_view kernel) {
#if SLUICE_HAS_CUDA
  if (!cuda::findKernel(kernel))
    return false;
#endif
  return cpu::findKernel(kernel) != nullptr;
}

int64_t mostScratch(std::string_view kernel, const ScratchQuery &query) {
  int64_t most = cpu::findKernel(kernel)->scratchBytes(query);
#if SLUICE_HAS_CUDA
  for (int multiprocessors : {1, 108, 132, int{scratch_bound::mostMultiprocessors}})
    most = std::max(
        most, cuda::findKernel(kernel)->scratchBytes(query, {90, multiprocessors, 227 << 10}));
#endif
  return most;
}

/// Of the reads, and then of the writes.
std::vector<ElementType> operandTypes(const Signature &signature, std::mt19937_64 &random) {
  std::map<char, ElementType> chosen;
  std::vector<ElementType> types;
  for (char letter : std::string(signature.reads) + std::string(signature.writes)) {
    auto [entry, isNew] = chosen.try_emplace(letter);
    if (isNew)
      do
        entry->second = ElementType(random() % (static_cast<int>(ElementType::C128) + 1));
      while (!allows(letter, entry->second));
    types.push_back(entry->second);
  }
  return types;
}

/// Methods change at powers of two. The product stays one that memory could hold.
std::vector<int64_t> someCapacities(const Signature &signature, uint64_t mostBits,
                                    std::mt19937_64 &random) {
  std::vector<int64_t> capacities(signature.extents);
  uint64_t bitsLeft = 50;
  for (int64_t &capacity : capacities) {
    uint64_t bits = random() % std::min(bitsLeft, mostBits + 1);
    bitsLeft -= bits;
    int64_t power = int64_t{1} << bits;
    capacity = random() % 2 ? power - 1 + random() % 3 : random() % power;
  }
  std::ranges::shuffle(capacities, random);
  return capacities;
}

TEST(Library, EachSignatureHasAKernelOnEachBackEnd) {
  Registered<Signature>::forEach([](const Signature &signature) {
    EXPECT_LE(
        std::max({signature.reads.size(), signature.writes.size(), size_t{signature.extents}}),
        maxOperands)
        << signature.name;
    EXPECT_TRUE(runsEverywhere(signature.name)) << signature.name;
  });
}

TEST(Library, KeepsTheSignaturesThatStoredProgramsCall) {
  const std::vector<Signature> released = {
      {"adamw_1", "dFl", "FFF", 2},
      {"adamw_8", "dFlFlFlFlFlFlFlFl", "FFFFFFFFFFFFFFFFFFFFFFFF", 16},
      {"adamw_mixed_1", "dHl", "Hfff", 2},
      {"adamw_mixed_8", "dHlHlHlHlHlHlHlHl", "HfffHfffHfffHfffHfffHfffHfffHfff", 16},
      {"add_rows", "FllF", "F", 3},
      {"advance_generator", "", "ll", 1},
      {"copy", "T", "T", 1},
      {"dot", "GIIG", "G", 4, 2},
      {"dot_transposed", "FllF", "Fll", 4, 2},
      {"fft", "C", "C", 4, 0, nullptr, 0b11110},
      {"gemm", "GG", "G", 6, 0, nullptr, 0b110000},
      {"gemm_widening", "HH", "f", 6, 0, nullptr, 0b110000},
      {"group_ids", "I", "llll", 4, 1, nullptr, 0b1000},
      {"ifft", "C", "C", 4, 0, nullptr, 0b11110},
      {"irfft", "C", "F", 5, 0, nullptr, 0b11110},
      {"last_equal", "l", "ll", 1},
      {"multinomial", "lll", "l", 2},
      {"nms", "FblF", "llll", 4, 0, nullptr, 0b1000},
      {"nonzero", "b", "ll", 5, 0, nullptr, 0b10},
      {"nonzero_compare", "NN", "ll", 6, 0, nullptr, 0b100010},
      {"order_rows", "I", "l", 2},
      {"pool_rows", "GIlG", "G", 8, 2, nullptr, 0b11100000},
      {"put", "Tl", "T", 4},
      {"rfft", "F", "C", 4, 0, nullptr, 0b11110},
      {"scan", "N", "N", 2},
      {"scatter", "Nl", "N", 5, 0, nullptr, 0b10000},
      {"sgd", "FlF", "F", 2},
      {"sgd_narrow", "Hlf", "H", 2},
      {"sort", "I", "Il", 3, 0, nullptr, 0b100},
      {"top_k", "I", "Il", 3},
      {"unique", "I", "Il", 1},
      {"unique_indices", "I", "Il", 2, 0, nullptr, 0b10},
  };
  auto fieldsOf = [](const Signature &each) {
    return std::tuple(each.reads, each.writes, each.extents, each.checks, each.hostExtents);
  };
  for (const Signature &expected : released) {
    const Signature *actual = Registered<Signature>::find(expected.name);
    ASSERT_TRUE(actual) << expected.name;
    EXPECT_EQ(fieldsOf(*actual), fieldsOf(expected)) << expected.name;
  }
}

/// The compiler shares these with the kernels, so no other test would notice a change.
TEST(Library, KeepsTheNumbersThatStoredProgramsHold) {
  using Numbers = std::vector<int64_t>;
  auto numbers = [](auto... values) { return Numbers{static_cast<int64_t>(values)...}; };
  using namespace adamw;
  using namespace pool_rows;
  using scatter::Kind;
  EXPECT_EQ(numbers(Scale, Beta1, Beta2, Epsilon, Clip, SharedSettings),
            (Numbers{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(numbers(Rate, Eta, Decay, GroupSettings), (Numbers{0, 1, 2, 3}));
  EXPECT_EQ(numbers(FactorLayout::transposed, FactorLayout::shared), (Numbers{1, 2}));
  EXPECT_EQ(numbers(hasPicks, hasOffsets, hasWeights), (Numbers{1, 2, 4}));
  EXPECT_EQ(numbers(Pooling::Sum, Pooling::Mean, Pooling::Max), (Numbers{0, 1, 2}));
  EXPECT_EQ(numbers(Kind::Add, Kind::Min, Kind::Max), (Numbers{0, 1, 2}));
  EXPECT_EQ(numbers(nms_option::hasValidity, nms_option::hasClasses, nms_option::isInclusive),
            (Numbers{1, 2, 4}));
  EXPECT_EQ(numbers(offsetsCheck, columnsCheck, row_sorting::anyKey), (Numbers{0, 1, INT64_MAX}));
  EXPECT_EQ(numbers(Relation{true, true, false, false}.encode(),
                    Relation{true, false, true, false}.encode(),
                    Relation{false, false, false, true}.encode()),
            (Numbers{3, 5, 8}));
}

TEST(ScratchBound, CoversEveryBackEndCloselyAndRisesWithTheCapacities) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  Registered<Signature>::forEach([&](const Signature &signature) {
    ASSERT_TRUE(runsEverywhere(signature.name)) << signature.name;
    for (int trial = 0; trial < 5000; ++trial) {
      std::vector types = operandTypes(signature, random);
      types.resize(signature.reads.size());
      std::vector capacities = someCapacities(signature, /*mostBits=*/35, random);
      ScratchQuery query{types, capacities};
      int64_t bound = scratchBound(signature.name, query);
      int64_t most = mostScratch(signature.name, query);
      ASSERT_GE(bound, most) << signature.name << testing::PrintToString(capacities);
      if (SLUICE_HAS_CUDA) {
        // A bound never falls, so it cannot follow a method that only even sizes take.
        std::vector odd = capacities;
        for (int64_t &capacity : odd)
          capacity |= 1;
        most = std::max(most, mostScratch(signature.name, {types, odd}));
        ASSERT_LE(bound, most + most / 2 + (1 << 15))
            << signature.name << testing::PrintToString(capacities);
      }
      ++capacities[random() % capacities.size()];
      ASSERT_GE(scratchBound(signature.name, query), bound);
    }
  });
}

TEST(ScratchBound, SaturatesInsteadOfOverflowing) {
  constexpr std::array types = {ElementType::F64, ElementType::I64, ElementType::I64,
                                ElementType::F64};
  constexpr std::array capacities = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};
  EXPECT_EQ(scratchBound("dot", {types, capacities}), INT64_MAX);
  EXPECT_EQ(scratchBound("dot_transposed", {types, capacities}), INT64_MAX);
  EXPECT_GT(scratchBound("rfft", {types, capacities}), int64_t{1} << 56);
}

#if SLUICE_HAS_CUDA
/// A call on arguments, of random types. Some of its extents are counted on the device.
class RandomCall final : cuda::Recorder {
public:
  using Functions = std::set<const void *>;

  RandomCall(const Signature &signature, std::mt19937_64 &random)
      : signature(signature), types(operandTypes(signature, random)),
        counted(random() & ~signature.hostExtents) {}

  bool isTooLarge(std::span<const int64_t> capacities) const {
    return scratchBound(signature.name, {std::span(types).first(signature.reads.size()),
                                         capacities}) > int64_t{1} << 44;
  }

  /// Of a plan with this call alone, where -1 stands for a dynamic size.
  Functions repertoire(std::span<const int64_t> capacities) const {
    test::ProgramBuilder builder;
    uint32_t buffer = builder.part(builder.argument("x", {-1}));
    std::vector<format::Operand> operands;
    operands.reserve(types.size());
    for (ElementType type : types)
      operands.emplace_back(buffer, static_cast<format::ElementType>(type));
    std::vector<format::Extent> extents;
    for (int64_t capacity : capacities)
      extents.emplace_back(capacity < 0 ? builder.axis(0) : builder.constant(capacity),
                           isCounted(extents.size()) ? static_cast<int32_t>(buffer) : -1);
    auto firstWrite = operands.begin() + std::ssize(signature.reads);
    builder.call(std::string(signature.name), {operands.begin(), firstWrite},
                 {firstWrite, operands.end()}, extents);
    return cuda::findRepertoire(builder.plan(), chip);
  }

  Functions launched(std::span<const int64_t> capacities, uintptr_t address) {
    auto *memory = reinterpret_cast<int64_t *>(address);
    std::vector<Array> arrays;
    arrays.reserve(types.size());
    for (ElementType type : types)
      arrays.push_back({memory, type});
    std::vector<Extent> extents;
    for (int64_t capacity : capacities)
      extents.push_back({capacity, isCounted(extents.size()) ? memory : nullptr});
    size_t reads = signature.reads.size();
    cuda::findKernel(signature.name)
        ->record({std::span(arrays).first(reads), std::span(arrays).subspan(reads), extents, memory,
                  nullptr, 0},
                 chip, *this);
    return std::exchange(functions, {});
  }

private:
  static constexpr cuda::Chip chip{90, 132, 227 << 10};

  bool isCounted(size_t extent) const { return (counted >> extent & 1) != 0; }

  void record(const void *function, cuda::Geometry, std::span<const Argument>) override {
    functions.insert(function);
  }

  void delegate(const cuda::VendorCall &) override {}

  const Signature &signature;
  std::vector<ElementType> types;
  uint64_t counted;
  Functions functions;
};

TEST(Repertoire, HoldsWhatACallLaunchesAtAnySize) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  Registered<Signature>::forEach([&](const Signature &signature) {
    for (int trial = 0; trial < 200; ++trial) {
      RandomCall call(signature, random);
      std::vector capacities = someCapacities(signature, /*mostBits=*/30, random);
      if (call.isTooLarge(capacities))
        continue;
      std::vector declared = capacities;
      for (size_t index = 0; index < std::min<size_t>(declared.size(), 5); ++index)
        if (random() % 2)
          declared[index] = -1;
      ASSERT_TRUE(std::ranges::includes(call.repertoire(declared),
                                        call.launched(capacities, random() % 2 ? 512 : 516)))
          << signature.name << testing::PrintToString(capacities)
          << testing::PrintToString(declared);
    }
  });
}

TEST(Repertoire, HoldsNoMoreThanStaticSizesNeed) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  Registered<Signature>::forEach([&](const Signature &signature) {
    for (int trial = 0; trial < 20; ++trial) {
      RandomCall call(signature, random);
      std::vector capacities = someCapacities(signature, /*mostBits=*/35, random);
      if (call.isTooLarge(capacities))
        continue;
      RandomCall::Functions needed = cuda::findRepertoire(Plan(), {90, 132, 0});
      needed.merge(call.launched(capacities, 512));
      needed.merge(call.launched(capacities, 516));
      ASSERT_EQ(call.repertoire(capacities), needed) << signature.name;
    }
  });
}

TEST(Repertoire, LeavesOutACallThatNoMemoryCouldHold) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  RandomCall call(*Registered<Signature>::find("rfft"), random);
  EXPECT_EQ(call.repertoire(std::array<int64_t, 4>{3, INT64_MAX, 1 << 30, (1 << 30) + 1}),
            cuda::findRepertoire(Plan(), {90, 132, 0}));
}
#endif

} // namespace
} // namespace sluice::runtime
