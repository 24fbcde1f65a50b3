#include "passes/analysis/Sizes.h"

#include "dialects/stream/Stream.h"

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

/// In the order of SizeOp.
constexpr std::array opNames = {
    arith::AddIOp::getOperationName(),  arith::SubIOp::getOperationName(),
    arith::MulIOp::getOperationName(),  arith::DivSIOp::getOperationName(),
    arith::MinSIOp::getOperationName(), arith::MaxSIOp::getOperationName()};

bool commutes(SizeOp op) { return op != SizeOp::Sub && op != SizeOp::Div; }

APInt keyOf(int64_t number) { return {64, static_cast<uint64_t>(number), /*isSigned=*/true}; }

} // namespace

bool comesBefore(Operation *first, Operation *second) {
  if (first->getBlock() == second->getBlock())
    return first->isBeforeInBlock(second);
  return first->getParentRegion()->isProperAncestor(second->getParentRegion());
}

std::optional<SizeOp> sizeOpOf(Operation *op) {
  const auto *name = op ? llvm::find(opNames, op->getName().getStringRef()) : opNames.end();
  if (name == opNames.end() || !op->getResult(0).getType().isIndex())
    return std::nullopt;
  return static_cast<SizeOp>(name - opNames.begin());
}

SizeResult evaluate(SizeOp op, int64_t left, int64_t right) {
  SizeResult result{};
  switch (op) {
  case SizeOp::Add:
    result.overflows = llvm::AddOverflow(left, right, result.number);
    return result;
  case SizeOp::Sub:
    result.overflows = llvm::SubOverflow(left, right, result.number);
    return result;
  case SizeOp::Mul:
    result.overflows = llvm::MulOverflow(left, right, result.number);
    return result;
  case SizeOp::Div:
    return right == 0 || right == -1 ? evaluate(SizeOp::Mul, left, right)
                                     : SizeResult{left / right};
  case SizeOp::Min:
    return {std::min(left, right)};
  case SizeOp::Max:
    return {std::max(left, right)};
  }
  llvm_unreachable("every SizeOp is covered");
}

Sizes::Sizes(Block &plan) : plan(plan) {
  SmallVector<Operation *> ops;
  plan.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumResults() == 1 && isSize(op->getResult(0)) &&
        !isa<stream::ExtentOp, stream::ReadOp>(op))
      ops.push_back(op);
    return isa<stream::ForEachOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : ops) {
    hoist(op);
    Value size = op->getResult(0);
    if (auto number = getConstantIntValue(size))
      constants.try_emplace(keyOf(*number), size);
    else if (auto kind = sizeOpOf(op))
      expressions.try_emplace({*kind, op->getOperand(0), op->getOperand(1)}, size);
  }
}

void Sizes::hoist(Operation *op) {
  Operation *latest = nullptr;
  for (Value operand : op->getOperands())
    if (Operation *definition = operand.getDefiningOp())
      if (!latest || comesBefore(latest, definition))
        latest = definition;
  if (latest)
    op->moveAfter(latest);
  else if (op != &plan.front())
    op->moveBefore(&plan.front());
}

Value Sizes::constant(int64_t number) {
  Value &size = constants[keyOf(number)];
  if (!size) {
    auto builder = OpBuilder::atBlockBegin(&plan);
    size = arith::ConstantIndexOp::create(builder, plan.getParentOp()->getLoc(), number);
  }
  return size;
}

Value Sizes::fold(SizeOp op, Value left, Value right) {
  std::optional<int64_t> leftNumber = getConstantIntValue(left);
  std::optional<int64_t> rightNumber = getConstantIntValue(right);
  // An overflow is left for the runtime to report, if the plan needs that size.
  if (leftNumber && rightNumber)
    if (SizeResult result = evaluate(op, *leftNumber, *rightNumber); !result.overflows)
      return constant(result.number);
  switch (op) {
  case SizeOp::Add:
    // Padding a size up to another gives that other, which the host may know.
    for (auto [term, rest] : {std::pair(left, right), std::pair(right, left)})
      if (auto gap = rest.getDefiningOp<arith::SubIOp>(); gap && gap.getRhs() == term)
        return gap.getLhs();
    return rightNumber == 0 ? left : Value();
  case SizeOp::Sub:
    if (left == right)
      return constant(0);
    return rightNumber == 0 ? left : Value();
  case SizeOp::Mul:
  case SizeOp::Div:
    if (rightNumber == 0)
      return right;
    return rightNumber == 1 ? left : Value();
  case SizeOp::Min:
    return left == right ? left : Value();
  case SizeOp::Max:
    return left == right || (rightNumber == 0 && isNonNegative(left)) ? left : Value();
  }
  llvm_unreachable("every SizeOp is covered");
}

Value Sizes::apply(SizeOp op, Value left, Value right) {
  if (commutes(op) && (getConstantIntValue(left) || expressions.contains({op, right, left})))
    std::swap(left, right);
  if (Value folded = fold(op, left, right))
    return folded;
  Value &size = expressions[{op, left, right}];
  if (!size) {
    OpBuilder builder(left.getContext());
    Operation *created =
        builder.create(left.getLoc(), builder.getStringAttr(opNames[llvm::to_underlying(op)]),
                       {left, right}, left.getType());
    plan.push_front(created);
    hoist(created);
    size = created->getResult(0);
  }
  return size;
}

