#include "dialects/graph/ops/Conversion.h"
#include "passes/idioms/Matching.h"
#include "passes/idioms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace sluice::idioms {
namespace {

bool impliesNegative(Value condition, Value index) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return impliesNegative(both.getLhs(), index) || impliesNegative(both.getRhs(), index);
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  return test && test.getPredicate() == arith::CmpIPredicate::slt && test.getLhs() == index &&
         isZeroInteger(test.getRhs());
}

/// The i64 that an index is made of and equals, unless that is negative. Else null.
BlockArgument elementBehind(Value index) {
  if (auto choice = index.getDefiningOp<arith::SelectOp>();
      choice && impliesNegative(choice.getCondition(), choice.getFalseValue()))
    index = choice.getFalseValue();
  Operation *op = index.getDefiningOp();
  return isa_and_present<arith::IndexCastOp, graph::ConvertOp>(op)
             ? dyn_cast<BlockArgument>(op->getOperand(0))
             : nullptr;
}

/// The tensor of which the op takes the element at each row of `nonzero`, or null.
Value findGathered(linalg::GenericOp op, graph::NonzeroOp nonzero) {
  if (op->getNumResults() != 1)
    return {};
  Block &body = *op.getBody();
  Value mask = nonzero.getInput();
  auto extract = body.getTerminator()->getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!extract || op.getNumLoops() != 1 ||
      !llvm::all_of(op->getOperands(),
                    [&](Value each) { return haveSameSize(each, 0, nonzero, 0); }) ||
      !llvm::all_of(op.getIndexingMapsArray(), std::mem_fn(&AffineMap::isIdentity)) ||
      std::ssize(extract.getIndices()) != nonzero.getInput().getType().getRank())
    return {};
  for (auto [axis, index] : llvm::enumerate(extract.getIndices())) {
    BlockArgument element = elementBehind(index);
    if (!element || element.getOwner() != &body)
      return {};
    std::optional<Section> column = asSection(op->getOperand(element.getArgNumber()), 1);
    if (!column || column->whole != nonzero || std::cmp_not_equal(column->position, axis) ||
        !haveSameSize(extract.getTensor(), column->position, mask, column->position))
      return {};
  }
  return op->isAncestor(extract.getTensor().getParentBlock()->getParentOp()) ? Value()
                                                                             : extract.getTensor();
}

} // namespace

void gatherByMask(graph::NonzeroOp op) {
  if (!op.getInput().getType().getElementType().isInteger(1))
    return;
  SetVector<Operation *> readers;
  for (Operation *column : op->getUsers())
    readers.insert_range(column->getUsers());
  for (Operation *reader : readers) {
    auto generic = dyn_cast<linalg::GenericOp>(reader);
    if (Value source = generic ? findGathered(generic, op) : Value()) {
      GraphBuilder builder(reader);
      Type type = reader->getResult(0).getType();
      Value taken = graph::BooleanMaskOp::create(
          builder, graph::withRows(cast<RankedTensorType>(type)), source, op.getInput());
      reader->getResult(0).replaceAllUsesWith(builder.castTo(type, taken));
    }
  }
}

} // namespace sluice::idioms
