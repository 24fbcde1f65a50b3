#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sparse.h"

#include <set>

namespace sluice::builder {
namespace {

Value stateOf(Writer &w, const Value &x, std::string_view role, const DTypes &dtypes = anyDType) {
  return storedAs(Storage::State, w, x, role, dtypes);
}

/// A dense or row-sparse value with the shape and the dtype of the state.
Value valueFor(Writer &w, const Value &state, const Value &x, std::string_view role) {
  Value given = denseOrRowSparse(w, x, role);
  requireShape(given, role, axesOf(state));
  return cast(w, given, dtypeOf(state));
}

struct AdamwOperands {
  void add(Writer &w, const AdamwGroup &group, DType numberType) {
    weights.push_back(claim(w, group.weights, "the weights"));
    gradients.push_back(valueFor(w, group.weights, group.gradient, "the gradient"));
    DType wide = workingType(dtypeOf(group.weights));
    auto companion = [&](const Value &state, std::string_view role) {
      require(claim(w, state, role), role, {wide, wide, numpyName(wide)});
      requireShape(state, role, axesOf(group.weights));
      return state;
    };
    m.push_back(companion(group.m, "m"));
    v.push_back(companion(group.v, "v"));
    if (group.master.has_value() == (wide == dtypeOf(group.weights)))
      fail("weights of 16 bits need a master copy, and others take none");
    if (group.master)
      masters.push_back(companion(*group.master, "the master copy"));
    lr.push_back(scalarOf(w, group.lr, "lr", numberType));
    eta.push_back(scalarOf(w, group.eta, "eta", numberType));
    decay.push_back(scalarOf(w, group.decay, "decay", numberType));
  }

  Value claim(Writer &w, const Value &state, std::string_view role) {
    if (!claimed.insert(w.nameOf(stateOf(w, state, role, floats))).second)
      fail("may not update one state twice");
    return state;
  }

  Values weights, gradients, m, v, masters, lr, eta, decay;
  std::set<std::string> claimed;
};

} // namespace

Value Graph::read(const Value &state, const Location &at) {
  Writer &w = *writer;
  return w.op("read", at, [&] { return contents(w, stateOf(w, state, "the operand")); });
}

void Graph::write(const Value &state, const Value &value, const Location &at) {
  Writer &w = *writer;
  w.attempt("write", at, [&] { sliceAssign(stateOf(w, state, "the target"), {}, value); });
}

void Graph::sgd(const Value &weights, const Value &gradient, const Value &lr, const Location &at) {
  Writer &w = *writer;
  w.attempt("sgd", at, [&] {
    DType dtype = std::max(dtypeOf(stateOf(w, weights, "the weights", floats)), DType::Float32);
    Value step = valueFor(w, weights, gradient, "the gradient"),
          rate = scalarOf(w, lr, "lr", dtype);
    if (Writer::Node node = Writer::nodeOf(step); node.unscaled.isValid()) {
      step = node.unscaled;
      rate = binary(Binary::Multiply, rate, node.scale);
    }
    Op(w, "graph.sgd").arrays(weights).arrays(step).values(rate).finish();
  });
}

void Graph::adamw(const std::vector<AdamwGroup> &groups, const AdamwOptions &options,
                  const Location &at) {
  Writer &w = *writer;
  w.attempt("adamw", at, [&] {
    if (groups.empty())
      fail("needs at least one array of weights");
    DType numberType = DType::Float32;
    for (const AdamwGroup &group : groups)
      numberType = dtypeOf(group.weights) == DType::Float64 ? DType::Float64 : numberType;
    AdamwOperands all;
    for (const AdamwGroup &group : groups)
      all.add(w, group, numberType);
    Op op(w, "graph.adamw");
    auto addNumber = [&](const std::optional<Value> &number, std::string_view role) {
      op.values(number ? Values{scalarOf(w, *number, role, numberType)} : Values());
    };
    op.arrays(all.weights).arrays(all.gradients).arrays(all.m).arrays(all.v).arrays(all.masters);
    addNumber(options.scale, "scale");
    op.values(all.lr).values(all.eta).values(all.decay);
    addNumber(options.beta1, "beta1");
    addNumber(options.beta2, "beta2");
    addNumber(options.epsilon, "epsilon");
    addNumber(options.clip, "clip");
    op.segmented().finish();
  });
}

void Graph::kvInit(const Value &entry, const Value &value, const Location &at) {
  Writer &w = *writer;
  w.attempt("kv_init", at, [&] {
    Values operands{stateOf(w, entry, "the entry"), valueFor(w, entry, value, "the value")};
    Op(w, "graph.kv_init").arrays(operands).finish();
  });
}

void Graph::kvPush(const Value &entry, const Values &values, const Updater &updater,
                   const Location &at) {
  Writer &w = *writer;
  w.attempt("kv_push", at, [&] {
    Values terms = values;
    Type sum = prepareSum(w, terms, dtypeOf(stateOf(w, entry, "the entry")));
    for (const Value &term : terms)
      requireShape(term, "each value", axesOf(entry));
    Block block;
    if (updater) {
      block = w.makeBlock({sum, entry.type()}, /*isScalar=*/false, /*isBoxed=*/true);
      Writer::Scope scope(w, block);
      Value received = unbox(w, block.arguments[0]);
      w.callUser([&] { updater(received, block.arguments[1]); });
    }
    Op(w, "graph.kv_push").arrays(entry).arrays(terms).region(block).finish();
  });
}

Value Graph::kvPull(const Value &entry, const Location &at) {
  Writer &w = *writer;
  return w.op("kv_pull", at, [&] {
    return Op(w, "graph.kv_pull")
        .arrays(stateOf(w, entry, "the entry"))
        .result({dtypeOf(entry), axesOf(entry)});
  });
}

Value Graph::rowSparsePull(const Value &entry, const Value &ids, const Location &at) {
  Writer &w = *writer;
  return w.op("row_sparse_pull", at, [&] {
    return Op(w, "graph.row_sparse_pull")
        .arrays(storedAs(Storage::State, w, entry, "the entry", anyDType, {1}))
        .arrays(indexArrayOf(w, ids, "ids"))
        .result({dtypeOf(entry), axesOf(entry), Storage::RowSparse});
  });
}

} // namespace sluice::builder
