#include "compiler/Importer.h"

#include "compiler/MlirPitfalls.h"
#include "compiler/TextLimits.h"
#include "dialects/graph/Graph.h"
#include "dialects/stream/Stream.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/Func/Extensions/InlinerExtension.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

using namespace mlir;

namespace sluice {
namespace {

constexpr StringLiteral nameAttribute = graph::GraphDialect::nameAttribute;

/// The parser gives no location to the bodies that it writes for named `linalg` ops.
void locateImplicitOps(ModuleOp module) {
  module.getBody()->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<UnknownLoc>(op->getLoc()))
      op->setLoc(op->getParentOp()->getLoc());
  });
}

func::FuncOp chooseEntry(ModuleOp module) {
  SmallVector<func::FuncOp> candidates;
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function) {
      op.emitOpError("must stand inside a function");
      return {};
    }
    if (function.isPublic())
      candidates.push_back(function);
  }
  func::FuncOp entry =
      candidates.size() == 1 ? candidates.front() : module.lookupSymbol<func::FuncOp>("main");
  if (!entry || entry.isExternal()) {
    emitError(module.getLoc(), "a program needs one public function, or one named @main, but has ")
        << candidates.size() << " public functions";
    return {};
  }
  for (func::FuncOp function : candidates)
    function.setPrivate();
  entry.setPublic();
  return entry;
}

/// `rows` for a value written `%rows`. Empty for one that is only numbered.
StringRef spellingOf(Value value, const AsmParserState &parsed) {
  SMRange range;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    range = parsed.getBlockDef(argument.getOwner())->arguments[argument.getArgNumber()].loc;
  } else if (const auto *op = parsed.getOpDef(value.getDefiningOp())) {
    for (const auto &group : op->resultGroups)
      if (group.startIndex == cast<OpResult>(value).getResultNumber())
        range = group.definition.loc;
  }
  StringRef name(range.Start.getPointer(), range.End.getPointer() - range.Start.getPointer());
  return name.consume_front("%") && !llvm::isDigit(name.front()) ? name : "";
}

/// The command line tells arguments and results apart by name alone.
LogicalResult nameParameters(func::FuncOp entry, const AsmParserState &parsed) {
  SmallVector<Value> values(entry.getArguments());
  if (auto results = dyn_cast<func::ReturnOp>(entry.front().getTerminator()))
    llvm::append_range(values, results.getOperands());
  unsigned arguments = entry.getNumArguments();
  auto declaredName = [&](unsigned index) {
    return index < arguments
               ? entry.getArgAttrOfType<StringAttr>(index, nameAttribute)
               : entry.getResultAttrOfType<StringAttr>(index - arguments, nameAttribute);
  };

  llvm::StringSet<> taken;
  for (unsigned index = 0; index < values.size(); ++index)
    if (StringAttr name = declaredName(index); name && !taken.insert(name).second)
      return entry.emitError("two arguments or results are named ") << name;
  for (auto [index, value] : llvm::enumerate(values)) {
    if (declaredName(index))
      continue;
    std::string name = spellingOf(value, parsed).str();
    if (name.empty() || taken.contains(name))
      name = index < arguments ? "arg" + std::to_string(index)
                               : "result" + std::to_string(index - arguments);
    while (!taken.insert(name).second)
      name += "_";
    auto attribute = StringAttr::get(entry.getContext(), name);
    if (index < arguments)
      entry.setArgAttr(index, nameAttribute, attribute);
    else
      entry.setResultAttr(index - arguments, nameAttribute, attribute);
  }
  return success();
}

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, complex::ComplexDialect, func::FuncDialect,
                  graph::GraphDialect, linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                  stream::StreamDialect, tensor::TensorDialect>();
  func::registerInlinerExtension(registry);
}

OwningOpRef<ModuleOp> importText(const llvm::SourceMgr &source, MLIRContext &context) {
  Block block;
  AsmParserState parsed;
  if (failed(checkTextLimits(source, context)) || failed(checkBeforeParsing(source, context)) ||
      failed(parseAsmSourceFile(source, &block, ParserConfig(&context, /*verifyAfterParse=*/false),
                                &parsed)))
    return {};
  StringRef file = source.getMemoryBuffer(source.getMainFileID())->getBufferIdentifier();
  auto module = mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, &context, FileLineColLoc::get(&context, file, 1, 1));
  if (!module)
    return {};
  locateImplicitOps(*module);
  if (failed(checkBeforeVerifying(*module)) || failed(verify(*module)))
    return {};
  func::FuncOp entry = chooseEntry(*module);
  if (!entry || failed(nameParameters(entry, parsed)))
    return {};
  return module;
}

} // namespace sluice
