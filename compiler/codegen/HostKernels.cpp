#include "compiler/codegen/HostKernels.h"

#include "compiler/codegen/HostChecks.h"
#include "compiler/codegen/HostPrefetch.h"
#include "compiler/codegen/HostReductions.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

/// A long sum is taken in blocks, so that its terms do not vanish beside its total.
constexpr int64_t termsPerBlock = 4096;
/// Rows of a fixed length up to this are never shared between threads, so LLVM can unroll them.
constexpr int64_t longestWholeRow = 16;
/// LLVM unrolls only small bodies, though much of any body may be the same along a row.
constexpr int64_t longestUnrolledRow = 4;
/// Points that take their steps through a serial loop together.
constexpr int64_t pointsInStep = 512;

bool isMultipleOf(Value size, int64_t factor) {
  if (auto product = size.getDefiningOp<arith::MulIOp>())
    return isMultipleOf(product.getLhs(), factor) || isMultipleOf(product.getRhs(), factor);
  std::optional<int64_t> number = getConstantIntValue(size);
  return number && *number % factor == 0;
}

/// Whether `value` is the same along a row. `point` splits the nest's index into the row's
/// coordinates and `column`, or is null if that is the index itself.
bool isSameAlongRow(Value value, Value index, Value column, Operation *point) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp(); op && op != point)
      op->walk([&](Operation *nested) { sources.insert_range(nested->getOperands()); });
  return !sources.contains(index) && !sources.contains(column);
}

class HostEmitter {
public:
  HostEmitter(const KernelSource &kernel, Emitter &builder, func::FuncOp function)
      : function(function), nest(kernel.nest()), index(nest.getIndices().front()), builder(builder),
        mapping(kernel.emitScalars(builder)), zero(indexConstant(builder, 0)),
        one(indexConstant(builder, 1)) {}

  void emit(const KernelSource &kernel, Value part, Value parts) {
    auto shareOf = [&](Value total) {
      Value next = arith::AddIOp::create(builder, part, one);
      return KernelSource::Share{startOf(total, part, parts), startOf(total, next, parts), one};
    };
    kernel.emitErrands(builder, mapping,
                       arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, part, zero),
                       shareOf);
    auto [begin, end, step] = shareOf(mapping.lookup(nest.getExtents().front()));
    for (auto coordinates : nest.getOps<stream::CoordinatesOp>()) {
      if (coordinates.getOffset() == index) {
        point = coordinates;
        return emitByRows(begin, end);
      }
    }
    emitRow(zero, begin, end);
  }

