#include "passes/lowering/ops/Slices.h"

#include "passes/lowering/Scalars.h"
#include "passes/lowering/Shapes.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace sluice {
namespace {

using arith::CmpIPredicate;

/// Up to this many parts are all loaded, and one is selected. That can fuse, and a branch cannot.
constexpr size_t mostSelectedParts = 4;
/// Such a stride, times the size of any axis that fits in memory, cannot overflow.
constexpr unsigned shortStrideBits = 16;

Value scalarOf(OpFoldResult number, Lowering &lowering) {
  if (auto value = dyn_cast<Value>(number))
    return lowering.scalars.lookup(value);
  return lowering.sizes.constant(*getConstantIntValue(number));
}

/// The positions `offset + i * stride` of one axis, for each i below `size`.
struct Window {
  Value offset, size, stride;
  /// Whether they are on the axis whatever the data, as is `offset` if there are none.
  bool isInBounds;

  bool isPrefix() const { return isZeroInteger(offset) && isOneInteger(stride); }
};

Window checkWindow(const Range &range, Value length, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Value zero = sizes.constant(0), one = sizes.constant(1);
  Value wanted = scalarOf(range.size, lowering);
  StringRef message = wanted == one ? "the axis must not be empty"
                                    : "{limit} elements do not fit in an axis of size {value}";
  Value size = toSizeAtMost(wanted, length, message, lowering);
  Window window{scalarOf(range.offset, lowering), size, scalarOf(range.stride, lowering), true};
  if (window.isPrefix())
    return window;

  int64_t fixedStride = getConstantIntValue(window.stride).value_or(0);
  if (fixedStride == 0 || !llvm::isInt<shortStrideBits>(fixedStride)) {
    // Any longer stride leaves the axis as well, but its product could wrap round into it.
    Value longest = sizes.div(sizes.constant(INT64_MAX / 2), sizes.atLeast(size, 1));
    window.stride = sizes.max(sizes.min(window.stride, longest), sizes.sub(zero, longest));
    lowering.requireAtLeast(sizes.max(window.stride, sizes.sub(zero, window.stride)), one,
                            "a stride must not be 0");
  }
  // An empty window may lie anywhere.
  window.offset = sizes.mul(window.offset, sizes.min(size, one));
  Value steps = sizes.sub(sizes.atLeast(size, 1), one);
  Value last = sizes.add(window.offset, sizes.mul(steps, window.stride));
  window.isInBounds &= lowering.requireAtLeast(
      sizes.sub(sizes.atLeast(length, 1), one), sizes.max(window.offset, last),
      "the slice reaches index {limit}, but the axis ends at {value}");
  window.isInBounds &=
      lowering.requireAtLeast(fixedStride > 0 ? window.offset : sizes.min(window.offset, last),
                              zero, "the slice reaches index {value}, but the axis starts at 0");
  return window;
}

SmallVector<Window> checkWindows(OffsetSizeAndStrideOpInterface op, ValueRange shape,
                                 Lowering &lowering) {
  SmallVector<Window> windows;
  for (auto [offset, size, stride, length] :
       llvm::zip_equal(op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides(), shape))
    windows.push_back(checkWindow({offset, size, stride}, length, lowering));
  return windows;
}

void lowerExtractSlice(tensor::ExtractSliceOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor source = lowering.tensor(op.getSource());
  SmallVector<Window> windows = checkWindows(op, source.shape, lowering);
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Values shape;
  for (auto [axis, window] : llvm::enumerate(windows))
    if (!dropped[axis])
      shape.push_back(window.size);
  if (dropped.none() && llvm::all_of(windows, std::mem_fn(&Window::isPrefix)))
    return lowering.define(op, crop(source, shape, lowering));

  Tensor result = lowering.generate(elementOf(source), shape, [&](ValueRange point) {
    Values from;
    auto next = point.begin();
    for (auto [axis, window] : llvm::enumerate(windows)) {
      Value step = dropped[axis] ? lowering.sizes.constant(0) : *next++;
      Value index = builder.createOrFold<arith::AddIOp>(
          window.offset, builder.createOrFold<arith::MulIOp>(step, window.stride));
      from.push_back(window.isInBounds ? index : lowering.clamp(index, source.shape[axis]));
    }
    return lowering.load(source, from, elementOf(source));
  });
  result.indexBound = source.indexBound;
  lowering.define(op, result);
}

/// Loads from a tensor at coordinates that may lie outside it.
class Probe {
public:
  Probe(const Tensor &tensor, Lowering &lowering)
      : tensor(tensor), lowering(lowering), builder(lowering.builder),
        inside(arith::ConstantIntOp::create(builder, 1, 1)) {}

