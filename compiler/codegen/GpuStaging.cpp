#include "compiler/codegen/GpuStaging.h"

#include "compiler/codegen/Accesses.h"
#include "compiler/codegen/GpuRows.h"
#include "compiler/codegen/GpuStretch.h"

using namespace mlir;

namespace sluice::codegen {
namespace {

constexpr int64_t sharedBytes = 40 << 10;
constexpr int64_t leastElementsPerThread = 4, mostElementsPerThread = 20;

} // namespace

std::optional<StagedRows> StagedRows::find(const KernelSource &kernel, Value length) {
  StagedRows staged;
  staged.length = length;
  for (scf::ParallelOp loop : laneLoopsOf(kernel.nest())) {
    for (Operation &op : *loop.getBody()) {
      auto load = dyn_cast<stream::LoadOp>(op);
      auto store = dyn_cast<stream::StoreOp>(op);
      if (!load && !store)
        continue;
      Value offset = load ? load.getOffset() : store.getOffset();
      bool isOwn = kernel.isOwnElement(offset, loop);
      // Values of the row, or of the column, come from the cache.
      auto dependsOnColumn = [&](Value index) { return index.getParentBlock() == loop.getBody(); };
      Values point = Address::of(offset).point;
      if (load && !isOwn &&
          (offset == loop.getInductionVars().front() || llvm::none_of(point, dependsOnColumn)))
        continue;
      if (!isOwn || (store && !store.getBuffer().hasOneUse()))
        return std::nullopt;
      staged.accesses.insert(&op);
      if (load)
        staged.sources.insert(load.getBuffer());
      else
        staged.targets.insert(store.getBuffer());
    }
  }
  if (staged.accesses.empty() || staged.elementsPerThread() < leastElementsPerThread)
    return std::nullopt;
  return staged;
}

unsigned StagedRows::elementsPerThread() const {
  int64_t bytes = 0;
  for (Value buffer : llvm::concat<const Value>(sources, targets))
    bytes += bytesOf(buffer);
  return std::min(sharedBytes / format::blockThreads / bytes, mostElementsPerThread);
}

void StagedRows::emit(GpuThread &thread, unsigned mostThreads) const {
  Emitter &builder = thread.builder;
  DenseMap<Value, Value> shared;
  for (Value buffer : llvm::concat<const Value>(sources, targets))
    shared[buffer] =
        thread.allocateShared(bytesOf(buffer) * format::blockThreads * elementsPerThread());

  // Very short rows leave room for several in each thread, if there are enough for every block.
  Value columns = thread.scalars.lookup(length);
  Value room = thread.div(thread.mul(thread.blockWidth, elementsPerThread()), columns);
  Value wanted = thread.div(thread.rows, thread.mul(thread.blocks, thread.blockHeight));
  Value stretchRows = thread.mul(thread.max(thread.min(room, wanted), 1), thread.blockHeight);

  Divisibility unused(1, /*mayAssume=*/false);
  auto emitShare = [&](const LaneLoop &loop, Value firstRow) {
    scf::ParallelOp op = loop.op;
    Value start = thread.mul(thread.narrow(thread.sub(loop.row, firstRow)), thread.narrow(columns));
    // A thread past the last row needs totals that make sense, and nothing else.
    Value always = arith::ConstantIntOp::create(builder, 1, 1);
    auto [mayRun, mayStore] =
        loop.neutral.empty() ? std::pair(loop.isLive, always) : std::pair(always, loop.isLive);
    auto emitElement = [&](Value column, ValueRange totals) {
      Lanes body(builder, loop.outside, op.getInductionVars().front(), thread.widen(column), 1, {},
                 unused);
      auto addressIn = [&](Value buffer) {
        return addressOf(builder, shared.at(buffer), thread.add(start, column), bytesOf(buffer));
      };
      for (Operation &inner : op.getBody()->without_terminator()) {
        if (!accesses.contains(&inner))
          body.emit(inner);
        else if (auto load = dyn_cast<stream::LoadOp>(inner))
          body.loadAt(load, addressIn(load.getBuffer()));
        else if (auto store = dyn_cast<stream::StoreOp>(inner))
          thread.onlyIf(mayStore, [&] {
            storeTo(builder, addressIn(store.getBuffer()), body[store.getValue()].front());
          });
      }
      return accumulate(builder, op, totals, body);
    };
    return emitLoop(builder, thread.narrow(thread.x),
                    thread.select(mayRun, thread.narrow(columns), 0),
                    thread.narrow(thread.blockWidth), loop.neutral, emitElement);
  };

  auto emitStretch = [&](Value firstRow) {
    Value endRow = thread.min(thread.add(firstRow, stretchRows), thread.rows);
    auto stretchOf = [&](Value buffer) {
      return Stretch(thread, buffer, shared.at(buffer), thread.mul(firstRow, columns),
                     thread.mul(thread.sub(endRow, firstRow), columns));
    };
    for (Value buffer : sources)
      stretchOf(buffer).startLoading();
    Stretch::finishLoading(thread);
    thread.repeat(firstRow, endRow, thread.blockHeight, [&](Value row) {
      emitRow(thread, row, endRow, mostThreads,
              [&](const LaneLoop &loop) { return emitShare(loop, firstRow); });
    });
    thread.barrier();
    for (Value buffer : targets)
      stretchOf(buffer).store();
  };
  thread.repeat(thread.mul(thread.block, stretchRows), thread.rows,
                thread.mul(thread.blocks, stretchRows), emitStretch);
}

} // namespace sluice::codegen
