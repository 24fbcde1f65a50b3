#include "compiler/writer/Tables.h"

#include "compiler/writer/Locations.h"
#include "passes/analysis/LibraryType.h"
#include "passes/analysis/Sizes.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

format::SizeT sizeEntry(format::SizeOp op, std::vector<uint32_t> operands, int64_t constant = 0) {
  format::SizeT size;
  size.op = op;
  size.operands = std::move(operands);
  size.constant = constant;
  return size;
}

format::Place homeOf(Value buffer) {
  auto errors = buffer.getDefiningOp<stream::ErrorsOp>();
  return stream::typeOf(buffer).getHost() || (errors && errors.getPinned()) ? format::Place::Host
                                                                            : format::Place::Device;
}

} // namespace

format::ElementType elementTypeOf(Type type) {
  return static_cast<format::ElementType>(libraryTypeOf(type));
}

uint32_t Tables::addSize(format::SizeT size) { return append(program.sizes, std::move(size)); }

format::SizeT Tables::describeSize(Operation *op) {
  if (std::optional<int64_t> number = getConstantIntValue(op->getResult(0)))
    return sizeEntry(format::SizeOp::Constant, {}, *number);
  if (auto read = dyn_cast<stream::ReadOp>(op))
    return sizeEntry(format::SizeOp::Read, {buffer(read.getSource())});

  format::SizeT entry = sizeEntry(format::SizeOp::Scratch, {});
  for (Value operand : op->getOperands())
    entry.operands.push_back(size(operand));
  if (auto scratch = dyn_cast<stream::ScratchSizeOp>(op)) {
    entry.kernel = scratch.getKernel();
    entry.on_host = scratch.getOnHost();
    for (Type type : scratch.getTypes().getAsValueRange<TypeAttr>())
      entry.types.push_back(elementTypeOf(type));
  } else {
    // In the order of sluice::SizeOp.
    using enum format::SizeOp;
    entry.op = std::array{Add, Sub, Mul, Div, Min, Max}[llvm::to_underlying(*sizeOpOf(op))];
  }
  return entry;
}

uint32_t Tables::size(Value value) {
  if (!indices.contains(value)) {
    uint32_t index = addSize(describeSize(value.getDefiningOp()));
    indices[value] = index;
  }
  return indices.at(value);
}

uint32_t Tables::bytes(Value buffer, Value elements) {
  int64_t width = stream::typeOf(buffer).getElementBytes();
  if (width == 1)
    return size(elements);
  return addSize(
      sizeEntry(format::SizeOp::Mul,
                {size(elements), addSize(sizeEntry(format::SizeOp::Constant, {}, width))}));
}

format::Extent Tables::extent(Value value) {
  auto onDevice = value.getDefiningOp<stream::ExtentOp>();
  while (auto bounded = value.getDefiningOp<stream::ExtentOp>())
    value = bounded.getCapacity();
  return {size(value), optionalBuffer(onDevice ? Value(onDevice.getCount()) : Value())};
}

format::BufferT Tables::describeBuffer(Operation *op) {
  format::BufferT entry;
  entry.place = homeOf(op->getResult(0));
  if (isa<stream::ConstantOp>(op)) {
    entry.kind = format::BufferKind::Constant;
  } else if (isa<stream::ErrorsOp>(op)) {
    entry.kind = format::BufferKind::Errors;
  } else {
    entry.kind = isa<stream::SlotOp>(op) ? format::BufferKind::Slot : format::BufferKind::Output;
    entry.bytes = bytes(op->getResult(0), op->getOperand(0));
    entry.location = spell(op->getLoc());
  }
  if (auto guest = dyn_cast<stream::GuestOp>(op)) {
    entry.kind = format::BufferKind::Guest;
    entry.slot = buffer(guest.getSlot());
    for (Value output : guest.getOutputs())
      entry.outputs.push_back(buffer(output));
  }
  return entry;
}

uint32_t Tables::buffer(Value value) {
  value = stream::viewedBy(value);
  if (!indices.contains(value)) {
    uint32_t index = append(program.buffers, describeBuffer(value.getDefiningOp()));
    indices[value] = index;
    if (auto constant = value.getDefiningOp<stream::ConstantOp>())
      constants.emplace_back(index, cast<DenseElementsAttr>(constant.getValue()));
  }
  return indices.at(value);
}

int32_t Tables::optionalBuffer(Value value) {
  return value ? static_cast<int32_t>(buffer(value)) : -1;
}

void Tables::addArgumentSize(Value value, uint32_t argument, uint32_t axis) {
  indices[value] = addSize(sizeEntry(format::SizeOp::Argument, {argument, axis}));
}

void Tables::addArgumentBuffer(Value value, uint32_t argument, uint32_t part) {
  format::BufferT entry;
  entry.kind = format::BufferKind::Argument;
  entry.place = homeOf(value);
  entry.argument = argument;
  entry.part = part;
  indices[value] = append(program.buffers, std::move(entry));
}

uint32_t Tables::addCheck(StringRef message, Location location) {
  format::CheckT check;
  check.message = message;
  check.location = spell(location);
  return append(program.checks, std::move(check));
}

} // namespace sluice
