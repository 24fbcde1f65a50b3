#include "compiler/codegen/GpuThreads.h"

#include "compiler/codegen/Accesses.h"

#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

constexpr int32_t warpSize = format::warpThreads;
constexpr unsigned globalAddressSpace = 1, sharedAddressSpace = 3, clusterAddressSpace = 7;
constexpr int64_t wordBytes = 8;
constexpr unsigned lineBytes = 128;

template <typename Register>
Value readRegister(Emitter &builder) {
  return arith::IndexCastUIOp::create(builder, builder.getIndexType(),
                                      Register::create(builder, builder.getI32Type()));
}

Value word(Emitter &builder, int32_t number) {
  return arith::ConstantIntOp::create(builder, number, 32);
}

Value toBits(Emitter &builder, Value value) {
  Type bits = builder.getIntegerType(value.getType().getIntOrFloatBitWidth());
  value = builder.createOrFold<arith::BitcastOp>(bits, value);
  return bits.isInteger(64) ? value : arith::ExtUIOp::create(builder, builder.getI64Type(), value);
}

Value fromBits(Emitter &builder, Value value, Type type) {
  Type bits = builder.getIntegerType(type.getIntOrFloatBitWidth());
  if (!bits.isInteger(64))
    value = arith::TruncIOp::create(builder, bits, value);
  return builder.createOrFold<arith::BitcastOp>(type, value);
}

/// The value of the lane whose number differs from ours by the bit `distance`.
Value exchange(Emitter &builder, Value value, int32_t distance) {
  auto exchangeWord = [&](Value bits) -> Value {
    Value mine = arith::TruncIOp::create(builder, builder.getI32Type(), bits);
    Value theirs = NVVM::ShflOp::create(builder, builder.getI32Type(), word(builder, -1), mine,
                                        word(builder, distance), word(builder, warpSize - 1),
                                        NVVM::ShflKind::bfly, UnitAttr());
    return arith::ExtUIOp::create(builder, builder.getI64Type(), theirs);
  };
  Value bits = toBits(builder, value), result = exchangeWord(bits);
  if (value.getType().getIntOrFloatBitWidth() == 64) {
    Value shift = arith::ConstantIntOp::create(builder, 32, 64);
    Value high = exchangeWord(arith::ShRUIOp::create(builder, bits, shift));
    result = arith::OrIOp::create(builder, result, arith::ShLIOp::create(builder, high, shift));
  }
  return fromBits(builder, result, value.getType());
}

IRMapping emitStart(const KernelSource &kernel, Emitter &builder, bool isHopper) {
  if (isHopper) {
    NVVM::GriddepcontrolOp::create(builder, NVVM::GridDepActionKind::wait);
    NVVM::GriddepcontrolOp::create(builder, NVVM::GridDepActionKind::launch_dependents);
  }
  return kernel.emitScalars(builder);
}

} // namespace

void loadGpuDialect(MLIRContext &context) { context.loadDialect<NVVM::NVVMDialect>(); }

void unroll(Value index, unsigned steps) {
  Builder builder(index.getContext());
  auto unrolling = builder.getAttr<LLVM::LoopUnrollAttr>(
      BoolAttr(), builder.getI32IntegerAttr(static_cast<int32_t>(steps)), BoolAttr(), BoolAttr(),
      nullptr, nullptr, nullptr);
  scf::getForInductionVarOwner(index)->setAttr(
      "loop_annotation", LLVM::LoopAnnotationAttr::get(builder.getContext(), {}, {}, {}, unrolling,
                                                       {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}));
}

