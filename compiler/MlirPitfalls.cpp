#include "compiler/MlirPitfalls.h"

#include "compiler/Tokens.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <mlir/AsmParser/AsmParser.h>

using namespace mlir;

namespace sluice {
namespace {

using Tokens = SmallVector<StringRef>;

/// Nothing lowers these, so their parsers and verifiers need not run. The first four dialects are
/// loaded only because others depend on them.
bool isForeign(StringRef op) {
  return llvm::any_of(std::array{"affine.", "cf.", "memref.", "ub.", "linalg.pack", "linalg.unpack",
                                 "linalg.winograd", "scf.forall", "scf.parallel",
                                 "tensor.parallel_insert_slice"},
                      [&](const char *start) { return op.starts_with(start); });
}

/// Empty at the end.
StringRef takeNonBlank(StringRef &text) {
  for (text = text.ltrim(); text.starts_with("//"); text = text.ltrim())
    takeToken(text);
  return text.empty() ? text : takeToken(text);
}

int nestingOf(StringRef token) {
  return token.size() != 1                   ? 0
         : StringRef("([{<").contains(token) ? 1
         : StringRef(")]}>").contains(token) ? -1
                                             : 0;
}

/// The text of each alias so far.
class Aliases {
public:
  /// The value starts `rest`: a name, brackets, or a name and its angle brackets.
  void define(StringRef name, StringRef rest) {
    const char *start = rest.data();
    for (int depth = 0; !rest.empty();)
      if (depth += nestingOf(takeNonBlank(rest)); depth <= 0 && !rest.ltrim().starts_with("<"))
        break;
    values.try_emplace(name, start, rest.data() - start);
  }

