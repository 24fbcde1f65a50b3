#include "passes/lowering/Lowering.h"

#include "dialects/graph/Graph.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Transfers.h"
#include "runtime/library/ErrorRecord.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sluice {
namespace {

Value castIndex(Emitter &builder, Value value, Type type) {
  return value.getType() == type ? value : arith::IndexCastOp::create(builder, type, value);
}

} // namespace

Type storageTypeOf(Type element) {
  return element.isIndex() ? IntegerType::get(element.getContext(), 64) : element;
}

Type elementOf(const Tensor &tensor) { return stream::typeOf(tensor.buffer).getElement(); }

Value loadIndex(const Tensor &tensor, ValueRange point, Lowering &lowering) {
  return lowering.load(tensor, point, lowering.builder.getIndexType());
}

Value loadAs(Type type, const Tensor &tensor, ValueRange point, Lowering &lowering) {
  return convertElement(lowering.builder, lowering.load(tensor, point, elementOf(tensor)), type);
}

Lowering::Lowering(func::FuncOp plan, bool isSpread)
    : builder(Emitter::atBlockEnd(plan.getLoc(), &plan.front())), sizes(plan.front()),
      isSpread(isSpread), plan(plan.front()) {}

void Lowering::enter(Operation *op) {
  // Profilers and messages show the name. A front end may have given a better one.
  Location location = op->getLoc();
  auto named = dyn_cast<NameLoc>(location);
  if (!named)
    named = NameLoc::get(op->getName().getIdentifier(), location);
  builder.setLoc(named);
  opName = isa<func::FuncOp, func::ReturnOp>(op) ? "" : named.getName().str() + ": ";
}

Tensor Lowering::nearest(Tensor tensor) const {
  tensor.buffer = memo.replicas.lookup_or({tensor.buffer, place}, tensor.buffer);
  return tensor;
}

SparseTensor Lowering::sparseTensor(Value value) const {
  SparseTensor found = sparse.at(value);
  for (Tensor *part : {&found.values, &found.indices, &found.offsets})
    *part = nearest(*part);
  return found;
}

Tensor Lowering::asTensor(Value value) {
  return isScalar(value.getType()) ? hold(scalars.lookup(value)) : tensor(value);
}

SmallVector<Tensor> Lowering::partsOf(Value value) const {
  if (auto dense = tensors.find(value); dense != tensors.end())
    return {dense->second};
  SmallVector<Tensor> parts;
  if (auto found = sparse.find(value); found != sparse.end())
    for (const Tensor &part : {found->second.values, found->second.indices, found->second.offsets})
      if (part.buffer)
        parts.push_back(part);
  return parts;
}

void Lowering::bind(Value value, const Tensor &tensor) {
  if (isScalar(value.getType()))
    scalars.map(value, load(tensor, {}, value.getType()));
  else
    define(value, tensor);
}

void Lowering::define(Value value, Tensor tensor) {
  wholeShapes.try_emplace(tensor.buffer, tensor.shape);
  ArrayRef<int64_t> declared = graph::denseTypeOf(value.getType()).getShape();
  for (auto [size, number] : llvm::zip_equal(tensor.shape, declared))
    if (ShapedType::isStatic(number))
      size = equate(sizes.constant(number), size);
  tensors[value] = std::move(tensor);
}

void Lowering::define(Value value, SparseTensor tensor) {
  for (const Tensor &part : {tensor.values, tensor.indices, tensor.offsets})
    if (part.buffer)
      wholeShapes.try_emplace(part.buffer, part.shape);
  sparse[value] = std::move(tensor);
}

Tensor Lowering::allocate(Type element, ValueRange shape, stream::Place home) {
  Value room = sizes.constant(1);
  for (Value size : shape)
    room = sizes.mul(room, sizes.atLeast(size, 1));
  auto type = stream::BufferType::get(storageTypeOf(element), home);
  return {stream::AllocOp::create(builder, type, room), shape};
}

void Lowering::copy(const Tensor &source, Value target) {
  stream::Place from = stream::placeOf(source.buffer), to = stream::placeOf(target);
  int32_t onStream = from == to ? stream::firstStreamOf(place) : streamForCopy(from, to);
  Value size = sizes.product(source.shape);
  // A plain copy takes its size from the host; the library's can follow the live count.
  if (sizes.isOnHost(size))
    return (void)stream::CopyOp::create(builder, onStream, source.buffer, target, size);
  llvm::SaveAndRestore runner(place, stream::placeOfStream(onStream));
  call({"copy", {source.buffer}, {target}, {size}});
}

