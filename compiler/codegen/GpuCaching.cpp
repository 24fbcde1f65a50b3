#include "compiler/codegen/GpuCaching.h"

#include "compiler/codegen/Accesses.h"
#include "compiler/codegen/GpuRows.h"
#include "compiler/codegen/GpuStretch.h"

#include <llvm/ADT/MapVector.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace sluice::codegen {

std::optional<CachedRows> CachedRows::find(const KernelSource &kernel, Value length) {
  llvm::MapVector<Value, SmallVector<stream::LoadOp>> loadsFrom;
  for (scf::ParallelOp loop : laneLoopsOf(kernel.nest()))
    for (auto load : loop.getOps<stream::LoadOp>())
      if (kernel.isOwnElement(load.getOffset(), loop))
        loadsFrom[load.getBuffer()].push_back(load);
  CachedRows cached;
  cached.length = length;
  for (auto &[buffer, loads] : loadsFrom) {
    if (loads.size() > 1 && llvm::all_of(buffer.getUsers(), llvm::IsaPred<stream::LoadOp>)) {
      cached.sources.push_back(buffer);
      cached.loads.append(loads);
    }
  }
  return cached.sources.empty() ? std::nullopt : std::optional(cached);
}

unsigned CachedRows::bytesPerElement() const {
  return llvm::sum_of(llvm::map_range(sources, bytesOf));
}

void CachedRows::emit(GpuThread &thread, unsigned width, unsigned turns) const {
  Emitter &builder = thread.builder;
  Value columns = thread.scalars.lookup(length);
  GpuThread::Slice slice = thread.sliceOf(columns);
  auto roundDown = [&](Value count) { return thread.mask(count, -int64_t{format::cacheGranule}); };
  Value room =
      thread.add(roundDown(thread.mul(thread.blockHeight, slice.span)), 2 * format::cacheGranule);
  DenseMap<Value, Value> shared;
  Value next = thread.allocateShared(std::nullopt);
  for (Value buffer : sources)
    shared[buffer] = std::exchange(next, addressOf(builder, next, room, bytesOf(buffer)));

  bool isSureToFit = thread.clusterSize == 1;
  Value overflows = thread.below(thread.sharedBytesOfLaunch(), thread.mul(room, bytesPerElement()));
  Type columnType = isSureToFit ? Type(builder.getI32Type()) : builder.getIndexType();
  // Where the block reads a source, from its element `first`.
  auto homeOf = [&](Value buffer, Value first) {
    if (isSureToFit)
      return shared.at(buffer);
    Value global = pointerTo(builder, thread.scalars.lookup(buffer));
    return thread.select(
        overflows, addressOf(builder, global, first, bytesOf(buffer)),
        Value(LLVM::AddrSpaceCastOp::create(builder, global.getType(), shared.at(buffer))));
  };

  forEachBlockOfRows(thread, [&](Value firstRow) {
    Value endRow = thread.min(thread.add(firstRow, thread.blockHeight), thread.rows);
    auto sliceStart = [&](Value row) { return thread.add(thread.mul(row, columns), slice.begin); };
    Value first = roundDown(sliceStart(firstRow));
    Value count = thread.sub(thread.add(sliceStart(thread.sub(endRow, 1)), slice.length), first);
    if (!isSureToFit)
      count = thread.select(overflows, thread.number(0), count);
    for (Value buffer : sources)
      Stretch(thread, buffer, shared.at(buffer), first, count).startLoading();
    Stretch::finishLoading(thread);
    emitRow(thread, firstRow, endRow, format::maxRowThreads, [&](const LaneLoop &loop) {
      auto own = llvm::filter_to_vector(
          loads, [&](stream::LoadOp load) { return load->getParentOp() == loop.op; });
      Value start = thread.cast(thread.sub(thread.mul(loop.row, columns), first), columnType);
      auto preload = [&](Lanes &lanes, Value column) {
        for (stream::LoadOp load : own)
          lanes.loadAt(load, addressOf(builder, homeOf(load.getBuffer(), first),
                                       thread.add(start, column), bytesOf(load.getBuffer())));
      };
      Value anchor = own.empty() ? findAnchor(loop.op) : own.front().getOffset();
      return emitLoopedShare(thread, loop, {turns, width, anchor, columnType, preload});
    });
    thread.barrier();
  });
}

} // namespace sluice::codegen
