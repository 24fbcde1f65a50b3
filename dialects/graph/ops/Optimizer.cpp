#include "dialects/graph/ops/Optimizer.h"

#include "dialects/graph/TypeRules.h"

using namespace mlir;
using namespace sluice::graph;

#define GET_OP_CLASSES
#include "dialects/graph/ops/Optimizer.cpp.inc"

void GraphDialect::addOptimizerOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/ops/Optimizer.cpp.inc"
      >();
}

namespace {

Type elementOf(Value state) { return denseTypeOf(state.getType()).getElementType(); }

bool isNarrow(Value weights) { return isa<Float16Type, BFloat16Type>(elementOf(weights)); }

LogicalResult verifyGradient(Operation *op, Value weights, Value gradient) {
  if (!mayMatch(weights.getType(), gradient.getType()))
    return op->emitOpError("gradient must have the shape and element type of the weights, ")
           << weights.getType() << ", got " << gradient.getType();
  return success();
}

LogicalResult verifyCounts(AdamwOp op) {
  size_t count = op.getWeights().size();
  if (count == 0)
    return op.emitOpError("needs at least one tensor of weights");
  using List = std::pair<StringRef, size_t>;
  for (auto [name, size] : {List{"gradients", op.getGradients().size()},
                            List{"m", op.getM().size()}, List{"v", op.getV().size()}})
    if (size != count)
      return op.emitOpError("`") << name << "` must have " << count << " values, got " << size;
  for (auto [name, size] : {List{"lr", op.getLr().size()}, List{"eta", op.getEta().size()},
                            List{"decay", std::max<size_t>(op.getDecay().size(), 1)}})
    if (size != 1 && size != count)
      return op.emitOpError("`") << name << "` must have one value, or one for each of the "
                                 << count << " weights, got " << size;
  size_t narrow = llvm::count_if(op.getWeights(), isNarrow);
  if (op.getMasters().size() != narrow)
    return op.emitOpError("needs a master for each of the ")
           << narrow << " weights in f16 or bf16, got " << op.getMasters().size();
  return success();
}

LogicalResult verifyGroup(AdamwOp op, ArrayRef<Value> states) {
  Value weights = states.front();
  RankedTensorType wide = denseTypeOf(weights.getType());
  if (isNarrow(weights))
    wide = wide.clone(Float32Type::get(op.getContext()));
  if (!isa<Float32Type, Float64Type>(wide.getElementType()))
    return op.emitOpError("weights must be f16, bf16, f32 or f64, got ") << elementOf(weights);
  for (Value state : states.drop_front())
    if (!mayMatch(state.getType(), wide))
      return op.emitOpError("moments and masters must be ")
             << StateType::get(op.getContext(), wide) << ", got " << state.getType();
  return success();
}

} // namespace

LogicalResult SgdOp::verify() {
  if (!isa<FloatType>(elementOf(getWeights())))
    return emitOpError("weights must be floats, got ") << elementOf(getWeights());
  return verifyGradient(*this, getWeights(), getGradient());
}

SmallVector<SmallVector<Value, 4>> AdamwOp::getGroups() {
  SmallVector<SmallVector<Value, 4>> groups;
  auto master = getMasters().begin();
  for (auto [weights, m, v] : llvm::zip_equal(getWeights(), getM(), getV())) {
    groups.push_back({weights, m, v});
    if (isNarrow(weights))
      groups.back().push_back(*master++);
  }
  return groups;
}

LogicalResult AdamwOp::verify() {
  if (failed(verifyCounts(*this)))
    return failure();
  llvm::SmallDenseSet<Value> seen;
  for (auto [states, gradient] : llvm::zip_equal(getGroups(), getGradients())) {
    if (failed(verifyGroup(*this, states)) ||
        failed(verifyGradient(*this, states.front(), gradient)))
      return failure();
    if (!llvm::all_of(states, [&](Value state) { return seen.insert(state).second; }))
      return emitOpError("may not update one state twice");
  }
  return success();
}
