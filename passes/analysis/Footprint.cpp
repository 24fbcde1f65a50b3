#include "passes/analysis/Footprint.h"

#include "dialects/stream/Stream.h"
#include "passes/analysis/LibraryType.h"
#include "passes/analysis/Sizes.h"
#include "runtime/library/Signature.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

/// The runtime may pad a buffer to a positive multiple of this.
constexpr int64_t alignment = 256;
/// More than any device has, and small enough to add up.
constexpr int64_t ceiling = int64_t{1} << 48;

struct Range {
  int64_t least, most;
};

std::optional<Range> boundScratch(stream::ScratchSizeOp op) {
  std::optional<SmallVector<int64_t>> capacities =
      getConstantIntValues(getAsOpFoldResult(op.getCapacities()));
  if (!capacities)
    return std::nullopt;
  auto types = llvm::map_to_vector(op.getTypes().getAsValueRange<TypeAttr>(), libraryTypeOf);
  return Range{0, runtime::scratchBound(op.getKernel(), {types, *capacities})};
}

/// Sizes fold when they are known, but for the scratch that a slot may have to hold.
std::optional<Range> bound(Value size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return Range{*number, *number};
  Operation *op = size.getDefiningOp();
  if (auto scratch = dyn_cast_if_present<stream::ScratchSizeOp>(op))
    return boundScratch(scratch);
  if (sizeOpOf(op) != SizeOp::Max)
    return std::nullopt;
  std::optional<Range> left = bound(op->getOperand(0)), right = bound(op->getOperand(1));
  if (!left || !right)
    return std::nullopt;
  return Range{std::max(left->least, right->least), std::max(left->most, right->most)};
}

std::optional<Range> boundBytes(Operation *buffer) {
  std::optional<Range> elements = bound(buffer->getOperand(0));
  if (!elements)
    return std::nullopt;
  auto toBytes = [&](int64_t count) {
    return std::clamp<int64_t>(count, 0, ceiling) *
           stream::typeOf(buffer->getResult(0)).getElementBytes();
  };
  return Range{toBytes(elements->least), toBytes(elements->most)};
}

int64_t padded(int64_t bytes) { return llvm::alignTo(std::max<int64_t>(bytes, 1), alignment); }

SmallVector<stream::GuestOp> guestsOf(Operation *buffer) {
  SmallVector<stream::GuestOp> guests;
  for (Operation *user : buffer->getUsers())
    if (auto guest = dyn_cast<stream::GuestOp>(user))
      guests.push_back(guest);
  return guests;
}

/// Whether the output could take all its guests at once. Those of one slot share their room.
bool holdsEveryGuest(stream::OutputOp output) {
  DenseMap<Value, int64_t> rooms;
  for (stream::GuestOp guest : guestsOf(output)) {
    int64_t &room = rooms[guest.getSlot()];
    room = std::max(room, padded(boundBytes(guest).value_or(Range{0, ceiling}).most));
  }
  std::optional<Range> bytes = boundBytes(output);
  return bytes && llvm::sum_of(llvm::make_second_range(rooms), int64_t{0}) <= bytes->least;
}

/// Nothing if the size depends on the call.
std::optional<Footprint::Buffer> measure(Operation *op, const DenseSet<Value> &roomyOutputs) {
  std::optional<Range> bytes = boundBytes(op);
  if (!bytes)
    return std::nullopt;
  Footprint::Buffer buffer{op, bytes->least, bytes->most};
  for (stream::GuestOp guest : guestsOf(op)) {
    if (guest.getSlot() != op->getResult(0) ||
        llvm::any_of(guest.getOutputs(), [&](Value in) { return roomyOutputs.contains(in); }))
      continue;
    bytes = boundBytes(guest);
    if (!bytes)
      return std::nullopt;
    if (bytes->most > buffer.mostBytes)
      buffer = {guest, buffer.leastBytes, bytes->most};
    auto mayHoldIt = [&](Value output) {
      return boundBytes(output.getDefiningOp()).value_or(Range{0, ceiling}).most >= bytes->least;
    };
    if (llvm::none_of(guest.getOutputs(), mayHoldIt))
      buffer.leastBytes = std::max(buffer.leastBytes, bytes->least);
  }
  return buffer;
}

} // namespace

Footprint::Footprint(func::FuncOp plan) {
  DenseSet<Value> roomyOutputs;
  for (auto output : plan.getOps<stream::OutputOp>())
    if (holdsEveryGuest(output))
      roomyOutputs.insert(output);
  plan.walk([&](Operation *op) {
    if (!isa<stream::SlotOp, stream::OutputOp>(op) || stream::typeOf(op->getResult(0)).getHost())
      return;
    std::optional<Buffer> buffer = measure(op, roomyOutputs);
    isPartial |= !buffer;
    if (!buffer)
      return;
    buffers.push_back(*buffer);
    leastBytes = std::min(leastBytes + buffer->leastBytes, ceiling);
    mostBytes = std::min(mostBytes + padded(buffer->mostBytes), ceiling);
  });
  llvm::sort(buffers, [](const Buffer &left, const Buffer &right) {
    return left.mostBytes > right.mostBytes;
  });
}

} // namespace sluice
