// The examples, written op by op as a NumPy user would, must cost no more than they do as MLIR.

#include <sluice/builder.h>

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace sluice::builder {
namespace {

using enum Binary;
using enum DType;

std::string scheduleOf(const std::string &source) {
  Compilation compilation = compile(source, {.output = Output::Stream});
  EXPECT_EQ(compilation.log, "");
  return compilation.output.value_or("");
}

size_t occurrences(const std::string &text, std::string_view word) {
  size_t count = 0;
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
    ++count;
  return count;
}

class BuilderFusion : public testing::Test {
protected:
  Value array(size_t rank, DType dtype = Float32, Storage storage = Storage::Dense) {
    return g.argument("", {dtype, std::vector(rank, dynamic), storage});
  }

  void expectAsCheapAs(const std::string &example, const Values &results, size_t moreLaunches = 0) {
    for (const Value &result : results)
      g.result("", result);
    ASSERT_FALSE(g.error()) << g.error()->message;
    std::stringstream text;
    text << std::ifstream(SLUICE_EXAMPLES "/" + example + ".mlir").rdbuf();
    std::string built = scheduleOf(*g.source()), written = scheduleOf(text.str());
    EXPECT_GT(occurrences(written, "stream.launch "), 0U);
    EXPECT_LE(occurrences(built, "stream.launch "),
              occurrences(written, "stream.launch ") + moreLaunches);
    for (const char *op : {"stream.call ", "stream.copy ", "stream.sync "})
      EXPECT_LE(occurrences(built, op), occurrences(written, op)) << op;
  }

  Graph g;
};

TEST_F(BuilderFusion, Filter) {
  Value x = array(2), score = array(1), cut = array(0);
  Value all = g.softmax(g.booleanMask(x, g.binary(Less, score, cut)));
  Value best = g.reduce(Reduction::Max, all, {.axes = Axes{1}});
  Value confident = g.take(g.nonzero(g.binary(Greater, best, 0.1)), 0, {.axis = 1});
  expectAsCheapAs("filter", {confident, g.take(all, confident)});
}

TEST_F(BuilderFusion, Peaks) {
  Value signals = array(2), window = array(1);
  Value spectra = g.fft(FftKind::Rfft, g.binary(Multiply, signals, window));
  Value all = g.binary(Power, g.unary(Unary::Abs, spectra), 2);
  Value mean = g.reduce(Reduction::Mean, all, {.axes = Axes{1}, .keepDims = true});
  Value isPeak = g.binary(Greater, all, g.binary(Multiply, 5, mean));
  expectAsCheapAs("peaks", {g.nonzero(isPeak), g.booleanMask(all, isPeak)});
}

TEST_F(BuilderFusion, Logistic) {
  Value w = array(1), x = array(2, Float32, Storage::Csr), labels = array(1);
  Value residual = g.binary(Subtract, g.unary(Unary::Sigmoid, g.matmul(x, w)), labels);
  Value gradient = g.transposedMatmul(x, residual);
  g.sgd(g.state(w), g.binary(Multiply, g.binary(Divide, 0.1, g.dim(labels, 0)), gradient), 1);
  expectAsCheapAs("logistic", g.unpack(gradient));
}

TEST_F(BuilderFusion, Embedding) {
  Value table = array(2), m = array(2), v = array(2), head = array(1), ids = array(2, Int64);
  Value labels = array(1), logits = g.matmul(g.embeddingBag(table, ids), head);
  Value error = g.binary(Subtract, g.unary(Unary::Sigmoid, logits), labels);
  Value residual = g.expandDims(g.binary(Divide, error, g.dim(labels, 0)), {1});
  Value pooledGradient = g.binary(Multiply, residual, head);
  Value losses =
      g.binary(Subtract, g.binary(LogAddExp, 0, logits), g.binary(Multiply, logits, labels));
  Value loss = g.reduce(Reduction::Mean, losses);
  Value gradient = g.embeddingBagGrad(pooledGradient, ids, table);
  Value energy = g.reduce(Reduction::Sum, g.unary(Unary::Square, g.unpack(gradient)[1]));
  g.adamw({{.weights = g.state(table),
            .gradient = gradient,
            .m = g.state(m),
            .v = g.state(v),
            .eta = 1e-3,
            .decay = 0.01}},
          {.scale = g.binary(Minimum, g.unary(Unary::Rsqrt, energy), 1)});
  expectAsCheapAs("embedding", {loss});
}

TEST_F(BuilderFusion, Detect) {
  Value anchors = g.argument("anchors", {Float32, {dynamic, dynamic, 4}});
  Value deltas = g.argument("deltas", anchors.type()), scores = array(2);
  Value top = g.expandDims(g.topK(scores, g.binary(Minimum, g.dim(scores, 1), 6000)).second, {2});
  Value a = g.takeAlongAxis(anchors, top, 1), d = g.takeAlongAxis(deltas, top, 1);
  auto low = [&](const Value &x) { return g.slice(x, {{}, {}, {.stop = 2}}); };
  auto high = [&](const Value &x) { return g.slice(x, {{}, {}, {.start = 2}}); };
  Value centre = g.binary(Add, low(a), g.binary(Multiply, low(d), high(a)));
  Value reach = g.binary(Divide, g.binary(Multiply, high(a), g.unary(Unary::Exp, high(d))), 2);
  Value boxes = g.clip(
      g.concat({g.binary(Subtract, centre, reach), g.binary(Add, centre, reach)}, 2), 0, 800);
  Value sides = g.binary(Subtract, high(boxes), low(boxes));
  Value large = g.binary(GreaterEqual, g.reduce(Reduction::Min, sides, {.axes = Axes{2}}), 16);
  auto [kept, counts] = g.nms(boxes, 0.7, {.valid = large, .limit = 300});
  // The example gathers inside its decoding loop, and a gather that checks its indices is not
  // inlined.
  expectAsCheapAs("detect", {g.take(g.reshape(boxes, {-1, 4}), kept), counts}, 1);
}

} // namespace
} // namespace sluice::builder
