#include "dialects/graph/Graph.h"
#include "dialects/stream/Places.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Transforms/InliningUtils.h>

using namespace mlir;
using namespace sluice::graph;

static ParseResult parseShape(AsmParser &parser, RankedTensorType &dense) {
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseDimensionList(shape))
    return failure();
  SMLoc elementLocation = parser.getCurrentLocation();
  if (parser.parseType(element))
    return failure();
  if (!element.isIntOrIndexOrFloat() && !isa<ComplexType>(element))
    return parser.emitError(elementLocation, "elements must be numbers or i1, got ") << element;
  dense = RankedTensorType::get(shape, element);
  return success();
}

static void printShape(AsmPrinter &printer, RankedTensorType dense) {
  printer.printDimensionList(dense.getShape());
  printer << (dense.getRank() > 0 ? "x" : "") << dense.getElementType();
}

#include "dialects/graph/GraphDialect.cpp.inc"
#include "dialects/graph/GraphEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/graph/GraphTypes.cpp.inc"

namespace {

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
};

LogicalResult verifyPlace(Operation *op, DictionaryAttr all, NamedAttribute attribute) {
  if (all.contains(GraphDialect::hostAttribute) && all.contains(GraphDialect::deviceAttribute))
    return op->emitError("graph.host and graph.device exclude each other");
  if (attribute.getName() == GraphDialect::hostAttribute)
    return isa<UnitAttr>(attribute.getValue()) ? success()
                                               : op->emitError("graph.host takes no value");
  if (attribute.getName() != GraphDialect::deviceAttribute)
    return op->emitError("unknown attribute ")
           << attribute.getName()
           << "; there are graph.host, graph.device and, for arguments and results, graph.name and "
              "graph.index_type";
  auto device = dyn_cast<IntegerAttr>(attribute.getValue());
  if (!device || device.getValue().isNegative() ||
      device.getValue().uge(sluice::stream::maxDevices))
    return op->emitError("graph.device must be a number from 0 to ")
           << sluice::stream::maxDevices - 1 << ", got " << attribute.getValue();
  return success();
}

/// `type` is that of an argument, or null for a result.
LogicalResult verifyIndexType(Operation *function, Type type, Attribute value) {
  if (!isa_and_present<CsrType>(type))
    return function->emitError("only a CSR argument may have a graph.index_type");
  auto given = dyn_cast<TypeAttr>(value);
  if (!given || !(given.getValue().isSignlessInteger(32) || given.getValue().isSignlessInteger(64)))
    return function->emitError("graph.index_type must be i32 or i64, got ") << value;
  return success();
}

LogicalResult verifyParameterAttribute(Operation *function, DictionaryAttr all,
                                       NamedAttribute attribute) {
  if (attribute.getName() != GraphDialect::nameAttribute)
    return verifyPlace(function, all, attribute);
  auto name = dyn_cast<StringAttr>(attribute.getValue());
  auto isAllowed = [](char c) { return llvm::isAlnum(c) || StringRef("_.$-").contains(c); };
  if (!name || name.empty() || !llvm::all_of(name.getValue(), isAllowed))
    return function->emitError("graph.name must be a string of letters, digits and _.$-, got ")
           << attribute.getValue();
  return success();
}

} // namespace

void GraphDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/graph/GraphTypes.cpp.inc"
      >();
  addCallbackOps();
  addConversionOps();
  addDenseOps();
  addDetectionOps();
  addEmbeddingOps();
  addFftOps();
  addIndexingOps();
  addKeyValueOps();
  addOptimizerOps();
  addRandomOps();
  addSortingOps();
  addSparseOps();
  addStateOps();
  addInterfaces<AlwaysInline>();
}

LogicalResult GraphDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (isa<CallOpInterface, SymbolOpInterface>(op) || op->getName().getDialectNamespace() == "scf")
    return op->emitOpError("cannot be placed as a whole; place the ops inside it");
  return verifyPlace(op, op->getDiscardableAttrDictionary(), attribute);
}

LogicalResult GraphDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                     NamedAttribute attribute) {
  auto function = cast<FunctionOpInterface>(op);
  if (attribute.getName() == indexTypeAttribute)
    return verifyIndexType(op, function.getArgumentTypes()[index], attribute.getValue());
  return verifyParameterAttribute(op, function.getArgAttrDict(index), attribute);
}

LogicalResult GraphDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                                        NamedAttribute attribute) {
  if (attribute.getName() == indexTypeAttribute)
    return verifyIndexType(op, nullptr, attribute.getValue());
  return verifyParameterAttribute(op, cast<FunctionOpInterface>(op).getResultAttrDict(index),
                                  attribute);
}

LogicalResult CsrType::verify(function_ref<InFlightDiagnostic()> emitError,
                              RankedTensorType dense) {
  if (dense.getRank() != 2)
    return emitError() << "a CSR matrix must have rank 2, got " << dense.getRank();
  return success();
}

LogicalResult RowSparseType::verify(function_ref<InFlightDiagnostic()> emitError,
                                    RankedTensorType dense) {
  if (dense.getRank() == 0)
    return emitError() << "a row-sparse tensor must have rank 1 or more, got 0";
  return success();
}

LogicalResult sluice::graph::verifyKnownAttributes(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (!attribute.getName().strref().contains('.'))
      return op->emitOpError("has no attribute ") << attribute.getName();
  return success();
}

RankedTensorType sluice::graph::denseTypeOf(Type type) {
  if (type.isIntOrIndexOrFloat() || isa<ComplexType>(type))
    return RankedTensorType::get({}, type);
  return TypeSwitch<Type, RankedTensorType>(type)
      .Case<CsrType, RowSparseType, StateType>([](auto wrapper) { return wrapper.getDense(); })
      .Default([](Type other) { return dyn_cast<RankedTensorType>(other); });
}

RankedTensorType sluice::graph::withRows(RankedTensorType type, int64_t rows) {
  SmallVector<int64_t> shape(type.getShape());
  shape.front() = rows;
  return type.clone(shape);
}