  void require(CmpIPredicate predicate, Value left, Value right) {
    inside = builder.createOrFold<arith::AndIOp>(
        arith::CmpIOp::create(builder, predicate, left, right), inside);
  }

  /// Gives the next coordinate. `size` is that of the nest's axis.
  void add(Value index, Value offset, Value size) {
    Value length = tensor.shape[point.size()];
    if (isZeroInteger(offset) && size == length)
      return point.push_back(index);
    index = builder.createOrFold<arith::SubIOp>(index, offset);
    require(CmpIPredicate::ult, index, length);
    point.push_back(lowering.clamp(index, length));
  }

  Value isInside() const { return inside; }
  Value load(Type element) const { return lowering.load(tensor, point, element); }

private:
  const Tensor &tensor;
  Lowering &lowering;
  Emitter &builder;
  Value inside;
  Values point;
};

void lowerInsertSlice(tensor::InsertSliceOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor source = lowering.tensor(op.getSource()), target = lowering.tensor(op.getDest());
  SmallVector<Window> windows = checkWindows(op, target.shape, lowering);
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (size_t axis : dropped.set_bits())
    source.shape.insert(source.shape.begin() + axis, lowering.sizes.constant(1));
  for (auto [window, size] : llvm::zip_equal(windows, source.shape))
    lowering.equate(window.size, size);

  Type element = elementOf(target);
  auto elementAt = [&](ValueRange point) -> Value {
    Probe probe(source, lowering);
    Value zero = lowering.sizes.constant(0);
    for (auto [window, index, length] : llvm::zip_equal(windows, point, target.shape)) {
      if (isOneInteger(window.stride)) {
        probe.add(index, window.offset, length);
        continue;
      }
      Value distance = arith::SubIOp::create(builder, index, window.offset);
      probe.require(CmpIPredicate::eq, arith::RemSIOp::create(builder, distance, window.stride),
                    zero);
      probe.add(arith::DivSIOp::create(builder, distance, window.stride), zero, /*size=*/{});
    }
    return arith::SelectOp::create(builder, probe.isInside(), probe.load(element),
                                   lowering.load(target, point, element));
  };
  lowering.define(op, lowering.generate(element, target.shape, elementAt));
}

void lowerInsert(tensor::InsertOp op, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Tensor target = lowering.tensor(op.getDest());
  Values where;
  for (auto [index, size] : llvm::zip_equal(op.getIndices(), target.shape))
    where.push_back(lowering.checkedIndex(lowering.scalars.lookup(index), size));
  Value scalar = lowering.scalars.lookup(op.getScalar());
  auto elementAt = [&](ValueRange point) -> Value {
    Value isHere =
        arith::CmpIOp::create(builder, CmpIPredicate::eq, offsetOf(builder, point, target.shape),
                              offsetOf(builder, where, target.shape));
    return arith::SelectOp::create(builder, isHere, scalar,
                                   lowering.load(target, point, scalar.getType()));
  };
  lowering.define(op, lowering.generate(scalar.getType(), target.shape, elementAt));
}

/// One of two values. A branch computes only the one that is needed.
Value either(Value condition, Type type, bool branches, function_ref<Value()> first,
             function_ref<Value()> second, Emitter &builder) {
  if (!branches) {
    Value ifTrue = first(), ifFalse = second();
    return arith::SelectOp::create(builder, condition, ifTrue, ifFalse);
  }
  auto branch = scf::IfOp::create(builder, type, condition, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  for (auto [region, compute] : llvm::zip_equal(branch->getRegions(), std::array{first, second})) {
    builder.setInsertionPointToEnd(&region.front());
    scf::YieldOp::create(builder, compute());
  }
  return branch.getResult(0);
}

void lowerPad(tensor::PadOp op, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  Tensor source = lowering.tensor(op.getSource());
  Values lows, shape;
  for (auto [low, length, high, declared] : llvm::zip_equal(
           op.getMixedLowPad(), source.shape, op.getMixedHighPad(), op.getType().getShape())) {
    lows.push_back(scalarOf(low, lowering));
    Value size = sizes.add(sizes.add(lows.back(), length), scalarOf(high, lowering));
    shape.push_back(ShapedType::isStatic(declared) ? sizes.constant(declared)
                                                   : lowering.toSize(size));
    if (ShapedType::isStatic(declared))
      lowering.equate(shape.back(), size);
  }
  Type element = op.getType().getElementType();
  Block &body = op.getRegion().front();
  // A body that looks into a tensor or loops has checks, which must hold only where it pads.
  auto stopIfChecked = [](Operation *inner) {
    return isa<tensor::ExtractOp, scf::ForOp>(inner) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
  };
  bool branches = body.walk(stopIfChecked).wasInterrupted();
  auto elementAt = [&](ValueRange point) {
    Probe probe(source, lowering);
    for (auto [index, low, size] : llvm::zip_equal(point, lows, shape))
      probe.add(index, low, size);
    return either(
        probe.isInside(), element, branches, [&] { return probe.load(element); },
        [&] { return inlineBody(body, point, {}, lowering).front(); }, lowering.builder);
  };
  lowering.define(op, lowering.generate(element, shape, elementAt));
}

/// Bisects the parts, each of which begins at its element of `starts`.
Value loadJoined(ArrayRef<Tensor> parts, ValueRange starts, size_t axis, Values point,
                 bool branches, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type element = elementOf(parts.front());
  if (parts.size() == 1) {
    Value index = builder.createOrFold<arith::SubIOp>(point[axis], starts.front());
    point[axis] = lowering.clamp(index, parts.front().shape[axis]);
    return lowering.load(parts.front(), point, element);
  }
  size_t half = parts.size() / 2;
  auto among = [&](size_t first, size_t count) {
    return loadJoined(parts.slice(first, count), starts.slice(first, count), axis, point, branches,
                      lowering);
  };
  return either(
      arith::CmpIOp::create(builder, CmpIPredicate::slt, point[axis], starts[half]), element,
      branches, [&] { return among(0, half); }, [&] { return among(half, parts.size() - half); },
      builder);
}

void lowerConcat(tensor::ConcatOp op, Lowering &lowering) {
  auto parts =
      llvm::map_to_vector<2>(op.getInputs(), [&](Value input) { return lowering.tensor(input); });
  lowering.define(op, concatenate(parts, op.getDim(), lowering));
}

} // namespace

Tensor concatenate(ArrayRef<Tensor> parts, size_t axis, Lowering &lowering) {
  if (parts.size() == 1)
    return parts.front();
  Values shape = parts.front().shape, starts;
  shape[axis] = lowering.sizes.constant(0);
  for (const Tensor &part : parts) {
    starts.push_back(shape[axis]);
    for (auto [index, size, own] : llvm::enumerate(shape, part.shape))
      size = index == axis ? lowering.sizes.add(size, own) : lowering.equate(size, own);
  }
  Tensor result = lowering.generate(elementOf(parts.front()), shape, [&](ValueRange point) {
    return loadJoined(parts, starts, axis, point, parts.size() > mostSelectedParts, lowering);
  });
  if (llvm::all_equal(llvm::map_range(parts, std::mem_fn(&Tensor::indexBound))))
    result.indexBound = parts.front().indexBound;
  return result;
}

void addSliceRules(Rules &rules) {
  rules.add(lowerConcat);
  rules.add(lowerExtractSlice);
  rules.add(lowerInsert);
  rules.add(lowerInsertSlice);
  rules.add(lowerPad);
}

} // namespace sluice