private:
  Value startOf(Value total, Value part, Value parts) {
    Value least = arith::DivUIOp::create(builder, total, parts);
    Value larger =
        arith::MinUIOp::create(builder, part, arith::RemUIOp::create(builder, total, parts));
    return arith::AddIOp::create(builder, arith::MulIOp::create(builder, least, part), larger);
  }

  Value column() { return point ? point.getIndices().back() : index; }

  /// An inner loop over the last axis spares a division for each element, and LLVM vectorizes it.
  void emitByRows(Value begin, Value end) {
    int64_t length = getConstantIntValue(point.getShape().back()).value_or(0);
    bool takesWholeRows =
        length > 0 && length <= longestWholeRow && isMultipleOf(nest.getExtents().front(), length);
    Values shape = lookup(point.getShape());
    Value columns = arith::MaxSIOp::create(builder, shape.pop_back_val(), one);
    Value firstRow = arith::DivUIOp::create(builder, begin, columns);
    Value endRow = takesWholeRows ? Value(arith::DivUIOp::create(builder, end, columns))
                                  : arith::CeilDivUIOp::create(builder, end, columns);
    emitLoop(builder, firstRow, endRow, one, {}, [&](Value row, ValueRange) {
      mapping.map(point.getIndices().drop_back(), pointAt(builder, row, shape));
      Value base = arith::MulIOp::create(builder, row, columns);
      if (laneLoopsOf(nest).empty())
        prefetchAhead(column(), row, endRow, [&](IRMapping &later, Value laterRow) {
          later.map(point.getIndices().drop_back(), pointAt(builder, laterRow, shape));
          later.map(index, arith::MulIOp::create(builder, laterRow, columns).getResult());
        });
      if (takesWholeRows && length <= longestUnrolledRow && !hasLoops())
        emitUnrolledRow(base, length);
      else if (takesWholeRows)
        emitRow(base, zero, columns);
      else
        emitRow(
            base,
            arith::MaxSIOp::create(builder, arith::SubIOp::create(builder, begin, base), zero),
            arith::MinSIOp::create(builder, arith::SubIOp::create(builder, end, base), columns));
      return Values();
    });
  }

  /// In a loop that stands at `position`. `moveLater` maps the indices for another position.
  void prefetchAhead(ValueRange columns, Value position, Value end,
                     function_ref<void(IRMapping &, Value)> moveLater) {
    RowPrefetcher prefetcher(nest, columns);
    if (!prefetcher.hasWork())
      return;
    Value ahead =
        arith::AddIOp::create(builder, position, indexConstant(builder, RowPrefetcher::distance));
    IRMapping later = scalars;
    moveLater(later,
              arith::MinSIOp::create(builder, ahead, arith::SubIOp::create(builder, end, one)));
    prefetcher.emit(builder, later, function.getArguments().back());
  }

  void moveTo(Value base, Value position) {
    mapping.map(index, arith::AddIOp::create(builder, base, position).getResult());
    mapping.map(column(), position);
  }

  /// Loops over some columns of the row that starts at `base`.
  void forEachColumn(Value base, Value from, Value to, function_ref<void(Value column)> body) {
    emitLoop(builder, from, to, one, {}, [&](Value position, ValueRange) {
      moveTo(base, position);
      body(position);
      return Values();
    });
  }

  void emitRow(Value base, Value from, Value to) {
    if (scf::ForOp walk = findColumnWalk())
      return emitInStep(walk, base, from, to);
    Values lanes = llvm::map_to_vector(
        laneLoopsOf(nest), [](scf::ParallelOp loop) { return loop.getInductionVars().front(); });
    forEachColumn(base, from, to, [&](Value position) {
      prefetchAhead(lanes, position, to, [&](IRMapping &later, Value laterPosition) {
        later.map(index, arith::AddIOp::create(builder, base, laterPosition).getResult());
      });
      for (Operation &op : *nest.getBody())
        emitOp(op);
    });
  }

  bool hasLoops() {
    return nest.walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); }).wasInterrupted();
  }

  void emitUnrolledRow(Value base, int64_t length) {
    for (int64_t position = 0; position < length; ++position) {
      moveTo(base, indexConstant(builder, position));
      for (Operation &op : *nest.getBody())
        emitOp(op);
    }
  }

  void emitOp(Operation &op) {
    if (auto loop = dyn_cast<scf::ParallelOp>(op))
      emitLaneLoop(loop);
    else if (&op != point)
      builder.clone(op, mapping);
  }

  /// A serial loop that reads down a column, and that every point of a row runs equally often.
  scf::ForOp findColumnWalk() {
    auto readsColumn = [&](stream::LoadOp load) {
      Values read = Address::of(load.getOffset()).point;
      return !read.empty() && read.back() == column() ? WalkResult::interrupt()
                                                      : WalkResult::advance();
    };
    auto isShared = [&](Value bound) { return isSameAlongRow(bound, index, column(), point); };
    auto isPlain = [](Type type) { return type.isF32() || type.isF64() || type.isInteger(); };
    for (Operation &op : *nest.getBody()) {
      auto loop = dyn_cast<scf::ForOp>(op);
      if (loop && isMemoryEffectFree(loop) && llvm::all_of(loop.getResultTypes(), isPlain) &&
          llvm::all_of(loop->getOperands().take_front(3), isShared) &&
          loop.walk(readsColumn).wasInterrupted())
        return loop;
      // What stands before it is computed again in each of its steps.
      if (op.getNumRegions() > 0 || (op.getNumResults() > 0 && !isMemoryEffectFree(&op)))
        break;
    }
    return {};
  }

  /// Swaps the walk with the loop over the columns, which then reads along rows and vectorizes.
  /// Each column's order stays, and its totals wait on the stack.
  void emitInStep(scf::ForOp walk, Value base, Value from, Value to) {
    Values totals = llvm::map_to_vector(walk.getResultTypes(), [&](Type type) {
      return allocateOnStack(function, type, pointsInStep);
    });
    auto emitInputs = [&] {
      for (Operation &op : llvm::make_range(nest.getBody()->begin(), walk->getIterator()))
        if (isMemoryEffectFree(&op))
          emitOp(op);
    };
    Value block = indexConstant(builder, pointsInStep);
    emitLoop(builder, from, to, block, {}, [&](Value first, ValueRange) {
      Value end = arith::MinSIOp::create(builder, arith::AddIOp::create(builder, first, block), to);
      auto addressOf = [&](size_t total, Value position) -> Value {
        Value slot = arith::IndexCastOp::create(builder, builder.getI64Type(),
                                                arith::SubIOp::create(builder, position, first));
        return LLVM::GEPOp::create(builder, totals[total].getType(),
                                   walk.getResult(total).getType(), totals[total], slot);
      };
      auto save = [&](ValueRange values, Value position) {
        for (auto [total, value] : llvm::enumerate(lookup(values)))
          LLVM::StoreOp::create(builder, value, addressOf(total, position));
      };
      auto restore = [&](ValueRange values, Value position) {
        for (auto [total, value] : llvm::enumerate(values))
          mapping.map(value,
                      LLVM::LoadOp::create(builder, value.getType(), addressOf(total, position))
                          .getResult());
      };

      moveTo(base, first);
      emitInputs();
      Values bounds = lookup(walk->getOperands().take_front(3));
      forEachColumn(base, first, end, [&](Value position) {
        emitInputs();
        save(walk.getInitArgs(), position);
      });
      emitLoop(builder, bounds[0], bounds[1], bounds[2], {}, [&](Value step, ValueRange) {
        mapping.map(walk.getInductionVar(), step);
        forEachColumn(base, first, end, [&](Value position) {
          emitInputs();
          restore(walk.getRegionIterArgs(), position);
          for (Operation &op : walk.getBody()->without_terminator())
            builder.clone(op, mapping);
          save(walk.getYieldedValues(), position);
        });
        return Values();
      });
      forEachColumn(base, first, end, [&](Value position) {
        restore(walk.getResults(), position);
        for (Operation &op : *nest.getBody())
          if (&op != walk)
            emitOp(op);
      });
      return Values();
    });
  }

  void emitLaneLoop(scf::ParallelOp loop) {
    scf::ReduceOp reduce = reductionsOf(loop);
    SmallVector<HostReduction> reductions;
    for (Region &region : reduce.getReductions())
      reductions.emplace_back(builder, region);
    auto totalsOf = [&](ValueRange terms) {
      Values totals = lookup(terms);
      for (auto [total, reduction] : llvm::zip_equal(totals, reductions))
        total = reduction.totalOf(total);
      return totals;
    };
    auto combine = [&](Values totals, ValueRange more, bool inAnyOrder) {
      for (auto [total, other, reduction] : llvm::zip_equal(totals, more, reductions))
        total = reduction.combine(total, other, inAnyOrder);
      return totals;
    };
    auto step = [&](Value position, ValueRange carried) {
      mapping.map(loop.getInductionVars().front(), position);
      for (Operation &op : loop.getBody()->without_terminator())
        builder.clone(op, mapping);
      return combine(carried, totalsOf(reduce.getOperands()), /*inAnyOrder=*/true);
    };
    Values neutral = totalsOf(loop.getInitVals());
    Value length = mapping.lookup(loop.getUpperBound().front());
    Value block = indexConstant(builder, termsPerBlock);
    auto sumBlock = [&](Value first, ValueRange totals) {
      Value end =
          arith::MinSIOp::create(builder, arith::AddIOp::create(builder, first, block), length);
      return combine(totals, emitLoop(builder, first, end, one, neutral, step),
                     /*inAnyOrder=*/false);
    };
    bool mayRound =
        llvm::any_of(neutral, [](Value total) { return !total.getType().isIntOrIndex(); });
    Values totals = mayRound ? emitLoop(builder, zero, length, block, neutral, sumBlock)
                             : emitLoop(builder, zero, length, one, neutral, step);
    for (auto [result, total, reduction] : llvm::zip_equal(loop.getResults(), totals, reductions))
      mapping.map(result, reduction.resultOf(total));
  }

  Values lookup(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return mapping.lookup(value); });
  }

  func::FuncOp function;
  stream::ForEachOp nest;
  Value index;
  /// Splits the index into a row and a column, if the body does.
  stream::CoordinatesOp point;
  Emitter &builder;
  IRMapping mapping;
  Value zero, one;
  /// The mapping ahead of the nest.
  IRMapping scalars = mapping;
};

} // namespace

void emitHostKernel(const KernelSource &kernel, ModuleOp module) {
  Emitter builder(kernel.nest().getLoc(), module.getContext());
  Type index = builder.getIndexType();
  func::FuncOp function = kernel.declare(builder, module, kernel.function().getName(),
                                         {index, index, builder.getType<LLVM::LLVMPointerType>()});
  ValueRange extra = function.getArguments().take_back(3);
  HostEmitter(kernel, builder, function).emit(kernel, extra[0], extra[1]);
  deferChecks(function);
}

} // namespace sluice::codegen
