#include "runtime/format/FileHeader.h"
#include "test/runtime/Harness.h"
#include "test/runtime/TestKernels.h"

namespace sluice::test {
namespace {

using format::BufferKind;
using format::ElementType;
using format::ProgramT;

sluice_status tryLoad(std::span<const std::byte> file) {
  sluice_program *program = nullptr;
  sluice_status status = sluice_program_load(file.data(), file.size(), &program);
  sluice_program_release(program);
  return status;
}

testing::AssertionResult refused(std::span<const std::byte> file, std::string_view text) {
  return failed(tryLoad(file), SLUICE_INVALID_PROGRAM, text);
}

TEST(Loader, DescribesArgumentsAndResults) {
  ProgramBuilder builder = sumProgram();
  builder.argument("table", {-1, 3}, ElementType::F32, format::Storage::RowSparse);
  builder.plan().arguments.back()->state = true;
  builder.plan().arguments.back()->place = format::Place::Host;
  Program program = load(builder.plan());

  ASSERT_EQ(sluice_program_argument_count(program.get()), 3);
  const sluice_parameter &table = *sluice_program_argument(program.get(), 2);
  EXPECT_STREQ(table.name, "table");
  EXPECT_EQ(table.storage, SLUICE_ROW_SPARSE);
  EXPECT_EQ(table.dtype.code, kDLFloat);
  EXPECT_EQ(table.dtype.bits, 32);
  EXPECT_EQ(Words(table.shape, table.shape + table.rank), (Words{-1, 3}));
  EXPECT_TRUE(table.is_state && table.on_host);
  EXPECT_EQ(sluice_program_argument(program.get(), 3), nullptr);
  EXPECT_EQ(sluice_program_result_count(program.get()), 1);
  EXPECT_STREQ(sluice_program_result(program.get(), 0)->name, "result0");
  EXPECT_EQ(sluice_program_result(program.get(), 1), nullptr);
}

TEST(Loader, TakesBytesAtAnyAlignment) {
  std::vector<std::byte> file = serialize(sumProgram().plan());
  file.insert(file.begin(), std::byte{0});
  EXPECT_EQ(tryLoad(std::span(file).subspan(1)), SLUICE_OK);
}

TEST(Loader, RefusesEveryTruncation) {
  std::vector<std::byte> file = serialize(sumProgram().plan());
  for (size_t size = 0; size < file.size(); ++size)
    ASSERT_TRUE(refused({file.data(), size}, ".slx file")) << size;
}

TEST(Loader, RefusesADamagedHeaderOrBody) {
  auto flipped = [](size_t offset) {
    std::vector<std::byte> file = serialize(sumProgram().plan());
    file[offset] ^= std::byte{2};
    return file;
  };
  EXPECT_TRUE(refused(flipped(0), "magic number"));
  EXPECT_TRUE(refused(flipped(4), "up to .slx version 1, got version 3; install"));
  EXPECT_TRUE(refused(flipped(8), "checksum"));
  EXPECT_TRUE(refused(flipped(100), "checksum"));
  EXPECT_TRUE(refused(format::withHeader(std::vector(64, std::byte{0x7f})), "FlatBuffer"));
}

TEST(Loader, RefusesAMisalignedShape) {
  ProgramBuilder builder = sumProgram();
  // Four bytes further on, the first size reads as the length of a shorter vector.
  builder.plan().arguments.front()->shape = {1, 1};
  std::vector<std::byte> file = serialize(builder.plan());
  std::span body = std::span(file).subspan(sizeof(format::FileHeader));
  const auto *type = format::GetProgram(body.data())->arguments()->Get(0);
  const uint8_t *offset =
      reinterpret_cast<const flatbuffers::Table *>(type)->GetAddressOf(format::ValueType::VT_SHAPE);
  flatbuffers::WriteScalar(const_cast<uint8_t *>(offset),
                           flatbuffers::ReadScalar<uint32_t>(offset) + 4);
  EXPECT_TRUE(refused(format::withHeader(body), "FlatBuffer"));
}

TEST(Loader, RefusesAnImportThatTheCLibraryLacks) {
  ProgramBuilder builder = sumProgram();
  builder.plan().host_code->imports[0]->symbol = "no_such_function";
  EXPECT_TRUE(failed(tryLoad(serialize(builder.plan())), SLUICE_UNAVAILABLE, "no_such_function"));
}

TEST(Loader, RefusesMalformedPlans) {
  static constexpr auto launch = [](ProgramT &plan) {
    return plan.stages[0]->steps[0]->command.AsLaunch();
  };
  const std::pair<const char *, void (*)(ProgramT &)> damages[] = {
      {"kernel 9 is outside", [](ProgramT &plan) { launch(plan)->kernel = 9; }},
      {"buffer 3 is outside [0, 3)", [](ProgramT &plan) { launch(plan)->buffers[0] = 3; }},
      {"size 99 is outside", [](ProgramT &plan) { launch(plan)->rows = 99; }},
      {"stream 1 is outside", [](ProgramT &plan) { plan.stages[0]->steps[0]->stream = 1; }},
      {"streams, got 0", [](ProgramT &plan) { plan.stream_count = 0; }},
      {"argument 2 is outside", [](ProgramT &plan) { plan.buffers[0]->argument = 2; }},
      {"part 1 is outside", [](ProgramT &plan) { plan.buffers[0]->part = 1; }},
      {"axis 1 is outside", [](ProgramT &plan) { plan.sizes[0]->operands[1] = 1; }},
      {"size 3 is outside [0, 3)", [](ProgramT &plan) { plan.sizes[3]->operands[0] = 3; }},
      {"unknown size op", [](ProgramT &plan) { plan.sizes[0]->op = format::SizeOp{99}; }},
      {"check 0 is outside", [](ProgramT &plan) { plan.checks.clear(); }},
      {"event 0 is outside", [](ProgramT &plan) { plan.stages[0]->syncs = {0}; }},
      {"jump target 2 is outside", [](ProgramT &plan) { plan.stages[0]->jump = 2; }},
      {"a condition but no jump", [](ProgramT &plan) { plan.stages[0]->jump_unless = 0; }},
      {"in a branch or a loop", [](ProgramT &plan) { plan.stages[0]->jump = 0; }},
      {"memory limit", [](ProgramT &plan) { plan.memory_limit = -2; }},
      {"no GPU variant", [](ProgramT &plan) { launch(plan)->kernel = HostAddKernel; }},
      {"must end in", [](ProgramT &plan) { ++plan.stages[0]->buffers_end; }},
      {"must be an output", [](ProgramT &plan) { plan.buffers[2]->kind = BufferKind::Slot; }},
      {"buffer 0 must be of kind Slot",
       [](ProgramT &plan) { plan.buffers[2]->kind = BufferKind::Guest; }},
      {"must be an output on the host", [](ProgramT &plan) { plan.error_report = 2; }},
      {"result parts", [](ProgramT &plan) { plan.results[0]->parts.push_back(2); }},
      {"host entry", [](ProgramT &plan) { plan.kernels[0]->host_entry = 1 << 20; }},
      {"no host code", [](ProgramT &plan) { plan.host_code.reset(); }},
      {"x86-64 level 5", [](ProgramT &plan) { plan.host_code->level = 5; }},
      {"outside the host image", [](ProgramT &plan) { plan.host_code->imports[0]->offset = ~0U; }},
      {"must need nothing", [](ProgramT &plan) { plan.kernels[2]->gpu_variants.pop_back(); }},
      {"no variant for sm_",
       [](ProgramT &plan) { plan.kernels[0]->gpu_variants[0]->architecture = 1; }},
  };
  for (auto [text, damage] : damages) {
    ProgramBuilder builder = sumProgram();
    ProgramT &plan = builder.plan();
    damage(plan);
    EXPECT_TRUE(refused(serialize(plan), text)) << text;
  }
}

TEST(Loader, RefusesMalformedSteps) {
  const std::pair<const char *, void (*)(ProgramBuilder &)> additions[] = {
      {"buffer 0 is read-only", [](ProgramBuilder &builder) { builder.clear(0, 0); }},
      {"awaited before it is recorded",
       [](ProgramBuilder &builder) {
         builder.wait(0);
         builder.record();
       }},
      {"not on the host",
       [](ProgramBuilder &builder) {
         builder.syncHost();
         builder.size(format::SizeOp::Read, {2});
       }},
      {"a host step uses buffer 2, which is not on the host",
       [](ProgramBuilder &builder) { builder.onHost([&] { builder.clear(2, 0); }); }},
      {"a host step must not be a record",
       [](ProgramBuilder &builder) { builder.onHost([&] { builder.record(); }); }},
      {"a host step must not be a branch",
       [](ProgramBuilder &builder) { builder.onHost([&] { builder.branch(0, [] {}); }); }},
      {"a nested step must not be a record",
       [](ProgramBuilder &builder) { builder.loop(0, [&] { builder.record(); }); }},
      {"buffer 9 is outside", [](ProgramBuilder &builder) { builder.loop(9, [] {}); }},
      {"buffer 1 is read-only",
       [](ProgramBuilder &builder) { builder.branch(0, [] {}, [&] { builder.clear(1, 0); }); }},
      {"buffer 3 is used where its stage, 1, may have been skipped",
       [](ProgramBuilder &builder) {
         builder.stage().jump = 2;
         builder.nextStage();
         uint32_t skipped = builder.slot(0);
         builder.nextStage();
         builder.clear(skipped, 0);
       }},
      {"is used where its stage, 1, may have been skipped",
       [](ProgramBuilder &builder) {
         builder.stage().jump = 3;
         builder.nextStage();
         uint32_t skipped = builder.constant(0);
         builder.nextStage();
         builder.clear(2, skipped);
         builder.nextStage();
         builder.stage().jump = 2;
       }},
      {"stage 1 owns an output",
       [](ProgramBuilder &builder) {
         builder.stage().jump = 2;
         builder.nextStage();
         builder.output(0);
       }},
      {"unknown library kernel 'shuffle'",
       [](ProgramBuilder &builder) { builder.call("shuffle", {}, {}, {}); }},
      {"'copy' has 1 extents, got 0",
       [](ProgramBuilder &builder) { builder.call("copy", {}, {}, {}); }},
      {"'copy' has 1 reads, got 0",
       [](ProgramBuilder &builder) { builder.call("copy", {}, {}, {{0, -1}}); }},
      {"write 0 of 'copy' cannot be F32",
       [](ProgramBuilder &builder) {
         builder.call("copy", {{0, ElementType::I64}}, {{2, ElementType::F32}}, {{0, -1}});
       }},
      {"read 0 of 'unique' cannot be F32",
       [](ProgramBuilder &builder) { builder.scratch("unique", {ElementType::F32}, {0}); }},
  };
  for (auto [text, add] : additions) {
    ProgramBuilder builder = sumProgram();
    add(builder);
    EXPECT_TRUE(refused(serialize(builder.plan()), text)) << text;
  }
}

} // namespace
} // namespace sluice::test
