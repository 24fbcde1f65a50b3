#include "compiler/codegen/GpuRows.h"

using namespace mlir;

namespace sluice::codegen {
namespace {

void emitAllRows(GpuThread &thread, function_ref<Values(const LaneLoop &)> emitShare) {
  thread.repeat(thread.mul(thread.block, thread.blockHeight), thread.rows,
                thread.mul(thread.blocks, thread.blockHeight), [&](Value firstRow) {
                  emitRow(thread, firstRow, thread.rows, format::maxRowThreads, emitShare);
                });
}

Value indexOf(scf::ParallelOp loop) { return loop.getInductionVars().front(); }

struct Turns {
  unsigned count, width;
  Value anchor;
  Divisibility &divisibility;
};

/// Takes vectors a row of threads apart. There is no branch, so that every load is in flight before
/// the first is used: a turn at or past `end` repeats the one at `spare`, and is then dropped.
Values emitTurns(GpuThread &thread, const LaneLoop &loop, const Turns &turns, Value first,
                 Value end, Value spare, Values totals) {
  SmallVector<Lanes, 0> bodies;
  Values inRow;
  for (unsigned turn = 0; turn < turns.count; ++turn) {
    Value start = thread.add(first, thread.mul(thread.blockWidth, turn * turns.width));
    bool isSure = turn == 0 && spare == first;
    inRow.push_back(isSure ? arith::ConstantIntOp::create(thread.builder, 1, 1)
                           : thread.below(start, end));
    bodies.emplace_back(thread.builder, loop.outside, indexOf(loop.op),
                        thread.select(inRow.back(), start, spare), turns.width, turns.anchor,
                        turns.divisibility);
    bodies.back().mayStore = thread.mask(loop.isLive, inRow.back());
  }
  emitTogether(*scf::ParallelOp(loop.op).getBody(), bodies);
  for (auto [body, counts] : llvm::zip_equal(bodies, inRow)) {
    Values next = accumulate(thread.builder, loop.op, totals, body);
    for (auto [total, updated] : llvm::zip_equal(totals, next))
      total = thread.select(counts, updated, total);
  }
  return totals;
}

/// Emits the ops that the value comes from, back to those that are mapped.
Value compute(Emitter &builder, Value value, IRMapping &mapping) {
  if (!mapping.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      compute(builder, operand, mapping);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookup(value);
}

/// How many elements of the row come before the first at which `anchor` is aligned.
Value countHead(GpuThread &thread, const LaneLoop &loop, Value anchor, unsigned width) {
  IRMapping start = loop.outside;
  start.map(indexOf(loop.op), thread.number(0));
  Value first = compute(thread.builder, anchor, start);
  Value head = thread.mask(thread.sub(thread.number(0), first), width - 1);
  return thread.min(head, loop.length);
}

} // namespace

void emitRow(GpuThread &thread, Value firstRow, Value endRow, unsigned rowThreads,
             function_ref<Values(const LaneLoop &)> emitShare) {
  Value row = thread.add(firstRow, thread.y), isLive = thread.below(row, endRow);
  row = thread.select(isLive, row, firstRow);
  Divisibility unused(1, /*mayAssume=*/false);
  Lanes body(thread.builder, thread.scalars, thread.nest.getIndices().front(), row, 1, {}, unused);
  body.mayStore = thread.mask(isLive, thread.below(thread.x, 1));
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
    return emitTurns(thread, loop, {turns, width, indexOf(loop.op), divisibility},
                     thread.mul(thread.x, width), loop.length, thread.number(0), loop.neutral);
  });
}

void emitLoopedRows(GpuThread &thread, unsigned width, unsigned turns) {
  Divisibility known(width, /*mayAssume=*/false);
  emitAllRows(thread, [&](const LaneLoop &loop) {
    Values totals = loop.neutral;
    Value head = thread.number(0), whole = head;
    if (width > 1) {
      Value anchor = findAnchor(loop.op);
      head = countHead(thread, loop, anchor, width);
      whole = thread.mask(thread.sub(loop.length, head), -int64_t{width});
      Value end = thread.add(head, whole);
      totals = emitLoop(thread.builder, thread.add(head, thread.mul(thread.x, width)), end,
                        thread.mul(thread.blockWidth, turns * width), totals,
                        [&](Value first, ValueRange carried) {
                          return emitTurns(thread, loop, {turns, width, anchor, known}, first, end,
                                           first, carried);
                        });
    }
    return emitLoop(
        thread.builder, thread.x, thread.sub(loop.length, whole), thread.blockWidth, totals,
        [&](Value edge, ValueRange carried) {
          Value index =
              thread.add(edge, thread.select(thread.below(edge, head), thread.number(0), whole));
          return emitTurns(thread, loop, {1, 1, {}, known}, index, loop.length, index, carried);
        });
  });
}

} // namespace sluice::codegen
