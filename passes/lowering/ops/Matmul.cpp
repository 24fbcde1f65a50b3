#include "passes/lowering/Elements.h"
#include "passes/lowering/ops/Linalg.h"
#include "runtime/library/Gemm.h"

#include <mlir/Dialect/Linalg/IR/Linalg.h>

using namespace mlir;

namespace sluice {
namespace {

using runtime::FactorLayout;

/// A matmul has all but the first.
enum Loop : uint8_t { Batch, Row, Column, Depth };
using Loops = SmallVector<Loop, 3>;
using PerLoop = std::array<Value, 4>;

/// The loop that indexes each axis. Empty unless each has one, and one of its own.
Loops loopsOf(AffineMap map) {
  if (!map.isProjectedPermutation())
    return {};
  Loops loops;
  for (unsigned axis = 0; axis < map.getNumResults(); ++axis)
    loops.push_back(static_cast<Loop>(map.getDimPosition(axis) + 4 - map.getNumDims()));
  return loops;
}

Values select(const PerLoop &values, ArrayRef<Loop> loops) {
  return llvm::map_to_vector(loops, [&](Loop loop) { return values[loop]; });
}

constexpr int64_t narrowVectorLength = 8;

/// Calls `gemm`, any of whose sizes may be on the device.
class MatmulLowering {
public:
  MatmulLowering(linalg::LinalgOp op, Lowering &lowering)
      : op(op), lowering(lowering), builder(lowering.builder), sizes(lowering.sizes),
        loops(llvm::map_to_vector(op.getIndexingMapsArray(), loopsOf)) {}

  bool suitsGemm() {
    if (!op.hasPureTensorSemantics() || op->getNumOperands() != 3 ||
        llvm::is_contained(loops, Loops()))
      return false;
    Type factor = typeOf(0), result = typeOf(2);
    Loops resultLoops = op.getNumLoops() == 4 ? Loops{Batch, Row, Column} : Loops{Row, Column};
    auto isBounded = [&](Value operand) {
      return llvm::all_of(lowering.tensor(operand).shape,
                          [&](Value size) { return static_cast<bool>(sizes.capacity(size)); });
    };
    return isa<FloatType>(factor) && typeOf(1) == factor &&
           (result == factor || result == widenedTypeOf(factor)) && loops[2] == resultLoops &&
           (llvm::is_contained(loops[0], Depth) || llvm::is_contained(loops[1], Depth)) &&
           llvm::all_of(op->getOperands(), isBounded);
  }

  void run() {
    measureLoops();
    Factor left = prepare(0, Row, Depth), right = prepare(1, Depth, Column);
    bool accumulates = !startsFromZero();
    // Narrow sums are then rounded once, after the addition.
    Type sumType = accumulates ? widenedTypeOf(typeOf(2)) : typeOf(2);
    Tensor product = lowering.allocate(sumType, select(padded, loops[2]));
    lowering.call({.kernel = sumType == typeOf(0) ? "gemm" : "gemm_widening",
                   .reads = {left.buffer, right.buffer},
                   .writes = {product.buffer},
                   .extents = {padded[Batch], padded[Row], padded[Column], padded[Depth],
                               sizes.constant(left.flags), sizes.constant(right.flags)}});
    if (!accumulates)
      return lowering.define(op->getResult(0), product);

    // In a nest, `outs` need not be stored, and the ops that follow join it.
    auto resultAt = [&](ValueRange point) {
      Value sum = lowering.load(product, point, sumType);
      Value start = convertElement(builder, lowering.load(tensorOf(2), point, typeOf(2)), sumType);
      return convertElement(builder, addElements(builder, start, sum), typeOf(2));
    };
    lowering.define(op->getResult(0), lowering.generate(typeOf(2), product.shape, resultAt));
  }

private:
  struct Factor {
    Value buffer;
    int64_t flags;
  };

