#include "test/runtime/ProgramBuilder.h"

#include "runtime/format/FileHeader.h"
#include "runtime/library/ErrorRecord.h"
#include "test/runtime/TestKernels.h"

#include <utility>

namespace sluice::test {

using namespace format;

namespace {

template <typename T>
T &append(std::vector<std::unique_ptr<T>> &list) {
  return *list.emplace_back(std::make_unique<T>());
}

} // namespace

ProgramBuilder::ProgramBuilder() {
  program.name = "test";
  addTestKernels(program);
  append(program.stages);
}

uint32_t ProgramBuilder::argument(const std::string &name, std::vector<int64_t> shape,
                                  ElementType element, Storage storage) {
  ValueTypeT &type = append(program.arguments);
  type.name = name;
  type.shape = std::move(shape);
  type.element = element;
  type.storage = storage;
  return program.arguments.size() - 1;
}

void ProgramBuilder::result(std::vector<uint32_t> parts, std::vector<Extent> extents,
                            ElementType element, Storage storage) {
  ResultT &added = append(program.results);
  added.type = std::make_unique<ValueTypeT>();
  added.type->name = "result" + std::to_string(program.results.size() - 1);
  added.type->shape.assign(extents.size() - (storage == Storage::Dense ? 0 : 1), -1);
  added.type->element = element;
  added.type->storage = storage;
  added.parts = std::move(parts);
  added.extents = std::move(extents);
}

uint32_t ProgramBuilder::constant(int64_t value) {
  append(program.sizes).constant = value;
  return program.sizes.size() - 1;
}

uint32_t ProgramBuilder::size(SizeOp op, std::vector<uint32_t> operands) {
  SizeT &added = append(program.sizes);
  added.op = op;
  added.operands = std::move(operands);
  return program.sizes.size() - 1;
}

uint32_t ProgramBuilder::axis(uint32_t argument, uint32_t axis) {
  return size(SizeOp::Argument, {argument, axis});
}

uint32_t ProgramBuilder::words(uint32_t count) { return size(SizeOp::Mul, {count, constant(8)}); }

uint32_t ProgramBuilder::buffer(BufferKind kind, Place place, uint32_t bytes) {
  BufferT &added = append(program.buffers);
  added.kind = kind;
  added.place = place;
  added.bytes = bytes;
  return program.buffers.size() - 1;
}

uint32_t ProgramBuilder::part(uint32_t argument, uint32_t part) {
  uint32_t index = buffer(BufferKind::Argument, program.arguments[argument]->place, 0);
  program.buffers[index]->argument = argument;
  program.buffers[index]->part = part;
  return index;
}

uint32_t ProgramBuilder::slot(uint32_t bytes, Place place) {
  return buffer(BufferKind::Slot, place, bytes);
}

uint32_t ProgramBuilder::output(uint32_t bytes, Place place) {
  return buffer(BufferKind::Output, place, bytes);
}

uint32_t ProgramBuilder::guest(uint32_t bytes, uint32_t slot, std::vector<uint32_t> outputs) {
  uint32_t index = buffer(BufferKind::Guest, program.buffers[slot]->place, bytes);
  program.buffers[index]->slot = slot;
  program.buffers[index]->outputs = std::move(outputs);
  return index;
}

uint32_t ProgramBuilder::constantBuffer(const std::vector<int64_t> &values, Place place) {
  uint32_t index = buffer(BufferKind::Constant, place, 0);
  const auto *first = reinterpret_cast<const uint8_t *>(values.data());
  program.buffers[index]->data.assign(first, first + values.size() * sizeof(int64_t));
  return index;
}

uint32_t ProgramBuilder::errorRecord(Place place) { return buffer(BufferKind::Errors, place, 0); }

uint32_t ProgramBuilder::scratch(const std::string &kernel, std::vector<ElementType> types,
                                 std::vector<uint32_t> capacities, Place place) {
  uint32_t bytes = size(SizeOp::Scratch, std::move(capacities));
  program.sizes[bytes]->kernel = kernel;
  program.sizes[bytes]->types = std::move(types);
  program.sizes[bytes]->on_host = place == Place::Host;
  return slot(bytes, place);
}

uint32_t ProgramBuilder::check(const std::string &location, const std::string &message) {
  CheckT &added = append(program.checks);
  added.location = location;
  added.message = message;
  return program.checks.size() - 1;
}

void ProgramBuilder::require(Requirement requirement) {
  program.stages.back()->requirements.push_back(requirement);
}

void ProgramBuilder::onStream(uint32_t index) {
  stream = index;
  program.stream_count = std::max(program.stream_count, index + 1);
}

template <typename Command>
CommandUnion &ProgramBuilder::step(Command command) {
  StepT &added = append(openList ? *openList : stage().steps);
  added.stream = stream;
  added.command.Set(std::move(command));
  return added.command;
}

LaunchT &ProgramBuilder::launch(uint32_t kernel, std::vector<uint32_t> buffers,
                                std::vector<uint32_t> sizes, uint32_t rows) {
  LaunchT &added = *step(LaunchT()).AsLaunch();
  added.kernel = kernel;
  added.buffers = std::move(buffers);
  added.sizes = std::move(sizes);
  added.rows = rows;
  added.row_length = constant(1);
  return added;
}

void ProgramBuilder::add(uint32_t left, uint32_t right, uint32_t sum, uint32_t count,
                         bool isDelayed) {
  launch(AddKernel, {left, right, sum}, {count, constant(isDelayed ? 1'000'000 : 0)}, count);
}

CallT &ProgramBuilder::call(const std::string &kernel, std::vector<Operand> reads,
                            std::vector<Operand> writes, std::vector<Extent> extents) {
  CallT &added = *step(CallT()).AsCall();
  added.kernel = kernel;
  added.reads = std::move(reads);
  added.writes = std::move(writes);
  added.extents = std::move(extents);
  return added;
}

void ProgramBuilder::copy(uint32_t source, uint32_t target, uint32_t bytes) {
  CopyT &added = *step(CopyT()).AsCopy();
  added.source = source;
  added.target = target;
  added.bytes = bytes;
}

void ProgramBuilder::clear(uint32_t target, uint32_t bytes) {
  ClearT &added = *step(ClearT()).AsClear();
  added.target = target;
  added.bytes = bytes;
}

uint32_t ProgramBuilder::record() {
  return step(RecordT()).AsRecord()->event = program.event_count++;
}

void ProgramBuilder::wait(uint32_t event) { step(WaitT()).AsWait()->event = event; }

void ProgramBuilder::fill(Steps &steps, const Body &body) {
  Steps *outer = std::exchange(openList, &steps);
  body();
  openList = outer;
}

void ProgramBuilder::onHost(const Body &body) { fill(stage().host_steps, body); }

void ProgramBuilder::branch(uint32_t flag, const Body &thenBody, const Body &elseBody) {
  IfT &added = *step(IfT()).AsIf();
  added.flag = flag;
  fill(added.then_steps, thenBody);
  fill(added.else_steps, elseBody);
}

void ProgramBuilder::loop(uint32_t flag, const Body &body) {
  WhileT &added = *step(WhileT()).AsWhile();
  added.flag = flag;
  fill(added.steps, body);
}

int32_t ProgramBuilder::nextStage(std::vector<uint32_t> syncs) {
  plan().stages.back()->syncs = std::move(syncs);
  append(program.stages);
  return program.stages.size() - 1;
}

void ProgramBuilder::syncHost() { nextStage({record()}); }

void ProgramBuilder::reportErrors(uint32_t record) {
  uint32_t bytes = words(constant(error_record::wordCount(std::ssize(program.checks))));
  program.error_report = output(bytes, Place::Host);
  copy(record, program.error_report, bytes);
  clear(record, bytes);
}

ProgramT &ProgramBuilder::plan() {
  program.stages.back()->sizes_end = program.sizes.size();
  program.stages.back()->buffers_end = program.buffers.size();
  return program;
}

std::vector<std::byte> serialize(const ProgramT &plan) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(format::Program::Pack(builder, &plan));
  return withHeader(std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())));
}

ProgramBuilder sumProgram(bool isDelayed) {
  ProgramBuilder builder;
  uint32_t left = builder.part(builder.argument("left", {-1}));
  uint32_t right = builder.part(builder.argument("right", {-1}));
  uint32_t count = builder.axis(0);
  uint32_t lengths = builder.check("sum.mlir:2:3", "'right' must have {limit} items, got {value}");
  builder.require({builder.axis(1), count, lengths, /*equal=*/true});
  uint32_t sum = builder.output(builder.words(count));
  builder.add(left, right, sum, count, isDelayed);
  builder.result({sum}, {{count, -1}});
  return builder;
}

} // namespace sluice::test
