#include "dialects/graph/ops/Optimizer.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Rules.h"
#include "passes/lowering/Shapes.h"
#include "passes/lowering/ops/Bags.h"
#include "passes/lowering/ops/RowSparse.h"
#include "runtime/library/AdamwKernels.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;

namespace sluice {
namespace {

namespace adamw = runtime::adamw;

/// A gradient as the kernels take it: some rows of the weights, and their ids.
struct GradientRows {
  Value values;
  Value ids;
  Value count;
  Value width;
};

/// A dense gradient is one long row, with id 0.
GradientRows rowsOf(Value gradient, const Tensor &weights, Lowering &lowering) {
  Sizes &sizes = lowering.sizes;
  equateShapes(weights.shape, logicalShapeOf(gradient, lowering), lowering);
  if (isa<graph::RowSparseType>(gradient.getType())) {
    SparseTensor sparse = lowering.sparseTensor(gradient);
    return {sparse.values.buffer, sparse.indices.buffer, sparse.indices.shape.front(),
            rowLengthOf(weights.shape, sizes)};
  }
  return {lowering.tensor(gradient).buffer, zeroIndexBuffer(lowering), sizes.constant(1),
          sizes.product(weights.shape)};
}

void lowerSgd(graph::SgdOp op, Lowering &lowering) {
  Tensor weights = lowering.tensor(op.getWeights());
  GradientRows rows = rowsOf(op.getGradient(), weights, lowering);
  Tensor rate = lowering.hold(lowering.scalars.lookup(op.getLr()));
  StringRef kernel = elementOf(rate) == elementOf(weights) ? "sgd" : "sgd_narrow";
  lowering.update(
      {kernel, {rows.values, rows.ids, rate.buffer}, {weights.buffer}, {rows.count, rows.width}});
}

/// The settings of one kernel, which updates these groups.
Value holdSettings(graph::AdamwOp op, ArrayRef<size_t> groups, Lowering &lowering) {
  Emitter &builder = lowering.builder;
  Type wide = builder.getF64Type();
  size_t count = adamw::SharedSettings + groups.size() * adamw::GroupSettings;
  Tensor settings = lowering.allocate(wide, lowering.sizes.constant(count));
  lowering.nest({}, [&](ValueRange) {
    auto set = [&](size_t position, Value given, double otherwise = 0) {
      Value value = given ? convertElement(builder, lowering.scalars.lookup(given), wide)
                          : constantOf(builder, builder.getF64FloatAttr(otherwise), wide);
      lowering.store(value, settings, lowering.sizes.constant(position));
    };
    set(adamw::Scale, op.getScale());
    set(adamw::Beta1, op.getBeta1(), 0.9);
    set(adamw::Beta2, op.getBeta2(), 0.999);
    set(adamw::Epsilon, op.getEpsilon(), 1e-8);
    set(adamw::Clip, op.getClip(), -1);
    for (auto [index, group] : llvm::enumerate(groups)) {
      auto own = [group](ValueRange list) {
        return list.empty() ? Value() : list[list.size() == 1 ? 0 : group];
      };
      size_t first = adamw::SharedSettings + index * adamw::GroupSettings;
      set(first + adamw::Rate, own(op.getLr()));
      set(first + adamw::Eta, own(op.getEta()));
      set(first + adamw::Decay, own(op.getDecay()));
    }
  });
  return settings.buffer;
}

void addGroup(LibraryCall &call, ArrayRef<Value> states, Value gradient, Lowering &lowering) {
  Tensor weights = lowering.tensor(states.front());
  for (Value state : states) {
    equateShapes(weights.shape, lowering.tensor(state).shape, lowering);
    call.writes.push_back(lowering.tensor(state).buffer);
  }
  GradientRows rows = rowsOf(gradient, weights, lowering);
  call.reads.append({rows.values, rows.ids});
  call.extents.append({rows.count, rows.width});
}

void lowerAdamw(graph::AdamwOp op, Lowering &lowering) {
  auto groups = op.getGroups();
  llvm::MapVector<Type, SmallVector<size_t>> groupsByType;
  for (auto [group, states] : llvm::enumerate(groups))
    groupsByType[elementOf(lowering.tensor(states.front()))].push_back(group);

  SmallVector<LibraryCall, 1> calls;
  for (const auto &[type, alike] : groupsByType) {
    for (size_t first = 0; first < alike.size(); first += adamw::mostGroups) {
      ArrayRef<size_t> batch = ArrayRef(alike).drop_front(first).take_front(adamw::mostGroups);
      adamw::Form form{widenedTypeOf(type) != type, batch.size()};
      calls.push_back({form.kernel(), {holdSettings(op, batch, lowering)}, {}, {}});
      for (size_t group : batch)
        addGroup(calls.back(), groups[group], op.getGradients()[group], lowering);
    }
  }
  // All checks come first, so that all groups change or none does.
  for (const LibraryCall &call : calls)
    lowering.update(call);
}

} // namespace

void addOptimizerRules(Rules &rules) {
  rules.add(lowerAdamw);
  rules.add(lowerSgd);
}

} // namespace sluice