  Type typeOf(unsigned operand) { return getElementTypeOrSelf(op->getOperand(operand)); }
  Tensor tensorOf(unsigned operand) { return lowering.tensor(op->getOperand(operand)); }

  bool startsFromZero() {
    Value start = tensorOf(2).fill;
    if (auto fill = op->getOperand(2).getDefiningOp<linalg::FillOp>())
      start = fill.value();
    return start && matchPattern(start, m_AnyZeroFloat());
  }

  void measureLoops() {
    for (unsigned operand = 0; operand < loops.size(); ++operand) {
      Values shape = tensorOf(operand).shape;
      for (auto [loop, size] : llvm::zip_equal(loops[operand], shape))
        lengths[loop] = lengths[loop] ? lowering.equate(lengths[loop], size) : size;
    }
    if (!lengths[Batch])
      lengths[Batch] = sizes.constant(1);
    padded = lengths;
    if (std::optional depth = getConstantIntValue(lengths[Depth]); depth && gainsFromPadding())
      padded[Depth] = sizes.constant(llvm::alignTo(*depth, narrowVectorLength));
  }

  /// Tensor cores are several times slower on rows that are not whole vectors. A copy pays if each
  /// of its elements is used often.
  bool gainsFromPadding() {
    constexpr int64_t leastUses = 256;
    auto mayBeLong = [&](Loop loop) {
      return getConstantIntValue(lengths[loop]).value_or(leastUses) >= leastUses;
    };
    return typeOf(0).getIntOrFloatBitWidth() == 16 && mayBeLong(Row) && mayBeLong(Column) &&
           (loops[0].back() == Depth || loops[1].back() == Depth);
  }

  /// The operand itself if the kernel can read it as it is, and else a copy.
  Factor prepare(unsigned operand, Loop down, Loop across) {
    const Loops &given = loops[operand];
    bool isShared = !llvm::is_contained(given, Batch);
    bool isTransposed = given.back() == down;
    Loops wanted = isTransposed ? Loops{across, down} : Loops{down, across};
    if (!isShared)
      wanted.insert(wanted.begin(), Batch);
    Tensor tensor = tensorOf(operand);
    if (given != wanted || padded != lengths)
      tensor = rearrange(tensor, given, wanted);
    return {tensor.buffer,
            (isTransposed ? FactorLayout::transposed : 0) | (isShared ? FactorLayout::shared : 0)};
  }

  Tensor rearrange(const Tensor &source, ArrayRef<Loop> given, ArrayRef<Loop> wanted) {
    Type element = elementOf(source);
    return lowering.generate(element, select(padded, wanted), [&](ValueRange point) -> Value {
      PerLoop indices;
      for (auto [loop, index] : llvm::zip_equal(wanted, point))
        indices[loop] = index;
      if (padded == lengths)
        return lowering.load(source, select(indices, given), element);
      Value isTerm =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, indices[Depth], lengths[Depth]);
      indices[Depth] = lowering.clamp(indices[Depth], lengths[Depth]);
      return arith::SelectOp::create(builder, isTerm,
                                     lowering.load(source, select(indices, given), element),
                                     zeroOf(builder, element));
    });
  }

  linalg::LinalgOp op;
  Lowering &lowering;
  Emitter &builder;
  Sizes &sizes;
  /// By operand.
  SmallVector<Loops> loops;
  PerLoop lengths;
  /// With zeros at the end of the depth.
  PerLoop padded;
};

template <typename Op>
LogicalResult lowerMatmul(Op op, Lowering &lowering) {
  MatmulLowering matmul(op, lowering);
  if (!matmul.suitsGemm())
    return findStructuredRule(op)(op, lowering);
  matmul.run();
  return success();
}

} // namespace

void addMatmulRules(Rules &rules) {
  rules.add(lowerMatmul<linalg::BatchMatmulOp>);
  rules.add(lowerMatmul<linalg::MatmulOp>);
}

} // namespace sluice
