#include "passes/analysis/HostStops.h"

#include "passes/analysis/Hazards.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

#include <array>

using namespace mlir;

namespace sluice {
namespace {

constexpr StringLiteral leaveEagerMode = "compile with --sync minimal";

/// In the order of ReadReason.
constexpr std::array<HostStop, 8> readStops = {{
    {"this op takes a size from the data, and no input size bounds it",
     "promise a capacity with graph.assume_bound, or compute the size from the shapes of tensors"},
    {"eager mode reads every size that depends on the data", leaveEagerMode},
    {"a buffer with room for the most that this op can give would pass the memory limit",
     "raise --memory-limit, or give this op a smaller input"},
    {"eager mode reads every condition", leaveEagerMode},
    {"the host steers this, because it has to read a value inside it",
     "remove the host syncs inside it, or move their ops out of it"},
    {"the host steers this, because an op inside it runs on the host",
     "run that op on the device, or move it out"},
    {"the host steers this, because its ops run on several devices",
     "place it and all its ops on one device"},
    {"the length of this transform is on the device, and a plan needs it on the host",
     "transform along an axis whose size follows from the arguments, or give irfft a fixed length"},
}};

constexpr HostStop hostOpStop = {
    "this op runs on the host, and shares memory with a device",
    "run it on the device by removing graph.host, or do this work after the call"};

constexpr HostStop hostUpdateStop = {
    "this update runs on the host, and must follow the earlier checks and the devices' use of its "
    "memory",
    "run it on the device by removing graph.host, or do this work after the call"};

constexpr HostStop callbackStop = {
    "this callback runs on the host, and must follow its operands and the earlier checks and "
    "updates",
    "return its operands, and do its work after the call"};

HostStop stopOf(stream::AccessOpInterface op) {
  if (isa<stream::CallbackOp>(*op))
    return callbackStop;
  auto read = dyn_cast<stream::ReadOp>(*op);
  if (!read) {
    auto call = dyn_cast<stream::CallOp>(*op);
    return call && call.isGuarded() ? hostUpdateStop : hostOpStop;
  }
  for (const HostStop &stop : readStops)
    if (stop.cause == read.getReason())
      return stop;
  return {read.getReason(), "keep the value on the device"};
}

/// Whether some stream touches the memory too, under this name.
bool sharesMemory(stream::AccessOpInterface op) {
  return llvm::any_of(op.getAccesses(), [](const stream::Access &access) {
    return llvm::any_of(access.buffer.getUsers(), [](Operation *user) {
      auto other = dyn_cast<stream::AccessOpInterface>(user);
      return other && other.getStream() != stream::hostStream;
    });
  });
}

} // namespace

StringRef causeOf(ReadReason reason) { return readStops[llvm::to_underlying(reason)].cause; }

SmallVector<SyncReason> explainSync(stream::SyncOp sync) {
  SmallVector<SyncReason> reasons;
  for (Operation *op = sync->getNextNode(); op && !isHostControlFlow(op); op = op->getNextNode()) {
    auto accessor = dyn_cast<stream::AccessOpInterface>(op);
    // In a loop, a second sync may stand between this one and the access that both are for.
    if (accessor ? accessor.getStream() != stream::hostStream
                 : isa<stream::SyncOp>(op) && !reasons.empty())
      break;
    bool isKnown = llvm::any_of(
        reasons, [&](const SyncReason &reason) { return reason.location == op->getLoc(); });
    if (accessor && (reasons.empty() || (!isKnown && sharesMemory(accessor))))
      reasons.push_back({op->getLoc(), stopOf(accessor)});
  }
  if (reasons.empty())
    reasons.push_back({sync.getLoc(), hostOpStop});
  return reasons;
}

bool isInLoop(Operation *op) {
  while ((op = op->getParentOp()))
    if (isa<scf::ForOp, scf::WhileOp, stream::WhileOp>(op))
      return true;
  return false;
}

} // namespace sluice
