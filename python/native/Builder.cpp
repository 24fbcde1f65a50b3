// The graph builder, for the tracer. Options are flattened into arguments, in the order of
// python/sluice/_native/builder.pyi.

#include "sluice/builder.h"

#include "python/native/BuilderNames.h"
#include "python/native/Module.h"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

using namespace sluice::builder;

namespace sluice::python {
namespace {

using Name = std::string_view;
using In = const Value &;
using Maybe = const std::optional<Value> &;
using MaybeInt = std::optional<int64_t>;
using MaybeShape = const std::optional<Values> &;
using Slices = std::vector<std::tuple<std::optional<Value>, std::optional<Value>, int64_t>>;

/// Turns the graph's error into an exception, after which the graph is usable again.
struct RaiseError {
  static void precall(PyObject **, size_t, nb::detail::cleanup_list *) {}

  static void postcall(PyObject **arguments, size_t, nb::handle) {
    Graph &graph = *nb::inst_ptr<Graph>(arguments[0]);
    if (!graph.error())
      return;
    std::string message = graph.error()->message;
    graph.clearError();
    throw BuildError(message);
  }
};

class Ops {
public:
  explicit Ops(nb::class_<Graph> &graph) : graph(graph) {}

  template <class Function>
  void add(const char *name, Function function) {
    graph.def(name, function, nb::call_policy<RaiseError>());
  }

