#include "compiler/MemoryLimit.h"

#include "compiler/Pipeline.h"
#include "passes/analysis/Footprint.h"

using namespace mlir;

namespace sluice {
namespace {

/// Counts are read back for the largest buffers first, then for those this many times smaller.
constexpr int64_t thresholdStep = 4;
/// A smaller buffer is padded to this size anyway.
constexpr int64_t leastThreshold = 256;
constexpr size_t buffersToName = 4;

SmallVector<Thrift> ladderFor(std::optional<int64_t> limit) {
  SmallVector<Thrift> ladder{{}};
  if (!limit)
    return ladder;
  ladder.push_back({.reusesAcrossStreams = true});
  for (int64_t bytes = std::max(*limit, leastThreshold); bytes >= leastThreshold;
       bytes /= thresholdStep)
    ladder.push_back({.reusesAcrossStreams = true, .exactFromBytes = bytes});
  return ladder;
}

void nameLargest(const Footprint &footprint, InFlightDiagnostic &diagnostic) {
  for (const Footprint::Buffer &buffer : ArrayRef(footprint.buffers).take_front(buffersToName))
    if (buffer.mostBytes > 0)
      diagnostic.attachNote(buffer.op->getLoc())
          << (buffer.leastBytes < buffer.mostBytes ? "up to " : "") << buffer.mostBytes
          << " bytes are needed here";
}

} // namespace

OwningOpRef<ModuleOp> scheduleWithinLimit(ModuleOp graph, const CompileOptions &options) {
  OwningOpRef<ModuleOp> module;
  for (const Thrift &thrift : ladderFor(options.memoryLimit)) {
    module = graph.clone();
    PassManager passes(graph.getContext());
    addStreamPasses(passes, options, thrift);
    if (failed(passes.run(*module)))
      return {};
    if (!options.memoryLimit)
      return module;
    // Sizes that depend on the call get the benefit of reuse, and the runtime tests them.
    Footprint footprint(planOf(*module));
    if (footprint.mostBytes <= *options.memoryLimit &&
        (!footprint.isPartial || thrift.reusesAcrossStreams))
      return module;
  }
  // The scratch that a library kernel takes within its bound is known only where it runs.
  Footprint footprint(planOf(*module));
  Location plan = planOf(*module).getLoc();
  bool mayFit = footprint.leastBytes <= *options.memoryLimit;
  InFlightDiagnostic diagnostic =
      mayFit ? emitWarning(plan, "with the scratch of library kernels, a step may need up to ")
                   << footprint.mostBytes
             : emitError(plan, "a step needs at least ") << footprint.leastBytes;
  diagnostic << " bytes on the device, but the limit is " << *options.memoryLimit
             << (mayFit ? "; a call that does not fit will be refused" : "");
  nameLargest(footprint, diagnostic);
  return mayFit ? std::move(module) : nullptr;
}

} // namespace sluice