Tensor Lowering::bring(Tensor tensor, stream::Place home) {
  if (stream::placeOf(tensor.buffer) == home)
    return tensor;
  Value original = tensor.buffer;
  Values whole = wholeShapes.lookup_or(original, tensor.shape);
  auto constant = original.getDefiningOp<stream::ConstantOp>();
  // These are cheaper to make again than to copy.
  bool isRemade = constant || tensor.fill;
  for (stream::Place stop : routeBetween(isRemade ? home : stream::placeOf(original), home)) {
    Value replica = memo.replicas.lookup({original, stop});
    llvm::SaveAndRestore maker(place, stop);
    if (!replica && constant)
      replica = stream::ConstantOp::create(
          builder, stream::BufferType::get(elementOf(tensor), stop), constant.getValue());
    if (!replica && tensor.fill)
      replica = generate(elementOf(tensor), whole, [&](ValueRange) { return tensor.fill; }).buffer;
    if (!replica) {
      replica = allocate(elementOf(tensor), whole).buffer;
      copy({tensor.buffer, whole}, replica);
    }
    wholeShapes.try_emplace(replica, whole);
    tensor.buffer = memo.replicas[{original, stop}] = replica;
  }
  return tensor;
}

Value Lowering::load(const Tensor &tensor, ValueRange point, Type element) {
  Value offset = offsetOf(builder, point, tensor.shape);
  return castIndex(builder, stream::LoadOp::create(builder, tensor.buffer, offset), element);
}

void Lowering::store(Value value, const Tensor &tensor, ValueRange point) {
  Value stored = castIndex(builder, value, elementOf(tensor));
  stream::StoreOp::create(builder, stored, tensor.buffer, offsetOf(builder, point, tensor.shape));
}

Tensor Lowering::generate(Type element, ValueRange shape,
                          function_ref<Value(ValueRange)> elementAt) {
  Tensor result = allocate(element, shape);
  nest(shape, [&](ValueRange point) { store(elementAt(point), result, point); });
  return result;
}

Tensor Lowering::hold(Value scalar) {
  return generate(scalar.getType(), {}, [&](ValueRange) { return scalar; });
}

stream::CallOp Lowering::createCall(const LibraryCall &call, Value record) {
  auto types = llvm::map_to_vector(
      call.reads, [](Value buffer) { return stream::typeOf(buffer).getElement(); });
  Value bytes = stream::ScratchSizeOp::create(builder, call.kernel, builder.getTypeArrayAttr(types),
                                              call.extents, place == stream::Place::Host);
  Value scratch =
      stream::AllocOp::create(builder, stream::BufferType::get(builder.getI8Type(), place), bytes);
  return stream::CallOp::create(builder, call.kernel, stream::firstStreamOf(place), call.reads,
                                call.writes, call.extents, scratch, record,
                                /*first_check=*/IntegerAttr());
}

void Lowering::call(const LibraryCall &call) {
  stream::CallOp op = createCall(call, call.checks.empty() ? Value() : errorRecord());
  if (!call.checks.empty())
    op.setFirstCheck(messages.size());
  for (StringRef message : call.checks)
    addCheck(message);
}

void Lowering::update(const LibraryCall &call) {
  createCall(call, errors ? errorRecord() : Value());
}

void Lowering::callBack(StringRef name, ArrayRef<Tensor> reads, ArrayRef<Tensor> writes) {
  Values buffers, extents;
  SmallVector<int32_t> ranks;
  for (const Tensor &tensor : llvm::concat<const Tensor>(reads, writes)) {
    buffers.push_back(tensor.buffer);
    llvm::append_range(extents, tensor.shape);
    ranks.push_back(static_cast<int32_t>(tensor.shape.size()));
  }
  stream::CallbackOp::create(builder, name, ArrayRef(buffers).take_front(reads.size()),
                             ArrayRef(buffers).drop_front(reads.size()), extents, ranks,
                             errorRecord());
  // The record is what orders a callback, so the updates from before there was one must read it
  // too.
  plan.walk([&](stream::CallOp earlier) {
    if (!earlier.getErrors() && updatesState(*earlier))
      earlier.getErrorsMutable().assign(errors);
  });
}

