#include "dialects/stream/Stream.h"
#include "dialects/stream/StreamSyntax.h"

#include <mlir/IR/Matchers.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

using namespace mlir;
using namespace sluice::stream;

#define GET_OP_CLASSES
#include "dialects/stream/StreamOps.cpp.inc"

namespace {

using enum AccessMode;

/// A kernel gets through this many elements in about the time that it takes to start.
constexpr int64_t briefElements = 4096;

SmallVector<Access> accessesOf(ValueRange reads, ValueRange writes, ValueRange extents = {}) {
  SmallVector<Access> accesses;
  for (Value buffer : reads)
    accesses.push_back({buffer, Read});
  for (Value buffer : writes)
    accesses.push_back({buffer, buffer.getDefiningOp<ErrorsOp>() ? Report : Write});
  for (Value size : extents)
    if (auto extent = size.getDefiningOp<ExtentOp>())
      accesses.push_back({extent.getCount(), Read});
  return accesses;
}

SmallVector<Access> accessesWithin(Operation *command, Value flag) {
  SmallVector<Access> accesses{{flag, Read}};
  for (Region &region : command->getRegions())
    for (auto op : region.getOps<AccessOpInterface>())
      llvm::append_range(accesses, op.getAccesses());
  return accesses;
}

bool areFew(ValueRange factors) {
  int64_t elements = 1;
  for (Value factor : factors) {
    APInt number;
    if (!matchPattern(factor, m_ConstantInt(&number)) || number.ugt(briefElements / elements))
      return false;
    elements *= std::max<int64_t>(number.getSExtValue(), 1);
  }
  return true;
}

LogicalResult verifyRecorded(Operation *op, Value event) {
  if (!event.getDefiningOp<RecordOp>())
    return op->emitOpError("event must come from a stream.record");
  return success();
}

} // namespace

Value sluice::stream::viewedBy(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewOp>())
    buffer = view.getSource();
  return buffer;
}

Value sluice::stream::memoryOf(Value buffer) {
  buffer = viewedBy(buffer);
  auto guest = buffer.getDefiningOp<GuestOp>();
  return guest ? guest.getSlot() : buffer;
}

bool sluice::stream::writesAny(Operation &op, function_ref<bool(Value)> matters) {
  auto accessor = dyn_cast<AccessOpInterface>(op);
  return accessor && llvm::any_of(accessor.getAccesses(), [&](const Access &access) {
           return access.mode == Write && matters(access.buffer);
         });
}

LogicalResult GuestOp::verify() {
  if (!getSlot().getDefiningOp<SlotOp>())
    return emitOpError("needs a stream.slot to fall back on");
  for (Value output : getOutputs())
    if (!output.getDefiningOp<OutputOp>() || placeOf(output) != placeOf(getSlot()))
      return emitOpError("may lie only in a stream.output in the place of its slot");
  return success();
}

LogicalResult ViewOp::verify() {
  if (placeOf(getSource()) != getType().getPlace())
    return emitOpError("cannot move a buffer to another place");
  return success();
}

LogicalResult ErrorsOp::verify() {
  if (getMessages().size() != getPlaces().size())
    return emitOpError("needs a location for each of its ")
           << getMessages().size() << " messages, got " << getPlaces().size();
  return success();
}

SmallVector<Access> ReadOp::getAccesses() { return {{getSource(), Read}}; }

SmallVector<Access> LaunchOp::getAccesses() { return accessesOf(getReads(), getWrites()); }

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError("names no kernel: ") << getKernelAttr();
  TypeRange passed = getOperands().drop_back(2).getTypes();
  if (!llvm::equal(kernel.getArgumentTypes(), passed))
    return emitOpError("kernel takes (")
           << kernel.getArgumentTypes() << "), got (" << passed << ")";
  return success();
}

SmallVector<Access> CallOp::getAccesses() {
  SmallVector<Access> accesses = accessesOf(getReads(), getWrites(), getExtents());
  if (getScratch())
    accesses.push_back({getScratch(), Write});
  if (getErrors())
    accesses.push_back({getErrors(), getFirstCheck() ? Report : Read});
  return accesses;
}

LogicalResult CallOp::verify() {
  if (getFirstCheck() && !getErrors())
    return emitOpError("needs an error record to report its checks to");
  for (Value memory : llvm::map_range(getWrites(), memoryOf)) {
    if (memory.getDefiningOp<ErrorsOp>())
      return emitOpError("may take the error record only as its `errors`");
    if (llvm::count(llvm::map_range(getOperands(), memoryOf), memory) > 1)
      return emitOpError("may not take memory that it writes a second time");
  }
  return success();
}

SmallVector<Access> CallbackOp::getAccesses() {
  SmallVector<Access> accesses = accessesOf(getReads(), getWrites(), getExtents());
  accesses.push_back({getErrors(), Write});
  return accesses;
}

LogicalResult CallbackOp::verify() {
  if (getRanks().size() != getReads().size() + getWrites().size() ||
      llvm::sum_of(getRanks(), size_t{0}) != getExtents().size())
    return emitOpError("needs a rank for each buffer, and an extent for each axis");
  return success();
}

SmallVector<Access> CopyOp::getAccesses() { return {{getSource(), Read}, {getTarget(), Write}}; }

LogicalResult CopyOp::verify() {
  Type from = getSource().getType().getElement(), to = getTarget().getType().getElement();
  if (from != to)
    return emitOpError("buffers must have one element type, got ") << from << " and " << to;
  return success();
}

SmallVector<Access> ClearOp::getAccesses() { return {{getTarget(), Write}}; }

SmallVector<Access> IfOp::getAccesses() { return accessesWithin(*this, getFlag()); }

SmallVector<Access> WhileOp::getAccesses() { return accessesWithin(*this, getFlag()); }

/// A launch that only checks reads what its neighbours read, and so finds it in the cache.
bool LaunchOp::isBrief() {
  return areFew({getRows(), getRowLength()}) ||
         llvm::all_of(getWrites(), [](Value buffer) { return buffer.getDefiningOp<ErrorsOp>(); });
}

bool CallOp::isBrief() { return !getExtents().empty() && areFew(getExtents()); }

bool CopyOp::isBrief() { return areFew(getSize()); }

bool ClearOp::isBrief() { return areFew(getSize()); }

bool IfOp::isBrief() { return false; }

bool WhileOp::isBrief() { return false; }

LogicalResult WaitOp::verify() { return verifyRecorded(*this, getEvent()); }

LogicalResult SyncOp::verify() {
  if (getEvents().empty())
    return emitOpError("needs an event");
  return success(llvm::all_of(
      getEvents(), [&](Value event) { return succeeded(verifyRecorded(*this, event)); }));
}