  /// The tokens of an op from its name to its `outs`, with aliases written out.
  Tokens headOf(StringRef rest) const {
    Tokens head, pending{rest};
    bool isAtOuts = false;
    for (int depth = 0; !pending.empty() && depth >= 0;) {
      StringRef token = takeNonBlank(pending.back()), value = values.lookup(token);
      if (token.empty()) {
        pending.pop_back();
      } else if (!value.empty() && value.end() <= token.begin()) {
        pending.push_back(value);
      } else {
        bool startsNextOp = token == "%" || (llvm::isAlpha(token[0]) && token.contains('.'));
        if (depth == 0 && (startsNextOp || (isAtOuts && token != "(")))
          break;
        isAtOuts |= depth == 0 && token == "outs";
        depth += nestingOf(token);
        head.push_back(token);
      }
    }
    return head;
  }

private:
  llvm::StringMap<StringRef> values;
};

/// Those of `ins` or `outs`. Nothing if they are misspelled, which the parser will report.
std::optional<SmallVector<Type>> typesIn(const Tokens &head, StringRef clause,
                                         MLIRContext &context) {
  std::array opening{clause, StringRef("(")};
  const auto *token = std::search(head.begin(), head.end(), opening.begin(), opening.end());
  token = std::find_if(token, head.end(), [](StringRef t) { return t == ":" || t == ")"; });
  if (token == head.end() || *token == ")")
    return SmallVector<Type>();
  std::string list;
  for (int depth = 0; StringRef part : ArrayRef(token + 1, head.end())) {
    if (depth += nestingOf(part); depth < 0)
      break;
    if (!list.empty() && isInWord(list.back()) && isInWord(part.front()))
      list += ' ';
    list += part;
  }
  ScopedDiagnosticHandler silence(&context, [](mlir::Diagnostic &) { return success(); });
  auto tuple = dyn_cast_if_present<TupleType>(parseType("tuple<" + list + ">", &context));
  return tuple ? std::optional(SmallVector<Type>(tuple.getTypes())) : std::nullopt;
}

enum class Number { None, Bool, Integer, Float, Complex };

Number numberIn(Type operand) {
  Type type = isa<RankedTensorType>(operand) ? cast<ShapedType>(operand).getElementType() : operand;
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<FloatType>(complex.getElementType()) ? Number::Complex : Number::None;
  if (type.isInteger())
    return type.isInteger(1) ? Number::Bool : Number::Integer;
  return isa<FloatType>(type) ? Number::Float : Number::None;
}

/// Whether the scalar function of a `linalg.elementwise` takes these inputs.
bool suitsFunction(const Tokens &head, ArrayRef<Type> inputs) {
  std::string kind;
  for (size_t i = 2; i < head.size(); ++i)
    if (head[i - 2].ends_with("elementwise_kind"))
      kind = head[i].trim('"');
  Number first = numberIn(inputs.front());
  if (inputs.size() == 1)
    return first == Number::Float;
  if (inputs.size() > 2)
    return first == Number::Bool;
  if (first == Number::None || first != numberIn(inputs[1]))
    return false;
  return kind.ends_with("_unsigned") ? first == Number::Integer
                                     : first != Number::Bool || (kind != "sub" && kind != "div");
}

/// Whether the parser can write the op's body, which it does for these operands unchecked.
bool suitsBody(StringRef op, const Tokens &head, ArrayRef<Type> inputs, ArrayRef<Type> outputs) {
  auto all = llvm::to_vector(llvm::concat<const Type>(inputs, outputs));
  if (op == "linalg.map" || op == "linalg.reduce")
    return !outputs.empty() && llvm::all_of(all, llvm::IsaPred<ShapedType>);
  if (all.size() < 2)
    return true;
  if (op == "linalg.elementwise")
    return suitsFunction(head, ArrayRef(all).drop_back());
  return llvm::all_of(all, [&](Type type) {
    Number number = numberIn(type);
    return number != Number::None && (number != Number::Complex || number == numberIn(all.back()));
  });
}

bool namesIterators(const Tokens &head) {
  const auto *token =
      llvm::find_if(head, [](StringRef key) { return key.trim('"') == "iterator_types"; });
  token = std::find_if(token, head.end(), [](StringRef t) { return t == "[" || t == "}"; });
  if (token == head.end() || *token == "}")
    return true;
  return std::all_of(token + 1, std::find(token, head.end(), "]"),
                     [](StringRef t) { return t == "," || t.starts_with("\""); });
}

/// What is wrong with the op in custom form whose name `rest` follows, if its parser would crash.
std::optional<std::string> findPitfall(StringRef op, StringRef rest, const Aliases &aliases,
                                       MLIRContext &context) {
  if (isForeign(op) && context.isOperationRegistered(op))
    return "is not supported";
  if (op == "linalg.generic" && !namesIterators(aliases.headOf(rest)))
    return R"(needs strings in iterator_types, such as "parallel")";
  if (!llvm::is_contained({"linalg.batch_matmul", "linalg.batch_reduce_matmul",
                           "linalg.elementwise", "linalg.map", "linalg.reduce"},
                          op))
    return std::nullopt;
  Tokens head = aliases.headOf(rest);
  auto inputs = typesIn(head, "ins", context), outputs = typesIn(head, "outs", context);
  if (!inputs || !outputs || suitsBody(op, head, *inputs, *outputs))
    return std::nullopt;
  std::string message;
  llvm::raw_string_ostream(message)
      << "does not take operands of the types " << FunctionType::get(&context, *inputs, *outputs);
  return message;
}

LogicalResult checkProductMaps(Operation *op, unsigned loops) {
  auto maps = op->getAttrOfType<ArrayAttr>("indexing_maps");
  auto fits = [&](Attribute attribute) {
    auto map = dyn_cast<AffineMapAttr>(attribute);
    return map && map.getValue().getNumDims() == loops && map.getValue().getNumResults() > 0;
  };
  if (op->getNumOperands() == 3 && maps && maps.size() == 3 && llvm::all_of(maps, fits))
    return success();
  return op->emitOpError("needs 3 operands, each with an indexing map from ")
         << loops << " loops to its axes";
}

/// The generated verifiers take it for granted that a required operand has a segment of size 1.
LogicalResult checkSegments(Operation *op) {
  StringRef required =
      llvm::StringSwitch<StringRef>(op->getName().getStringRef())
          .Cases({"graph.csr_slice", "graph.layer_norm", "graph.normal", "graph.segment_sum"}, "1")
          .Cases({"graph.embedding_bag", "graph.embedding_bag_grad", "graph.nms"}, "11")
          .Case("graph.coo_to_csr", "111")
          .Case("graph.adamw", ".....1")
          .Cases({"tensor.extract_slice", "tensor.pad"}, "1")
          .Case("tensor.insert_slice", "11")
          .Default("");
  if (auto segments =
          required.empty() ? nullptr : op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes"))
    for (auto [mark, size] : llvm::zip(required, segments.asArrayRef()))
      if (mark == '1' && size != 1)
        return op->emitOpError("needs a 1 in operandSegmentSizes for each required operand");
  return success();
}

LogicalResult checkUnverified(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (isForeign(name))
    return op->emitOpError("is not supported");
  op->removeDiscardableAttr("linalg.memoized_indexing_maps");
  if (name == "linalg.matmul" || name == "linalg.batch_matmul" ||
      name == "linalg.batch_reduce_matmul")
    return checkProductMaps(op, name == "linalg.matmul" ? 3 : 4);
  if (name == "linalg.reduce" && op->getNumOperands() < 2)
    return op->emitOpError("needs an input and an output");
  if (auto order = name == "linalg.transpose" ? op->getAttrOfType<DenseI64ArrayAttr>("permutation")
                                              : nullptr;
      order && order.empty())
    return op->emitOpError("needs at least one axis");
  if (auto axis = name == "tensor.concat" ? op->getAttrOfType<IntegerAttr>("dim") : nullptr;
      axis && axis.getValue().isNegative())
    return op->emitOpError("needs a dim that is not negative, got ")
           << axis.getValue().getSExtValue();
  return checkSegments(op);
}

} // namespace

LogicalResult checkBeforeParsing(const llvm::SourceMgr &source, MLIRContext &context) {
  Aliases aliases;
  int depth = 0;
  StringRef rest = source.getMemoryBuffer(source.getMainFileID())->getBuffer();
  for (StringRef previous, token; !(token = takeNonBlank(rest)).empty(); previous = token) {
    depth += nestingOf(token);
    if (depth == 0 && token == "=" && (previous.starts_with("#") || previous.starts_with("!")))
      aliases.define(previous, rest);
    if (!llvm::isAlpha(token[0]) || previous == "%" || previous == "@" || previous == "^")
      continue;
    if (std::optional<std::string> pitfall = findPitfall(token, rest, aliases, context))
      return errorAt(token, source, context) << "'" << token << "' op " << *pitfall;
  }
  return success();
}

LogicalResult checkBeforeVerifying(ModuleOp module) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>(
      [](Operation *op) -> WalkResult { return checkUnverified(op); });
  return failure(walk.wasInterrupted());
}

} // namespace sluice
