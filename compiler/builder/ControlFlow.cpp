#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Term.h"

#include <algorithm>
#include <array>

namespace sluice::builder {
namespace {

using Types = std::vector<Type>;

Types typesOf(const Values &values) {
  Types types;
  for (const Value &value : values)
    types.push_back(value.type());
  return types;
}

Values allDense(Writer &w, Values values, std::string_view role) {
  for (Value &value : values)
    value = dense(w, value, role);
  return values;
}

/// Calls a function of the user's for the values that leave a block.
Values trace(Writer &w, llvm::function_ref<Values()> function) {
  Values given;
  w.callUser([&] { given = function(); });
  return allDense(w, given, "a value that leaves a branch or a loop");
}

/// The narrowest types that hold both lists, which `sides` names.
Types join(const Values &left, const Values &right, std::string_view sides) {
  if (left.size() != right.size())
    fail("{} must have equally many values, got {} and {}", sides, left.size(), right.size());
  Types types;
  for (size_t index = 0; index < left.size(); ++index) {
    const Value &one = left[index], &other = right[index];
    Type type = commonType({one, other});
    auto changes = [&](const Value &x) { return !x.type().isWeak && dtypeOf(x) != type.dtype; };
    if (rankOf(one) != rankOf(other) || changes(one) || changes(other))
      fail("{} must agree in dtype and dimensions, but value {} is {} and {}", sides, index, one,
           other);
    for (int64_t axis = 0; axis < rankOf(one); ++axis)
      type.shape.push_back(axesOf(one)[axis] == axesOf(other)[axis] ? axesOf(one)[axis] : dynamic);
    types.push_back(type);
  }
  return types;
}

Values widen(Writer &w, Values values, const Types &types) {
  for (size_t index = 0; index < values.size(); ++index) {
    requireFits(values[index], types[index].dtype);
    values[index] = rankOf(values[index]) == 0 ? convert(w, values[index], types[index])
                                               : withShape(w, values[index], types[index].shape);
  }
  return values;
}

void yield(Writer &w, Block &block, const Values &values, const Types &types) {
  Writer::Scope scope(w, block);
  Op(w, "scf.yield").values(widen(w, values, types)).finish();
}

Value truthOf(Graph &graph, Writer &w, const Value &condition) {
  Value given = dense(w, condition, "the condition");
  if (axesOf(given) != Shape(rankOf(given), 1))
    fail("the truth value of an array of shape {} is ambiguous; use any or all", axesOf(given));
  return convert(w, graph.reshape(given, {}), {DType::Bool});
}

/// The body of a loop, and what enters it.
struct Round {
  Block block;
  Types carried;
  Values initial;
};

/// Writes the body until the types that it gives fit those that it gets. Each try widens one, so
/// there are few. The block's arguments are `leading`, and then the carried values.
Round writeRound(Writer &w, const Values &initial, const Types &leading,
                 llvm::function_ref<Values(const Values &arguments)> body) {
  Values entering = allDense(w, initial, "a value that a loop carries");
  for (Types carried = typesOf(entering);;) {
    Block block = w.makeBlock(spliced(carried, 0, 0, leading));
    Values next;
    {
      Writer::Scope scope(w, block);
      next = trace(w, [&] { return body(block.arguments); });
    }
    Types joined = join(spliced(block.arguments, 0, std::ssize(leading)), next,
                        "what the body gets and what it gives");
    if (joined == carried) {
      yield(w, block, next, carried);
      return {block, carried, widen(w, entering, carried)};
    }
    carried = joined;
  }
}

} // namespace

Values Graph::cond(const Value &condition, const Branch &ifTrue, const Branch &ifFalse,
                   const Location &at) {
  Writer &w = *writer;
  std::optional<size_t> count;
  Values results = w.op("cond", at, [&] {
    Value truth = truthOf(*this, w, condition);
    std::array blocks{w.makeBlock({}), w.makeBlock({})};
    std::array<Values, 2> given;
    for (size_t side : {0, 1}) {
      Writer::Scope scope(w, blocks[side]);
      given[side] = trace(w, [&] {
        const Branch &branch = side == 0 ? ifTrue : ifFalse;
        Values values = branch ? branch() : Values();
        count = std::max(count.value_or(0), values.size());
        return values;
      });
    }
    Types types = join(given[0], given[1], "the branches");
    for (size_t side : {0, 1})
      yield(w, blocks[side], given[side], types);
    return Op(w, "scf.if").values(truth).region(blocks[0]).region(blocks[1]).plainResults(types);
  });
  // The caller may index the results even after an error, and only a branch knows their number.
  results.resize(count || !ifTrue ? count.value_or(0) : ifTrue().size());
  return results;
}

Values Graph::whileLoop(const Values &initial,
                        const std::function<Value(const Values &)> &condition,
                        const std::function<Values(const Values &)> &body, const Location &at) {
  Writer &w = *writer;
  Values results = w.op("while_loop", at, [&] {
    if (!condition || !body)
      fail("needs a condition and a body");
    Round round = writeRound(w, initial, {}, body);
    Block test = w.makeBlock(round.carried);
    {
      Writer::Scope scope(w, test);
      Value goesOn = trace(w, [&] { return Values{condition(test.arguments)}; }).front();
      Op(w, "scf.condition").values(truthOf(*this, w, goesOn)).values(test.arguments).finish();
    }
    return Op(w, "scf.while")
        .values(round.initial)
        .region(test)
        .region(round.block)
        .plainResults(round.carried);
  });
  results.resize(initial.size());
  return results;
}

Values Graph::forLoop(const Value &start, const Value &stop, const Values &initial,
                      const std::function<Values(const Value &, const Values &)> &body,
                      const Location &at) {
  Writer &w = *writer;
  Values results = w.op("for_loop", at, [&] {
    if (!body)
      fail("needs a body");
    Values range{indexOf(w, start, "start"), indexOf(w, stop, "stop"), 1};
    Round round = writeRound(w, initial, {range[0].type()}, [&](const Values &arguments) {
      return body(arguments.front(), spliced(arguments, 0, 1));
    });
    return Op(w, "scf.for")
        .values(range)
        .values(round.initial)
        .region(round.block)
        .plainResults(round.carried);
  });
  results.resize(initial.size());
  return results;
}

Values Graph::callback(const std::string &name, const Values &inputs,
                       const std::vector<CallbackResult> &results, const Location &at) {
  Writer &w = *writer;
  Values given = w.op("callback", at, [&] {
    if (name.empty() || name.find('\0') != std::string::npos)
      fail("the name must not be empty, or hold a null character");
    Values operands = allDense(w, inputs, "an input"), open;
    for (Value &operand : operands)
      operand = cast(operand, dtypeOf(operand));
    Types types;
    for (const CallbackResult &result : results) {
      Values sizes = sizesOf(w, result.shape);
      types.push_back({result.dtype, staticShape(sizes)});
      open = spliced(dynamicSizes(sizes), 0, 0, open);
    }
    return Op(w, "graph.callback")
        .values(operands)
        .values(open)
        .segmented()
        .attribute("callee", mlirString(name))
        .plainResults(types);
  });
  given.resize(results.size());
  return given;
}

void Graph::check(const Value &condition, const std::string &message, const Location &at) {
  Writer &w = *writer;
  w.attempt("check", at, [&] {
    Op(w, "graph.check")
        .values(truthOf(*this, w, condition))
        .attribute("message", mlirString(message))
        .finish();
  });
}

} // namespace sluice::builder
