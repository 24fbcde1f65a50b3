#include "passes/idioms/Matching.h"

#include "dialects/graph/ops/Conversion.h"
#include "dialects/graph/ops/Embedding.h"
#include "dialects/graph/ops/Indexing.h"
#include "dialects/graph/ops/Sorting.h"
#include "dialects/graph/ops/SparseStorage.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/Interfaces/DestinationStyleOpInterface.h>

using namespace mlir;

namespace sluice::idioms {
namespace {

bool isReshape(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::ReshapeOp>(op);
}

/// A number with no value, a scalar with no number, or a tensor with the number of an axis.
using Size = std::pair<Value, int64_t>;
constexpr int64_t noAxis = -1;

/// One step towards where a size comes from, or the size itself.
Size sourceOf(Size size) {
  auto [value, axis] = size;
  Operation *op = value ? value.getDefiningOp() : nullptr;
  if (value && axis == noAxis) {
    if (std::optional<int64_t> number = getConstantIntValue(value))
      return {Value(), *number};
    auto dim = dyn_cast_if_present<tensor::DimOp>(op);
    std::optional<int64_t> asked = dim ? dim.getConstantIndex() : std::nullopt;
    return asked && *asked >= 0 ? Size{dim.getSource(), *asked} : size;
  }
  if (!value || !typeOf(value) || axis >= typeOf(value).getRank())
    return size;
  if (!typeOf(value).isDynamicDim(axis))
    return {Value(), typeOf(value).getDimSize(axis)};
  if (isa_and_present<tensor::EmptyOp, tensor::GenerateOp, tensor::SplatOp>(op)) {
    ValueRange sizes = op->getOperands().take_back(typeOf(value).getNumDynamicDims());
    return {sizes[typeOf(value).getDynamicDimIndex(axis)], noAxis};
  }
  if (auto structured = dyn_cast_if_present<DestinationStyleOpInterface>(op)) {
    // A structured op holds all of its operands to the sizes of its loops.
    return {structured.getTiedOpOperand(cast<OpResult>(value))->get(), axis};
  }
  if (auto reshape = dyn_cast_if_present<tensor::ReshapeOp>(op)) {
    auto sizes = reshape.getShape().getDefiningOp<tensor::FromElementsOp>();
    return sizes ? Size{sizes.getElements()[axis], noAxis} : size;
  }
  if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op))
    return slice.getSizes().size() == 1 && typeOf(value).getNumDynamicDims() == 1
               ? Size{slice.getSizes()[0], noAxis}
               : size;
  if (op && op->hasTrait<OpTrait::Elementwise>())
    return {op->getOperands().back(), axis};
  return size;
}

Size originOf(Size size) {
  for (Size source = sourceOf(size); source != size; source = sourceOf(size))
    size = source;
  return size;
}

/// Looks through conversions, additions of 0 and multiplications by 1.
bool equalsIndex(Value value, Value index) {
  Operation *op = value.getDefiningOp();
  if (!op || !(value.getType().isIndex() || value.getType().isSignlessInteger(64)))
    return value == index;
  if (isa<arith::IndexCastOp, graph::ConvertOp>(op))
    return equalsIndex(op->getOperand(0), index);
  if (!isa<arith::AddIOp, arith::MulIOp>(op))
    return false;
  int64_t neutral = isa<arith::MulIOp>(op) ? 1 : 0;
  return llvm::any_of(llvm::seq(2), [&](int side) {
    return isConstantIntValue(op->getOperand(side), neutral) &&
           equalsIndex(op->getOperand(1 - side), index);
  });
}

/// Whether `first` has run whenever `second` runs.
bool precedes(Operation *first, Operation *second) {
  Operation *outer = first->getBlock()->findAncestorOpInBlock(*second);
  return outer && first->isBeforeInBlock(outer);
}

std::optional<IndexedAxis> axisCheckedBy(OpOperand &use) {
  Operation *op = use.getOwner();
  if (use.getOperandNumber() != 1 || !isa<TensorType>(op->getOperand(0).getType()))
    return std::nullopt;
  if (isa<graph::EmbeddingOp, graph::EmbeddingBagOp>(op))
    return IndexedAxis{op->getOperand(0), 0, /*mayBeNegative=*/false, &use};
  if (auto take = dyn_cast<graph::TakeOp>(op); take && take.getMode() == graph::IndexMode::Raise)
    return IndexedAxis{take.getSource(), take.getSourceAxis(), /*mayBeNegative=*/true, &use};
  return std::nullopt;
}

} // namespace

Value withoutReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

bool haveSameSize(Value first, int64_t firstAxis, Value second, int64_t secondAxis) {
  return originOf({first, firstAxis}) == originOf({second, secondAxis});
}