Value Lowering::allocateCount() { return allocate(builder.getI64Type(), {}).buffer; }

Value Lowering::countIn(Value buffer, Value capacity) {
  return stream::ExtentOp::create(builder, buffer, capacity);
}

Value Lowering::errorRecord() {
  if (!errors) {
    auto start = Emitter::atBlockBegin(plan.getParentOp()->getLoc(), &plan);
    errors = stream::ErrorsOp::create(start, start.getArrayAttr({}), start.getArrayAttr({}));
  }
  if (place != stream::Place::FirstDevice)
    errors.setPinned(true);
  return errors;
}

uint32_t Lowering::addCheck(const Twine &message) {
  messages.push_back(builder.getStringAttr(opName + message));
  places.push_back(builder.getLoc());
  return messages.size() - 1;
}

void Lowering::check(Value condition, const Twine &message, Value value, Value limit) {
  auto emit = [&](ValueRange) {
    stream::CheckOp::create(builder, condition, errorRecord(), addCheck(message), value, limit);
  };
  if (builder.getInsertionBlock()->getParent()->getParentOfType<stream::ForEachOp>())
    emit({});
  else
    nest({}, emit);
}

Value Lowering::clamp(Value index, Value size) {
  Value last = sizes.sub(sizes.atLeast(size, 1), sizes.constant(1));
  return arith::MinUIOp::create(builder, index, last);
}

Value Lowering::checkedIndex(Value index, Value size) {
  std::optional<int64_t> position = getConstantIntValue(index), length = getConstantIntValue(size);
  if (position && length && *position >= 0 && *position < *length)
    return index;
  check(arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, index, size), indexOutOfRange,
        index, size);
  return clamp(index, size);
}

std::string Lowering::describe(Value size, StringRef otherwise) const {
  return getConstantIntValue(size) ? "the fixed size" : sizeNames.lookup_or(size, otherwise.str());
}

bool Lowering::isTestableAtOnce(ValueRange values) {
  // One inside a branch need only hold if the branch is taken.
  return builder.getInsertionBlock() == &plan &&
         llvm::all_of(values, [&](Value size) { return sizes.isOnHost(size); });
}

Value Lowering::equate(Value left, Value right) {
  if (left == right)
    return left;
  bool onHost = isTestableAtOnce({left, right});
  if (!memo.equated.contains({right, left}) && memo.equated.insert({left, right}).second) {
    std::string message = "sizes must be equal, but " + describe(left, "one") + " is {value} and " +
                          describe(right, "another") + " is {limit}";
    if (onHost)
      stream::RequireOp::create(builder, left, right, /*at_least=*/false, opName + message);
    else
      check(arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, left, right), message, left,
            right);
  }
  if (onHost)
    return getConstantIntValue(right) ? right : left;
  return sizes.min(left, right);
}

bool Lowering::requireAtLeast(Value value, Value limit, const Twine &message) {
  if (sizes.isAtMost(limit, value))
    return true;
  bool onHost = isTestableAtOnce({value, limit});
  if (onHost)
    stream::RequireOp::create(builder, value, limit, /*at_least=*/true, opName + message.str());
  else
    check(arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, value, limit), message, value,
          limit);
  return onHost;
}

Value Lowering::toSize(Value scalar, StringRef name) {
  requireAtLeast(scalar, sizes.constant(0), name + " must not be negative, got {value}");
  if (sizes.capacity(scalar))
    return sizes.atLeast(scalar, 0);
  Value &size = memo.unbounded[scalar];
  if (!size) {
    Value count = arith::MaxSIOp::create(builder, scalar, sizes.constant(0));
    size = countIn(hold(count).buffer, /*capacity=*/{});
  }
  return size;
}

Value Lowering::reportErrors() {
  if (!errors)
    return {};
  errors.setMessagesAttr(builder.getArrayAttr(messages));
  errors.setPlacesAttr(builder.getArrayAttr(places));
  Value words = sizes.constant(error_record::wordCount(messages.size()));
  Value report = allocate(builder.getI64Type(), words, stream::Place::Host).buffer;
  stream::CopyOp::create(builder, /*stream=*/0, errors, report, words);
  stream::ClearOp::create(builder, /*stream=*/0, errors, words);
  return report;
}

} // namespace sluice
