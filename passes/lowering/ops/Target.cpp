#include "passes/lowering/ops/Target.h"

#include "passes/kernels/Updates.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/ops/State.h"
#include "runtime/library/Scatter.h"

using namespace mlir;

namespace sluice {

using graph::ScatterKind;

LibraryCall callOn(const Tensor &target, const Tensor &ids, const Tensor &updates, ScatterKind kind,
                   Sizes &sizes) {
  LibraryCall call{"put", {updates.buffer, ids.buffer}, {target.buffer}, updates.shape};
  call.extents.push_back(target.shape[1]);
  if (kind == ScatterKind::Set)
    return call;
  using runtime::scatter::Kind;
  Kind own = kind == ScatterKind::Add   ? Kind::Add
             : kind == ScatterKind::Min ? Kind::Min
                                        : Kind::Max;
  call.kernel = "scatter";
  call.extents.push_back(sizes.constant(llvm::to_underlying(own)));
  return call;
}

Tensor Target::fit(Tensor updates, Tensor &ids) {
  for (auto [axis, size] : llvm::enumerate(updates.shape)) {
    Value &other =
        axis == first ? ids.shape.front() : shape[axis < first ? axis : axis + end - first - 1];
    size = other = lowering.equate(other, size);
  }
  return {updates.buffer, slicesOf(updates.shape, first + 1)};
}

void Target::write(const Tensor &ids, const Tensor &updates, ScatterKind kind) const {
  Tensor slices{whole.buffer, slicesOf(shape, end)};
  if (isState()) {
    lowering.update(callOn(slices, ids, updates, kind, lowering.sizes));
    if (ids.indexBound && ids.indexBound == length() && kind == ScatterKind::Set)
      std::prev(lowering.builder.getInsertionPoint())
          ->setAttr(idsInRangeAttribute, lowering.builder.getUnitAttr());
    return;
  }
  // A nest, and not a copy, so that what makes the tensor can write the result at once.
  Tensor result = lowering.generate(elementOf(whole), whole.shape, [&](ValueRange point) {
    return lowering.load(whole, point, elementOf(whole));
  });
  slices.buffer = result.buffer;
  lowering.call(callOn(slices, ids, updates, kind, lowering.sizes));
  lowering.define(op->getResult(0), result);
}

Tensor Target::gather(const Tensor &ids, Type element,
                      function_ref<Value(Value held, ValueRange point)> change) const {
  Tensor source{isState() ? readState(whole, lowering).buffer : whole.buffer, slicesOf(shape, end)};
  Values gathered{source.shape[0], ids.shape.front(), source.shape[2]};
  return lowering.generate(element, gathered, [&](ValueRange point) {
    Value id = lowering.load(ids, point[1], lowering.builder.getIndexType());
    Values from{point[0], lowering.clamp(id, source.shape[1]), point[2]};
    return change(lowering.load(source, from, elementOf(source)), point);
  });
}

void Target::add(const Tensor &ids, function_ref<Value(ValueRange)> termAt) const {
  write(ids, gather(ids, elementOf(whole), [&](Value held, ValueRange point) {
          Emitter &builder = lowering.builder;
          Value term = termAt(point);
          Value sum = addElements(builder, convertElement(builder, held, term.getType()), term);
          return convertElement(builder, sum, held.getType());
        }));
}

Values Target::slicesOf(ValueRange axes, size_t middleEnd) const {
  Sizes &sizes = lowering.sizes;
  return {sizes.product(axes.take_front(first)),
          sizes.product(axes.slice(first, middleEnd - first)),
          sizes.product(axes.drop_front(middleEnd))};
}

} // namespace sluice
