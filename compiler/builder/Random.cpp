#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"

namespace sluice::builder {
namespace {

Op randomOp(Writer &w, std::string_view name, const Value &generator) {
  w.admit(generator);
  if (generator.type() != Type{DType::Int64, {2}, Storage::State})
    fail("a generator must be a state of int64[2], got {}", generator);
  return Op(w, name).arrays(generator);
}

/// The sizes of a draw: those given, or else those of the parameters broadcast together.
Values sizesOfDraw(Writer &w, const std::optional<Values> &given, const Values &parameters) {
  if (given) {
    Values sizes = sizesOf(w, *given);
    for (const Value &parameter : parameters)
      requireBroadcast(parameter, staticShape(sizes));
    return sizes;
  }
  return Sizes(w).broadcast(parameters);
}

} // namespace

Value Graph::uniform(const Value &generator, const Values &shape, DType dtype, const Location &at) {
  Writer &w = *writer;
  return w.op("uniform", at, [&] {
    require(dtype, "the result", floats);
    Values sizes = sizesOf(w, shape);
    return randomOp(w, "graph.uniform", generator)
        .values(dynamicSizes(sizes))
        .result({dtype, staticShape(sizes)});
  });
}

Value Graph::bernoulli(const Value &generator, const Value &parameter,
                       const BernoulliOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("bernoulli", at, [&] {
    require(options.dtype, "the result", reals);
    Value given = dense(w, parameter, options.logit ? "the logit" : "the probability", reals);
    // A weak parameter draws the noise that the dialect's f32 does, which is the cheaper.
    given = cast(given, floats.has(dtypeOf(given)) && !given.type().isWeak ? dtypeOf(given)
                                                                           : DType::Float32);
    Values sizes = sizesOfDraw(w, options.shape, {given});
    return randomOp(w, "graph.bernoulli", generator)
        .values(given)
        .values(dynamicSizes(sizes))
        .flag("logit", options.logit)
        .result({options.dtype, staticShape(sizes)});
  });
}

Value Graph::normal(const Value &generator, const NormalOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("normal", at, [&] {
    require(options.dtype, "the result", floats);
    Op op = randomOp(w, "graph.normal", generator);
    Values parameters;
    for (auto [role, given] : {std::pair("loc", options.loc), {"scale", options.scale}}) {
      if (given)
        given = parameters.emplace_back(cast(dense(w, *given, role, reals), options.dtype));
      op.values(given);
    }
    Values sizes = sizesOfDraw(w, options.shape, parameters);
    return op.values(dynamicSizes(sizes)).segmented().result({options.dtype, staticShape(sizes)});
  });
}

Value Graph::multinomial(const Value &generator, const Value &trials, const Value &probabilities,
                         const Values &shape, const Location &at) {
  Writer &w = *writer;
  return w.op("multinomial", at, [&] {
    Values sizes = sizesOf(w, shape);
    return randomOp(w, "graph.multinomial", generator)
        .arrays(dense(w, probabilities, "the probabilities", wideFloats, {1, 1}))
        .values(sizeOf(w, trials, "the number of trials"))
        .values(dynamicSizes(sizes))
        .result({DType::Int64, spliced(axesOf(probabilities), 0, 0, staticShape(sizes))});
  });
}

} // namespace sluice::builder