Value Sizes::ceilDiv(Value dividend, Value divisor) {
  return div(atLeast(sub(add(dividend, divisor), constant(1)), 0), divisor);
}

Value Sizes::product(ValueRange factors) {
  Value size = constant(1);
  for (Value factor : factors)
    size = mul(size, factor);
  return size;
}

Sizes::Facts Sizes::factsOf(Value value) {
  if (!value.getType().isIndex() ||
      (value.getParentBlock() != &plan &&
       (isa<BlockArgument>(value) ||
        value.getParentRegion()->getParentOfType<stream::ForEachOp>())))
    return {};
  if (auto known = facts.find(value); known != facts.end())
    return known->second;
  Facts derived = deriveFacts(value);
  return facts[value] = derived;
}

Sizes::Facts Sizes::deriveFacts(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || isa<stream::ReadOp, stream::ScratchSizeOp>(op))
    return {.isSize = true, .isOnHost = true, .isNonNegative = true};
  if (isa<stream::ExtentOp>(op))
    return {.isSize = true, .isOnHost = false, .isNonNegative = true};
  if (auto number = getConstantIntValue(value))
    return {.isSize = true, .isOnHost = true, .isNonNegative = *number >= 0};
  std::optional<SizeOp> kind = sizeOpOf(op);
  if (!kind)
    return {};
  Facts left = factsOf(op->getOperand(0)), right = factsOf(op->getOperand(1));
  if (!left.isSize || !right.isSize)
    return {};
  bool both = left.isNonNegative && right.isNonNegative;
  bool either = left.isNonNegative || right.isNonNegative;
  return {.isSize = true,
          .isOnHost = left.isOnHost && right.isOnHost,
          .isNonNegative = kind == SizeOp::Max ? either : kind != SizeOp::Sub && both};
}

bool Sizes::isAtMost(Value size, Value limit) {
  // Expressions share their terms, so a search that forgot its answers could take exponential time.
  if (auto known = orders.find({size, limit}); known != orders.end())
    return known->second;
  bool proved = proveAtMost(size, limit);
  return orders[{size, limit}] = proved;
}

bool Sizes::proveAtMost(Value size, Value limit) {
  std::optional<int64_t> number = getConstantIntValue(size), most = getConstantIntValue(limit);
  if (size == limit || (number && most && *number <= *most) ||
      (number == 0 && isNonNegative(limit)))
    return true;
  auto fits = [&](Value operand) { return isAtMost(operand, limit); };
  Operation *op = size.getDefiningOp(), *bound = limit.getDefiningOp();
  if (auto extent = dyn_cast_if_present<stream::ExtentOp>(op);
      extent && extent.getCapacity() && fits(extent.getCapacity()))
    return true;
  std::optional<SizeOp> kind = sizeOpOf(op);
  bool shrinks =
      (kind == SizeOp::Sub || (kind == SizeOp::Div && isNonNegative(op->getOperand(0)))) &&
      isNonNegative(op->getOperand(1));
  if ((kind == SizeOp::Min && llvm::any_of(op->getOperands(), fits)) ||
      (kind == SizeOp::Max && llvm::all_of(op->getOperands(), fits)) ||
      (shrinks && fits(op->getOperand(0))))
    return true;
  return sizeOpOf(bound) == SizeOp::Max &&
         llvm::any_of(bound->getOperands(), [&](Value operand) { return isAtMost(size, operand); });
}

Value Sizes::capacity(Value size) {
  if (!isSize(size))
    return {};
  if (isOnHost(size))
    return size;
  if (auto known = capacities.find(size); known != capacities.end())
    return known->second;
  Value derived = deriveCapacity(size);
  return capacities[size] = derived;
}

Value Sizes::capacityWithout(Value size, ValueRange extents) {
  llvm::SaveAndRestore known(capacities, DenseMap<Value, Value>());
  for (Value extent : extents)
    capacities[extent] = {};
  return capacity(size);
}

Value Sizes::deriveCapacity(Value size) {
  if (auto extent = size.getDefiningOp<stream::ExtentOp>())
    return extent.getCapacity() ? capacity(extent.getCapacity()) : size;

  Operation *op = size.getDefiningOp();
  SizeOp kind = *sizeOpOf(op);
  Value left = op->getOperand(0), right = op->getOperand(1);
  Value leftBound = capacity(left), rightBound = capacity(right);
  if (kind == SizeOp::Min && !(leftBound && rightBound))
    return leftBound ? leftBound : rightBound;
  bool needsSigns = kind == SizeOp::Mul || kind == SizeOp::Div;
  if (!leftBound || (needsSigns && !(isNonNegative(left) && isNonNegative(right))))
    return {};
  // A larger right operand makes these smaller, so its own bound is of no use.
  if (!commutes(kind) && !isOnHost(right))
    return isNonNegative(right) ? leftBound : Value();
  return rightBound ? apply(kind, leftBound, rightBound) : Value();
}

} // namespace sluice
