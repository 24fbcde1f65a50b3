#include "passes/lowering/Boundary.h"

#include "dialects/graph/Graph.h"
#include "passes/lowering/Elements.h"
#include "passes/lowering/Placement.h"
#include "passes/lowering/ops/Indexing.h"
#include "passes/lowering/ops/RowSparse.h"

using namespace mlir;
using sluice::graph::GraphDialect;

namespace sluice {
namespace {

stream::Parameter describe(DictionaryAttr attributes, Type type, const Twine &defaultName) {
  auto name = attributes ? attributes.getAs<StringAttr>(GraphDialect::nameAttribute) : StringAttr();
  return {name ? name : StringAttr::get(type.getContext(), defaultName), type,
          declaredPlace(attributes) == stream::Place::Host};
}

class ArgumentLowering {
public:
  ArgumentLowering(BlockArgument argument, stream::Parameter parameter, stream::Place home,
                   Block &plan, Lowering &lowering)
      : argument(argument), parameter(parameter), home(home),
        dense(graph::denseTypeOf(parameter.type)), plan(plan), lowering(lowering),
        builder(lowering.builder) {}

  void run() {
    builder.setLoc(argument.getLoc());
    lowering.place = home == stream::Place::Host ? stream::Place::FirstDevice : home;
    Value values = addBuffer(dense.getElementType());
    if (isa<graph::CsrType>(parameter.type))
      return lowerCsr(values);
    if (isa<graph::RowSparseType>(parameter.type))
      return lowerRowSparse(values);
    lowering.bind(argument, Tensor{values, addShape()});
  }

private:
  Value addBuffer(Type element) {
    auto type = stream::BufferType::get(storageTypeOf(element), home);
    return plan.addArgument(type, argument.getLoc());
  }

  Value addSize(const Twine &what) {
    Value size = plan.addArgument(builder.getIndexType(), argument.getLoc());
    lowering.sizeNames[size] = (what + " of '" + parameter.name.getValue() + "'").str();
    return size;
  }

  Values addShape() {
    Values shape;
    for (auto [axis, size] : llvm::enumerate(dense.getShape()))
      shape.push_back(ShapedType::isStatic(size) ? lowering.sizes.constant(size)
                                                 : addSize("axis " + Twine(axis)));
    return shape;
  }

  /// The kernels that walk a CSR matrix check it as they go.
  void lowerCsr(Value values) {
    auto graph = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    auto declared =
        graph.getArgAttrOfType<TypeAttr>(argument.getArgNumber(), GraphDialect::indexTypeAttribute);
    Type indexType = declared ? declared.getValue() : builder.getI64Type();
    Value columns = addBuffer(indexType);
    Value offsets = addBuffer(indexType);
    Values shape = addShape();
    Value entries = addSize("the stored count");
    Value boundaries = lowering.sizes.add(shape.front(), lowering.sizes.constant(1));
    lowering.define(
        argument,
        SparseTensor{shape, {values, {entries}}, {columns, {entries}}, {offsets, {boundaries}}});
  }

  void lowerRowSparse(Value values) {
    Value ids = addBuffer(builder.getI64Type());
    Values shape = addShape(), storedShape = shape;
    storedShape.front() = addSize("the stored count");
    Tensor indices{ids, {storedShape.front()}, shape.front()};
    std::string subject = ("'" + parameter.name.getValue() + "': ").str();
    checkRowIds(lowering.bring(indices, lowering.place), shape.front(), subject, lowering);
    lowering.define(argument, SparseTensor{shape, {values, storedShape}, indices});
  }

  BlockArgument argument;
  stream::Parameter parameter;
  stream::Place home;
  RankedTensorType dense;
  Block &plan;
  Lowering &lowering;
  Emitter &builder;
};

class ResultLowering {
public:
  explicit ResultLowering(Lowering &lowering) : lowering(lowering) {}

  void add(Value value, stream::Place home) {
    // What is left to do for a result on the host is done by a device, so the host need not stop.
    lowering.place = home == stream::Place::Host ? stream::Place::FirstDevice : home;
    SmallVector<Tensor> parts = lowering.partsOf(value);
    if (parts.empty())
      parts.push_back(lowering.asTensor(value));
    if (isa<graph::CsrType>(value.getType()))
      for (Tensor &indices : llvm::drop_begin(parts))
        if (!elementOf(indices).isInteger(64))
          indices = asStoredIndices(lowering.bring(indices, lowering.place), indices.shape.front(),
                                    lowering);
    for (const Tensor &part : parts)
      returned.push_back(own(lowering.bring(part, home)));
    bool isSparse = parts.size() > 1;
    llvm::append_range(returned, isSparse ? lowering.sparseTensor(value).shape : parts[0].shape);
    if (isSparse)
      returned.push_back(parts[1].shape.front());
  }

  Values returned;

private:
  Value own(const Tensor &tensor) {
    if (tensor.buffer.getDefiningOp<stream::AllocOp>() &&
        !llvm::is_contained(returned, tensor.buffer))
      return tensor.buffer;
    Value target =
        lowering.allocate(elementOf(tensor), tensor.shape, stream::placeOf(tensor.buffer)).buffer;
    lowering.copy(tensor, target);
    return target;
  }

  Lowering &lowering;
};

} // namespace

void lowerArguments(func::FuncOp graph, func::FuncOp plan, Lowering &lowering) {
  lowering.enter(graph);
  SmallVector<stream::Parameter> parameters;
  for (BlockArgument argument : graph.getArguments()) {
    unsigned index = argument.getArgNumber();
    parameters.push_back(
        describe(graph.getArgAttrDict(index), argument.getType(), "arg" + Twine(index)));
    stream::Place home =
        declaredPlace(graph.getArgAttrDict(index)).value_or(stream::Place::FirstDevice);
    ArgumentLowering(argument, parameters.back(), home, plan.front(), lowering).run();
  }
  stream::setParameters(plan, stream::argumentsAttribute, parameters);
}

void lowerResults(func::FuncOp graph, func::FuncOp plan, Lowering &lowering) {
  Operation *terminator = graph.front().getTerminator();
  lowering.enter(terminator);
  ResultLowering results(lowering);
  SmallVector<stream::Parameter> parameters;
  for (auto [index, value] : llvm::enumerate(terminator->getOperands())) {
    parameters.push_back(
        describe(graph.getResultAttrDict(index), value.getType(), "result" + Twine(index)));
    results.add(value,
                declaredPlace(graph.getResultAttrDict(index)).value_or(stream::Place::FirstDevice));
  }
  if (Value report = lowering.reportErrors())
    results.returned.push_back(report);
  func::ReturnOp::create(lowering.builder, results.returned);
  plan.setType(lowering.builder.getFunctionType(plan.front().getArgumentTypes(),
                                                ValueRange(results.returned).getTypes()));
  stream::setParameters(plan, stream::resultsAttribute, parameters);
}

} // namespace sluice