  /// A method as it is, less its location: the tracer calls `set_location` instead.
  template <class Result, class... Parameters>
  void add(const char *name, Result (Graph::*method)(Parameters...)) {
    using All = std::tuple<Parameters...>;
    [&]<size_t... I>(std::index_sequence<I...>) {
      add(name, [method](Graph &self, std::tuple_element_t<I, All>... arguments) {
        return (self.*method)(arguments..., Location());
      });
    }(std::make_index_sequence<sizeof...(Parameters) - 1>());
  }

private:
  nb::class_<Graph> &graph;
};

std::vector<Slice> slicesOf(const Slices &given) {
  std::vector<Slice> slices;
  slices.reserve(given.size());
  for (const auto &[start, stop, step] : given)
    slices.push_back({.start = start, .stop = stop, .step = step});
  return slices;
}

void addProgramOps(Ops ops) {
  ops.add("argument", [](Graph &g, const std::string &name, Name storage, Name dtype,
                         const Axes &shape, bool isWeak, int place) {
    Type type{named<DType>(dtype), shape, named<Storage>(storage), isWeak};
    return g.argument(name, type, Place(place));
  });
  ops.add("result", [](Graph &g, const std::string &name, In value, int place) {
    g.result(name, value, Place(place));
  });
  ops.add("source", [](Graph &g) { return g.source().value_or(""); });
  ops.add("set_location", [](Graph &g, const std::string &file, unsigned line, unsigned column) {
    g.setLocation(Location(file, line, column));
  });
  ops.add("set_place", [](Graph &g, std::optional<int> place) -> std::optional<int> {
    auto previous = g.setPlace(place ? std::optional(Place(*place)) : std::nullopt);
    return previous ? std::optional(int(*previous)) : std::nullopt;
  });
  ops.add("transfer", [](Graph &g, In x, int place) { return g.transfer(x, Place(place)); });
  ops.add("cond", &Graph::cond);
  ops.add("while_loop", &Graph::whileLoop);
  ops.add("for_loop", &Graph::forLoop);
  ops.add("check", &Graph::check);
  ops.add("callback", [](Graph &g, const std::string &name, const Values &inputs,
                         const std::vector<std::pair<std::string, Values>> &types) {
    std::vector<CallbackResult> results;
    results.reserve(types.size());
    for (const auto &[dtype, shape] : types)
      results.push_back({.dtype = named<DType>(dtype), .shape = shape});
    return g.callback(name, inputs, results);
  });
}

void addDenseOps(Ops ops) {
  ops.add("dim", &Graph::dim);
  ops.add("assume_bound", &Graph::assumeBound);
  ops.add("constant", [](Graph &g, Name dtype, const Axes &shape, const nb::bytes &bytes) {
    return g.constant(named<DType>(dtype), shape,
                      std::as_bytes(std::span(bytes.c_str(), bytes.size())));
  });
  ops.add("full", [](Graph &g, const Values &shape, In fill, Name dtype) {
    return g.full(shape, fill, named<DType>(dtype));
  });
  ops.add("arange",
          [](Graph &g, In start, In stop, In step) { return g.arange(start, stop, step); });
  ops.add("unary", [](Graph &g, Name op, In x) { return g.unary(named<Unary>(op), x); });
  ops.add("binary",
          [](Graph &g, Name op, In x, In y) { return g.binary(named<Binary>(op), x, y); });
  ops.add("where", &Graph::where);
  ops.add("clip", &Graph::clip);
  ops.add("cast", [](Graph &g, In x, Name dtype) { return g.cast(x, named<DType>(dtype)); });
  ops.add("view_as_real", &Graph::viewAsReal);
  ops.add("view_as_complex", &Graph::viewAsComplex);
  ops.add("reduce", [](Graph &g, Name op, In x, const std::optional<Axes> &axes, bool keepDims) {
    return g.reduce(named<Reduction>(op), x, {.axes = axes, .keepDims = keepDims});
  });
  ops.add("softmax", &Graph::softmax);
  ops.add("layer_norm", [](Graph &g, In x, Maybe weight, Maybe bias, int64_t axis, double epsilon) {
    return g.layerNorm(x, {.weight = weight, .bias = bias, .axis = axis, .epsilon = epsilon});
  });
  ops.add("matmul", &Graph::matmul);
  ops.add("fft", [](Graph &g, Name op, In x, const Axes &axes, Name norm, Maybe n) {
    return g.fft(named<FftKind>(op), x, {.axes = axes, .norm = named<FftNorm>(norm), .n = n});
  });
}

void addLayoutOps(Ops ops) {
  ops.add("reshape", &Graph::reshape);
  ops.add("transpose", &Graph::transpose);
  ops.add("broadcast_to", &Graph::broadcastTo);
  ops.add("expand_dims", &Graph::expandDims);
  ops.add("squeeze", &Graph::squeeze);
  ops.add("flip", &Graph::flip);
  ops.add("slice",
          [](Graph &g, In x, const Slices &slices) { return g.slice(x, slicesOf(slices)); });
  ops.add("concat", &Graph::concat);
  ops.add("pad", [](Graph &g, In x, const std::vector<std::pair<Value, Value>> &widths, In fill) {
    std::vector<Padding> paddings;
    paddings.reserve(widths.size());
    for (const auto &[before, after] : widths)
      paddings.push_back({.before = before, .after = after});
    return g.pad(x, paddings, fill);
  });
}

void addIndexingOps(Ops ops) {
  ops.add("nonzero", &Graph::nonzero);
  ops.add("take", [](Graph &g, In x, In indices, int64_t axis, Name mode) {
    return g.take(x, indices, {.axis = axis, .mode = named<IndexMode>(mode)});
  });
  ops.add("take_along_axis", &Graph::takeAlongAxis);
  ops.add("gather", &Graph::gather);
  ops.add("boolean_mask", &Graph::booleanMask);
  ops.add("index_array", &Graph::indexArray);
  ops.add("slice_assign", [](Graph &g, In target, const Slices &slices, In value) {
    return g.sliceAssign(target, slicesOf(slices), value);
  });
  ops.add("put", [](Graph &g, In target, const Values &indices, In value, Name kind, int64_t axis) {
    return g.put(target, indices, value, {.kind = named<ScatterKind>(kind), .axis = axis});
  });
  ops.add("scatter", [](Graph &g, In target, In indices, In updates, Name kind, int64_t axis,
                        Name mode, bool atomic) {
    return g.scatter(target, indices, updates,
                     {.kind = named<ScatterKind>(kind),
                      .axis = axis,
                      .mode = named<IndexMode>(mode),
                      .atomic = atomic});
  });
  ops.add("boolean_mask_assign", &Graph::booleanMaskAssign);
  ops.add("boolean_mask_grad", &Graph::booleanMaskGrad);
}

void addSortingOps(Ops ops) {
  ops.add("sort", [](Graph &g, In x, int64_t axis, bool descending) {
    return g.sort(x, {.axis = axis, .descending = descending}).first;
  });
  ops.add("argsort", [](Graph &g, In x, int64_t axis, bool descending) {
    return g.argsort(x, {.axis = axis, .descending = descending});
  });
  ops.add("top_k", [](Graph &g, In x, In k, int64_t axis, bool smallest) {
    return g.topK(x, k, {.axis = axis, .smallest = smallest});
  });
  ops.add("cumsum", &Graph::cumsum);
  ops.add("search_sorted", &Graph::searchSorted);
  ops.add("repeat_interleave", &Graph::repeatInterleave);
  ops.add("unique", [](Graph &g, In x, MaybeInt axis, bool index, bool inverse, bool counts) {
    return g.unique(x, {.axis = axis, .index = index, .inverse = inverse, .counts = counts});
  });
}

void addEmbeddingOps(Ops ops) {
  ops.add("embedding", &Graph::embedding);
  ops.add("embedding_grad",
          [](Graph &g, In gradient, In ids, In rows, MaybeInt padding, bool atomic) {
            return g.embeddingGrad(gradient, ids, rows, {.padding = padding, .atomic = atomic});
          });
  ops.add("embedding_bag", [](Graph &g, In table, In ids, Maybe offsets, Maybe weights, Name mode,
                              MaybeInt padding) {
    return g.embeddingBag(table, ids, {offsets, weights, named<Pooling>(mode), padding});
  });
  ops.add("embedding_bag_grad", [](Graph &g, In gradient, In ids, In table, Maybe offsets,
                                   Maybe weights, Name mode, MaybeInt padding, bool atomic) {
    return g.embeddingBagGrad(gradient, ids, table,
                              {offsets, weights, named<Pooling>(mode), padding, atomic});
  });
  ops.add("segment_sum", [](Graph &g, In x, Maybe offsets, Maybe ids, Maybe count) {
    return g.segmentSum(x, {.offsets = offsets, .ids = ids, .count = count});
  });
}

void addDetectionOps(Ops ops) {
  ops.add("nms", [](Graph &g, In boxes, In threshold, Maybe scores, Maybe valid, Maybe classes,
                    Maybe limit) {
    return g.nms(boxes, threshold,
                 {.scores = scores, .valid = valid, .classes = classes, .limit = limit});
  });
  ops.add("proposal",
          [](Graph &g, In cls, In deltas, In imageInfo, In threshold, int32_t preN, int32_t postN,
             int32_t minSize, int32_t stride, const std::vector<double> &scales,
             const std::vector<double> &ratios, bool iouLoss) {
            return g.proposal(cls, deltas, imageInfo,
                              {threshold, preN, postN, minSize, stride, scales, ratios, iouLoss});
          });
}

void addSparseOps(Ops ops) {
  ops.add("cast_storage",
          [](Graph &g, In x, Name storage) { return g.castStorage(x, named<Storage>(storage)); });
  ops.add("pack", &Graph::pack);
  ops.add("pack_csr", &Graph::packCsr);
  ops.add("coo_to_csr", &Graph::cooToCsr);
  ops.add("unpack", &Graph::unpack);
  ops.add("transposed_matmul", &Graph::transposedMatmul);
  ops.add("add_n", &Graph::addN);
  ops.add("sparse_retain", &Graph::sparseRetain);
  ops.add("square_sum", &Graph::squareSum);
  ops.add("square_sum_grad", &Graph::squareSumGrad);
}

void addStateOps(Ops ops) {
  using Group = std::tuple<Value, Value, Value, Value, std::optional<Value>, Value, Value, Value>;
  ops.add("state", &Graph::state);
  ops.add("read", &Graph::read);
  ops.add("sgd", &Graph::sgd);
  ops.add("adamw", [](Graph &g, const std::vector<Group> &given, In scale, In beta1, In beta2,
                      In epsilon, Maybe clip) {
    std::vector<AdamwGroup> groups;
    groups.reserve(given.size());
    for (const auto &[weights, gradient, m, v, master, lr, eta, decay] : given)
      groups.push_back({weights, gradient, m, v, master, lr, eta, decay});
    g.adamw(groups, {scale, beta1, beta2, epsilon, clip});
  });
  ops.add("kv_init", &Graph::kvInit);
  ops.add("kv_push", [](Graph &g, In entry, const Values &values,
                        const std::optional<Graph::Updater> &updater) {
    g.kvPush(entry, values, updater.value_or(nullptr));
  });
  ops.add("kv_pull", &Graph::kvPull);
  ops.add("row_sparse_pull", &Graph::rowSparsePull);
}

void addRandomOps(Ops ops) {
  ops.add("uniform", [](Graph &g, In generator, const Values &shape, Name dtype) {
    return g.uniform(generator, shape, named<DType>(dtype));
  });
  ops.add("bernoulli",
          [](Graph &g, In generator, In parameter, MaybeShape shape, Name dtype, bool isLogit) {
            return g.bernoulli(generator, parameter,
                               {.shape = shape, .dtype = named<DType>(dtype), .logit = isLogit});
          });
  ops.add(
      "normal", [](Graph &g, In generator, Maybe loc, Maybe scale, MaybeShape shape, Name dtype) {
        return g.normal(generator,
                        {.loc = loc, .scale = scale, .shape = shape, .dtype = named<DType>(dtype)});
      });
  ops.add("multinomial", &Graph::multinomial);
}

} // namespace

void defineBuilder(nb::module_ &module) {
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing,bugprone-unused-raii): it registers the class.
  nb::exception<BuildError>(module, "BuildError");
  module.attr("unary_ops") = allNames<Unary>();
  module.attr("binary_ops") = allNames<Binary>();
  module.def("result_type", [](const Values &operands) { return nameOf(resultType(operands)); });

  nb::class_<Value>(module, "Value")
      .def(nb::init<Literal>())
      .def_prop_ro("dtype", [](In x) { return nameOf(x.type().dtype); })
      .def_prop_ro("storage", [](In x) { return nameOf(x.type().storage); })
      .def_prop_ro("shape", [](In x) { return x.type().shape; })
      .def_prop_ro("is_weak", [](In x) { return x.type().isWeak; })
      .def_prop_ro("literal", &Value::literal);

  nb::class_<Graph> graph(module, "Graph");
  graph.def("__init__", [](Graph *self, const std::string &name, const std::string &file,
                           unsigned line) { new (self) Graph(name, Location(file, line, 1)); });
  for (auto addOps : {addProgramOps, addDenseOps, addLayoutOps, addIndexingOps, addSortingOps,
                      addEmbeddingOps, addDetectionOps, addSparseOps, addStateOps, addRandomOps})
    addOps(Ops(graph));
}

} // namespace sluice::python