GpuThread::GpuThread(const KernelSource &kernel, Emitter &builder, bool isHopper,
                     unsigned clusterSize)
    : builder(builder), nest(kernel.nest()), scalars(emitStart(kernel, builder, isHopper)),
      rows(scalars.lookup(nest.getExtents().front())), x(readRegister<NVVM::ThreadIdXOp>(builder)),
      y(readRegister<NVVM::ThreadIdYOp>(builder)), block(readRegister<NVVM::BlockIdXOp>(builder)),
      blockWidth(readRegister<NVVM::BlockDimXOp>(builder)),
      blockHeight(readRegister<NVVM::BlockDimYOp>(builder)),
      blocks(readRegister<NVVM::GridDimXOp>(builder)), clusterSize(clusterSize),
      rank(clusterSize > 1 ? readRegister<NVVM::BlockIdZOp>(builder) : number(0)) {
  rowX = add(mul(rank, blockWidth), x);
  // The last thread is the likeliest to have nothing else to do.
  Value rowWidth = mul(blockWidth, clusterSize), threads = mul(mul(blocks, blockHeight), rowWidth);
  Value fromLast = sub(sub(threads, 1), add(mul(add(mul(block, blockHeight), y), rowWidth), rowX));
  kernel.emitErrands(builder, scalars, below(fromLast, 1),
                     [&](Value total) { return KernelSource::Share{fromLast, total, threads}; });
}

Value GpuThread::like(Value model, int64_t value) {
  return arith::ConstantOp::create(builder, builder.getIntegerAttr(model.getType(), value));
}

Value GpuThread::cast(Value value, Type type) {
  return value.getType() == type ? value : arith::IndexCastUIOp::create(builder, type, value);
}

GpuThread::Slice GpuThread::sliceOf(Value columns) {
  if (clusterSize == 1)
    return {number(0), columns, columns};
  unsigned unit = clusterSize * format::cacheGranule;
  Value span = mul(div(add(columns, unit - 1), unit), format::cacheGranule);
  Value begin = min(mul(rank, span), columns);
  return {begin, min(sub(columns, begin), span), span};
}

void GpuThread::repeat(Value begin, Value end, Value step, function_ref<void(Value)> body) {
  emitLoop(builder, begin, end, step, {}, [&](Value index, ValueRange) {
    body(index);
    return Values();
  });
}

void GpuThread::onlyIf(Value condition, function_ref<void()> body) {
  scf::IfOp::create(builder, condition, [&](OpBuilder &, Location) {
    body();
    scf::YieldOp::create(builder);
  });
}

Value GpuThread::allocateShared(std::optional<int64_t> bytes) {
  auto function = x.getDefiningOp()->getParentOfType<func::FuncOp>();
  Emitter outside(builder.getLoc(), function);
  auto global = LLVM::GlobalOp::create(
      outside, LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.value_or(0)),
      /*isConstant=*/false, bytes ? LLVM::Linkage::Internal : LLVM::Linkage::External,
      (function.getName() + "_shared" + Twine(sharedArrays++)).str(), Attribute(),
      bytes ? format::vectorAlignment : lineBytes, sharedAddressSpace);
  return LLVM::AddressOfOp::create(builder, global);
}

Value GpuThread::sharedBytesOfLaunch() { return readRegister<NVVM::DynamicSmemSize>(builder); }

void GpuThread::barrier() { NVVM::Barrier0Op::create(builder); }

Value GpuThread::globalAddressOf(Value buffer, Value byte) {
  return LLVM::AddrSpaceCastOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>(globalAddressSpace),
      addressOf(builder, pointerTo(builder, scalars.lookup(buffer)), byte, 1));
}

Values GpuThread::exchangeAndCombine(scf::ParallelOp loop, Values parts, int32_t distance) {
  for (auto [part, reduction] : llvm::zip_equal(parts, reductionsOf(loop).getReductions()))
    part = applyReduction(builder, reduction, part, exchange(builder, part, distance));
  return parts;
}

