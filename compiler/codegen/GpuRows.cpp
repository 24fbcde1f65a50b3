#include "compiler/codegen/GpuRows.h"

using namespace mlir;

namespace sluice::codegen {
namespace {

void emitAllRows(GpuThread &thread, function_ref<Values(const LaneLoop &)> emitShare) {
  forEachBlockOfRows(thread, [&](Value firstRow) {
    emitRow(thread, firstRow, thread.rows, format::maxRowThreads, emitShare);
  });
}

Value indexOf(scf::ParallelOp loop) { return loop.getInductionVars().front(); }

/// Takes vectors a row of threads apart. There is no branch, so that every load is in flight before
/// the first is used: a turn at or past `end` repeats the one at `spare`, and is then dropped.
Values emitTurns(GpuThread &thread, const LaneLoop &loop, const Turns &turns,
                 Divisibility &divisibility, Value first, Value end, Value spare, Values totals) {
  SmallVector<Lanes, 0> bodies;
  Values inRow;
  Value stride = thread.cast(thread.mul(thread.blockWidth, turns.width), turns.columnType);
  for (unsigned turn = 0; turn < turns.count; ++turn) {
    Value start = thread.add(first, thread.mul(stride, turn));
    bool isSure = turn == 0 && spare == first;
    inRow.push_back(isSure ? arith::ConstantIntOp::create(thread.builder, 1, 1)
                           : thread.below(start, end));
    Value column = thread.select(inRow.back(), start, spare);
    bodies.emplace_back(thread.builder, loop.outside, indexOf(loop.op), thread.widen(column),
                        turns.width, turns.anchor, divisibility);
    bodies.back().mayStore = thread.mask(loop.isLive, inRow.back());
    if (turns.preload)
      turns.preload(bodies.back(), column);
  }
  emitTogether(*scf::ParallelOp(loop.op).getBody(), bodies);
  for (auto [body, counts] : llvm::zip_equal(bodies, inRow)) {
    Values next = accumulate(thread.builder, loop.op, totals, body);
    for (auto [total, updated] : llvm::zip_equal(totals, next))
      total = thread.select(counts, updated, total);
  }
  return totals;
}

/// How many columns come before the first at which `anchor` is aligned.
Value countHead(GpuThread &thread, const LaneLoop &loop, Value anchor, unsigned width) {
  IRMapping start = loop.outside;
  start.map(indexOf(loop.op), thread.number(0));
  Value first = recompute(thread.builder, anchor, start);
  return thread.mask(thread.sub(thread.number(0), first), width - 1);
}

} // namespace

void forEachBlockOfRows(GpuThread &thread, function_ref<void(Value)> body) {
  thread.repeat(thread.mul(thread.block, thread.blockHeight), thread.rows,
                thread.mul(thread.blocks, thread.blockHeight), body);
}

void emitRow(GpuThread &thread, Value firstRow, Value endRow, unsigned rowThreads,
             function_ref<Values(const LaneLoop &)> emitShare) {
  Value row = thread.add(firstRow, thread.y), isLive = thread.below(row, endRow);
  row = thread.select(isLive, row, firstRow);
  Divisibility unused(1, /*mayAssume=*/false);
  Lanes body(thread.builder, thread.scalars, thread.nest.getIndices().front(), row, 1, {}, unused);
  body.mayStore = thread.mask(isLive, thread.below(thread.rowX, 1));
  IRMapping &mapping = body.mapping();
  for (Operation &op : *thread.nest.getBody()) {
    auto loop = dyn_cast<scf::ParallelOp>(op);
    if (!loop) {
      body.emit(op);
      continue;
    }
    Values neutral =
        llvm::map_to_vector(loop.getInitVals(), [&](Value init) { return mapping.lookup(init); });
    Value length = thread.max(mapping.lookup(loop.getUpperBound().front()), 0);
    Values parts = emitShare({loop, mapping, row, length, isLive, neutral});
    mapping.map(loop.getResults(), thread.reduceAcrossRow(loop, parts, neutral, rowThreads));
  }
}

Values accumulate(Emitter &builder, scf::ParallelOp loop, Values totals, const Lanes &lanes) {
  scf::ReduceOp reduce = reductionsOf(loop);
  for (auto [total, terms, reduction] :
       llvm::zip_equal(totals, reduce.getOperands(), reduce.getReductions()))
    for (Value term : lanes[terms])
      total = applyReduction(builder, reduction, total, term);
  return totals;
}

void emitSinglePassRows(GpuThread &thread, unsigned width, unsigned turns,
                        Divisibility &divisibility) {
  emitAllRows(thread, [&](const LaneLoop &loop) {
    Type word = thread.builder.getI32Type();
    return emitTurns(thread, loop, {turns, width, indexOf(loop.op), word}, divisibility,
                     thread.narrow(thread.mul(thread.x, width)), thread.narrow(loop.length),
                     thread.narrow(thread.number(0)), loop.neutral);
  });
}

Values emitLoopedShare(GpuThread &thread, const LaneLoop &loop, const Turns &turns) {
  auto asColumn = [&](Value index) { return thread.cast(index, turns.columnType); };
  Divisibility known(turns.width, /*mayAssume=*/false);
  GpuThread::Slice slice = thread.sliceOf(loop.length);
  Value x = asColumn(thread.x), threads = asColumn(thread.blockWidth);
  Value begin = asColumn(slice.begin), length = asColumn(slice.length);
  Value zero = asColumn(thread.number(0)), head = zero, whole = zero;
  Values totals = loop.neutral;
  if (turns.width > 1) {
    head = thread.min(asColumn(countHead(thread, loop, turns.anchor, turns.width)), length);
    whole = thread.mask(thread.sub(length, head), -int64_t{turns.width});
    Value start = thread.add(begin, head), end = thread.add(start, whole);
    totals = emitLoop(thread.builder, thread.add(start, thread.mul(x, turns.width)), end,
                      thread.mul(threads, turns.count * turns.width), totals,
                      [&](Value first, ValueRange carried) {
                        return emitTurns(thread, loop, turns, known, first, end, first, carried);
                      });
  }
  Turns singly{1, 1, {}, turns.columnType, turns.preload};
  return emitLoop(thread.builder, x, thread.sub(length, whole), threads, totals,
                  [&](Value edge, ValueRange carried) {
                    Value skipped = thread.select(thread.below(edge, head), zero, whole);
                    Value column = thread.add(thread.add(begin, edge), skipped);
                    return emitTurns(thread, loop, singly, known, column, column, column, carried);
                  });
}

void emitLoopedRows(GpuThread &thread, unsigned width, unsigned turns) {
  emitAllRows(thread, [&](const LaneLoop &loop) {
    return emitLoopedShare(thread, loop,
                           {turns, width, findAnchor(loop.op), thread.builder.getIndexType()});
  });
}

} // namespace sluice::codegen
