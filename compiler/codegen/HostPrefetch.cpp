#include "compiler/codegen/HostPrefetch.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

constexpr int64_t lineBytes = 64;
/// Further along a row, the processor sees the pattern itself.
constexpr int64_t mostBytes = 512;

/// Whether the row is chosen by a load, and follows from the nest's point by plain ops alone.
bool isGathered(const Address &row, stream::ForEachOp nest, ValueRange columns) {
  SetVector<Value> sources(llvm::from_range, llvm::concat<const Value>(row.point, row.shape));
  bool hasLoad = false;
  for (size_t next = 0; next < sources.size(); ++next) {
    Value value = sources[next];
    Operation *op = value.getDefiningOp();
    if (!nest.getRegion().isAncestor(value.getParentRegion()))
      continue;
    if (llvm::is_contained(columns, value) ||
        (op ? op->getNumRegions() > 0 || !isPure(op) : value != nest.getIndices().front()))
      return false;
    hasLoad |= isa_and_present<stream::LoadOp>(op);
    if (op)
      sources.insert_range(op->getOperands());
  }
  return hasLoad;
}

} // namespace

RowPrefetcher::RowPrefetcher(stream::ForEachOp nest, ValueRange columns) {
  nest.walk([&](stream::LoadOp load) {
    Operation *parent = load->getParentOp();
    auto buffer = dyn_cast<BlockArgument>(load.getBuffer());
    Address row = Address::of(load.getOffset());
    // A load in a branch or a serial loop may be safe only there.
    if (!buffer || (parent != nest && !isa<scf::ParallelOp>(parent)) || row.shape.size() < 2)
      return;
    int64_t length = getConstantIntValue(row.shape.back()).value_or(INT64_MAX);
    bool fitsLine = length <= lineBytes / bytesOf(buffer);
    if (!llvm::is_contained(columns, row.point.pop_back_val()) && !fitsLine)
      return;
    if (llvm::none_of(gathers, [&](const Gather &known) { return known.buffer == buffer; }) &&
        isGathered(row, nest, columns))
      gathers.push_back({buffer, row});
  });
}

void RowPrefetcher::emit(Emitter &builder, IRMapping later, Value words) const {
  auto again = [&](Value value) { return recompute(builder, value, later); };
  Type pointer = words.getType();
  for (const auto &[buffer, row] : gathers) {
    Values point = llvm::map_to_vector(row.point, again);
    Values shape = llvm::map_to_vector(row.shape, again);
    Value zero = indexConstant(builder, 0);
    point.push_back(zero);
    Value elementBytes = indexConstant(builder, bytesOf(buffer));
    Value start = arith::MulIOp::create(builder, offsetOf(builder, point, shape), elementBytes);
    Value bytes =
        arith::MinSIOp::create(builder, arith::MulIOp::create(builder, shape.back(), elementBytes),
                               indexConstant(builder, mostBytes));
    Value slot = LLVM::GEPOp::create(builder, pointer, pointer, words,
                                     LLVM::GEPArg(static_cast<int32_t>(buffer.getArgNumber())));
    Value base = LLVM::LoadOp::create(builder, pointer, slot);
    auto fetch = [&](Value byte) {
      Value offset = arith::IndexCastOp::create(builder, builder.getI64Type(),
                                                arith::AddIOp::create(builder, start, byte));
      Value address = LLVM::GEPOp::create(builder, pointer, builder.getI8Type(), base, offset);
      LLVM::Prefetch::create(builder, address, /*rw=*/0, /*hint=*/3, /*cache=*/1);
    };
    emitLoop(builder, zero, bytes, indexConstant(builder, lineBytes), {},
             [&](Value byte, ValueRange) {
               fetch(byte);
               return Values();
             });
    // A row need not start with a line.
    fetch(arith::SubIOp::create(builder, bytes, indexConstant(builder, 1)));
  }
}

} // namespace sluice::codegen