/// Each warp leaves its totals in shared memory, and then combines those of its row.
Values GpuThread::reduceAcrossWarps(scf::ParallelOp loop, Values parts, ValueRange neutral) {
  Value warps = div(narrow(blockWidth), warpSize), lane = mask(narrow(x), warpSize - 1);
  Value first = mul(narrow(y), warps), isWarp = below(lane, warps);
  Values arrays;
  for (size_t count = 0; count < parts.size(); ++count)
    arrays.push_back(allocateShared(format::maxRowThreads / warpSize * wordBytes));
  auto totalOf = [&](Value array, Value warp) {
    return addressOf(builder, array, add(first, warp), wordBytes);
  };
  onlyIf(below(lane, 1), [&] {
    for (auto [part, array] : llvm::zip_equal(parts, arrays))
      storeTo(builder, totalOf(array, div(narrow(x), warpSize)), part);
  });
  barrier();
  for (auto [part, array, nothing] : llvm::zip_equal(parts, arrays, neutral))
    part =
        select(isWarp, loadFrom(builder, totalOf(array, select(isWarp, lane, 0)), part.getType()),
               nothing);
  // The next row reuses the words, unless another reduction's barrier stands between.
  if (llvm::count_if(laneLoopsOf(nest), [](auto other) { return other.getNumResults() > 0; }) < 2)
    barrier();
  for (int32_t distance = 1; distance < warpSize; distance *= 2)
    parts = exchangeAndCombine(loop, parts, distance);
  return parts;
}

/// Each block leaves its totals in its shared memory, where the others read them.
Values GpuThread::reduceAcrossCluster(scf::ParallelOp loop, Values parts) {
  // A relaxed arrival would spare a costly fence, but does not wait for the loads before it.
  auto meet = [&] {
    NVVM::ClusterArriveOp::create(builder, UnitAttr());
    NVVM::ClusterWaitOp::create(builder, UnitAttr());
  };
  Values words = llvm::map_to_vector(parts, [&](Value) { return allocateShared(wordBytes); });
  onlyIf(below(x, 1), [&] {
    for (auto [part, address] : llvm::zip_equal(parts, words))
      storeTo(builder, address, part);
  });
  meet();
  for (auto [part, address] : llvm::zip_equal(parts, words)) {
    Value theirs =
        NVVM::MapaOp::create(builder, builder.getType<LLVM::LLVMPointerType>(clusterAddressSpace),
                             address, mask(narrow(x), clusterSize - 1));
    part = loadFrom(builder, theirs, part.getType());
  }
  // No block may end, or start another row, while its words are being read.
  meet();
  for (int32_t distance = 1; std::cmp_less(distance, clusterSize); distance *= 2)
    parts = exchangeAndCombine(loop, parts, distance);
  return parts;
}

Values GpuThread::reduceAcrossRow(scf::ParallelOp loop, Values parts, ValueRange neutral,
                                  unsigned rowThreads) {
  if (parts.empty())
    return parts;
  parts = reduceAcrossBlock(loop, parts, neutral, rowThreads);
  return clusterSize > 1 ? reduceAcrossCluster(loop, parts) : parts;
}

Values GpuThread::reduceAcrossBlock(scf::ParallelOp loop, Values parts, ValueRange neutral,
                                    unsigned rowThreads) {
  // Each step stands in the branch of the one before, so a narrow row leaves early.
  OpBuilder::InsertionGuard guard(builder);
  Values totals;
  for (int32_t distance = 1; std::cmp_less(distance, rowThreads) && distance <= warpSize;
       distance *= 2) {
    auto branch = scf::IfOp::create(builder, ValueRange(parts).getTypes(),
                                    below(narrow(blockWidth), distance + 1),
                                    /*withElseRegion=*/true);
    if (totals.empty())
      totals = branch.getResults();
    else
      scf::YieldOp::create(builder, branch.getResults());
    builder.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(builder, parts);
    builder.setInsertionPointToEnd(branch.elseBlock());
    parts = distance < warpSize ? exchangeAndCombine(loop, parts, distance)
                                : reduceAcrossWarps(loop, parts, neutral);
  }
  scf::YieldOp::create(builder, parts);
  return totals;
}

} // namespace sluice::codegen