bool isArange(Value vector) {
  auto generate = vector.getDefiningOp<tensor::GenerateOp>();
  if (!generate || generate.getType().getRank() != 1)
    return false;
  Block &body = generate.getBody().front();
  return equalsIndex(body.getTerminator()->getOperand(0), body.getArgument(0));
}

Value findDifferenced(Value vector) {
  Operation *op = vector.getDefiningOp();
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  if (generic && generic->getNumResults() == 1 &&
      llvm::all_of(generic.getIndexingMapsArray(), std::mem_fn(&AffineMap::isIdentity)))
    op = generic.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::SubIOp>(op) || !typeOf(vector).getElementType().isInteger(64))
    return {};
  auto slicedFrom = [&](Value term, int64_t offset) -> Value {
    if (auto element = dyn_cast<BlockArgument>(term);
        element && element.getOwner()->getParentOp() == generic)
      term = generic->getOperand(element.getArgNumber());
    auto slice = term.getDefiningOp<tensor::ExtractSliceOp>();
    bool matches = slice && slice.getSourceType().getRank() == 1 && slice.hasUnitStride() &&
                   isConstantIntValue(slice.getMixedOffsets()[0], offset);
    return matches ? slice.getSource() : Value();
  };
  Value source = slicedFrom(op->getOperand(0), 1);
  return source == slicedFrom(op->getOperand(1), 0) ? source : Value();
}

bool ascendsStrictly(Value vector) {
  Value source = withoutReshapes(vector);
  Operation *op = source.getDefiningOp();
  if (auto unique = dyn_cast_if_present<graph::UniqueOp>(op))
    return source == unique.getResult() && typeOf(source).getRank() == 1;
  if (auto nonzero = dyn_cast_if_present<graph::NonzeroOp>(op))
    return nonzero.getInput().getType().getRank() == 1;
  // Where the difference wraps round, it is no index.
  if (auto difference = dyn_cast_if_present<arith::SubIOp>(op))
    return difference.getRhs().getDefiningOp<tensor::SplatOp>() &&
           difference.getLhs().getDefiningOp<graph::UnpackOp>() &&
           ascendsStrictly(difference.getLhs());
  auto unpack = dyn_cast_if_present<graph::UnpackOp>(op);
  return (unpack && source == unpack.getIds()) || isArange(source);
}

bool descendsAlongRows(Value tensor) {
  if (std::optional<Section> row = asSection(tensor, 0); row && typeOf(tensor).getRank() > 0)
    return descendsAlongRows(row->whole);
  auto sortsLastAxis = [&](auto op) {
    return tensor == op.getValues() && op.getInputAxis() == typeOf(tensor).getRank() - 1;
  };
  if (auto top = tensor.getDefiningOp<graph::TopKOp>())
    return sortsLastAxis(top) && !top.getSmallest();
  auto sort = tensor.getDefiningOp<graph::SortOp>();
  return sort && sortsLastAxis(sort) && sort.getDescending();
}

std::optional<Section> asSection(Value part, int64_t axis) {
  Operation *op = part.getDefiningOp();
  if (!isa_and_present<tensor::CollapseShapeOp, tensor::ExtractSliceOp>(op))
    return std::nullopt;
  Value whole = op->getOperand(0);
  SmallVector<int64_t> shape(typeOf(whole).getShape());
  if (axis >= std::ssize(shape))
    return std::nullopt;
  int64_t length = shape[axis];
  shape.erase(shape.begin() + axis);
  if (typeOf(part).getShape() != ArrayRef(shape))
    return std::nullopt;
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  if (!slice)
    return length == 1 ? std::optional(Section{whole, 0}) : std::nullopt;
  for (auto [each, offset, size] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes())) {
    std::optional<int64_t> number = getConstantIntValue(size);
    Size own = number ? Size{Value(), *number} : originOf({cast<Value>(size), noAxis});
    if (std::cmp_equal(each, axis) ? number != 1
                                   : !isZeroInteger(offset) || own != originOf({whole, each}))
      return std::nullopt;
  }
  int64_t position = getConstantIntValue(slice.getMixedOffsets()[axis]).value_or(-1);
  if (position < 0 || position >= length || !slice.hasUnitStride())
    return std::nullopt;
  return Section{whole, position};
}

SmallVector<IndexedAxis> findEarlierChecks(Value indices, Operation *op) {
  SmallVector<IndexedAxis> checks;
  SmallVector<Value> forms{withoutReshapes(indices)};
  while (!forms.empty()) {
    for (OpOperand &use : forms.pop_back_val().getUses()) {
      if (isReshape(use.getOwner()) && use.getOperandNumber() == 0)
        forms.push_back(use.getOwner()->getResult(0));
      else if (auto checked = axisCheckedBy(use); checked && precedes(use.getOwner(), op))
        checks.push_back(*checked);
    }
  }
  return checks;
}

} // namespace sluice::idioms
