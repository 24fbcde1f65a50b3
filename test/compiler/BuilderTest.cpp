#include <sluice/builder.h>
#include <sluice/runtime.h>

#include <gmock/gmock.h>

#include <cmath>

namespace sluice::builder {
namespace {

using testing::HasSubstr;
using testing::Not;
using enum DType;
using Shape = std::vector<int64_t>;
constexpr int64_t any = dynamic;

class Builder : public testing::Test {
protected:
  Value array(const Shape &shape, DType dtype = Float32, Storage storage = Storage::Dense) {
    return g.argument("", {dtype, shape, storage});
  }

  /// The message of the error that gave this value, which it then clears.
  std::string refusal(const Value &value = {}) {
    std::string message = g.error() && !value.isValid() ? g.error()->message : "no error";
    g.clearError();
    return message;
  }

  Compilation compiled(const Values &results, const CompileOptions &options) {
    for (const Value &result : results)
      g.result("", result);
    return g.error() ? Compilation{{}, g.error()->message} : compile(*g.source(), options);
  }

  void expectNoHostSync(const Values &results) {
    EXPECT_EQ(compiled(results, {.output = Output::Stream, .maxHostSyncs = 0}).log, "");
  }

  Graph g;
};

TEST_F(Builder, PromotesAsNumPyDoes) {
  auto sum = [&](const Value &x, const Value &y) {
    return g.binary(Binary::Add, x, y).type().dtype;
  };
  auto of = [&](DType dtype) { return array({2}, dtype); };
  EXPECT_EQ(sum(of(Int32), of(Float32)), Float64);
  EXPECT_EQ(sum(of(UInt8), of(Float16)), Float16);
  EXPECT_EQ(sum(of(Float64), of(Complex64)), Complex128);
  EXPECT_EQ(sum(of(Float32), array({}, Float64)), Float64);
  EXPECT_EQ(sum(of(Float16), 0.5), Float16);
  EXPECT_EQ(sum(of(Int8), 0.5), Float64);
  EXPECT_EQ(sum(of(Bool), 1), Int64);
  EXPECT_EQ(sum(of(Float32), std::complex(0.0, 1.0)), Complex64);
  EXPECT_EQ(sum(of(Float32), g.binary(Binary::Divide, 1, g.dim(array({any}), 0))), Float32);
  EXPECT_EQ(g.unary(Unary::Exp, of(Int8)).type().dtype, Float16);
  EXPECT_EQ(g.reduce(Reduction::Sum, of(Int8)).type().dtype, Int64);
  // NumPy's int16 and the 32-bit float that holds both are the nearest that Sluice has.
  EXPECT_EQ(sum(of(Int8), of(UInt8)), Int32);
  EXPECT_EQ(sum(of(Float16), of(BFloat16)), Float32);
}

TEST_F(Builder, KnowsWhichSizesAreStatic) {
  Value x = array({any, 1, 6});
  EXPECT_EQ(g.binary(Binary::Add, x, array({3, 4, 1})).type().shape, (Shape{3, 4, 6}));
  EXPECT_EQ(g.reshape(x, {g.dim(x, 0), 2, -1}).type().shape, (Shape{any, 2, 3}));
  EXPECT_EQ(g.slice(x, {{.stop = 2}, {}, {.start = -2, .step = -2}}).type().shape,
            (Shape{any, 1, 3}));
  EXPECT_EQ(g.matmul(x, array({5, 1, 6, 2})).type().shape, (Shape{5, any, 1, 2}));
  EXPECT_EQ(g.gather(x, {array({7, 1}, Int32), array({8}, Int64)}, 1).type().shape,
            (Shape{any, 7, 8}));
  EXPECT_EQ(g.binary(Binary::FloorDivide, -7, g.dim(x, -1)).literal(), Literal(int64_t{-2}));
}

TEST_F(Builder, NamesEachMistake) {
  Value x = array({any, 3}), ids = array({4}, Int64), bytes = array({2}, UInt8);
  Value csr = array({5, 6}, Float32, Storage::Csr);
  EXPECT_EQ(refusal(g.binary(Binary::Add, x, ids)),
            "add: operands could not be broadcast together with shapes (?, 3), (4,)");
  EXPECT_EQ(refusal(g.binary(Binary::Add, bytes, 300)),
            "add: the integer 300 is out of bounds for uint8");
  EXPECT_EQ(refusal(g.unary(Unary::Invert, x)), "invert: x must be bools or integers, got float32");
  EXPECT_EQ(refusal(g.unary(Unary::Exp, csr)), "exp: x must be dense, got CSR float32[5, 6]");
  EXPECT_EQ(refusal(g.softmax(x, 2)),
            "softmax: axis 2 is out of bounds for an array of dimension 2");
  EXPECT_EQ(refusal(g.reshape(ids, {3, -1})),
            "reshape: cannot reshape an array of shape (4,) into shape (3, -1)");
  EXPECT_EQ(refusal(g.matmul(x, ids)), "matmul: the inner sizes of shapes (?, 3) and (4,) differ");
  EXPECT_EQ(refusal(g.take(x, x)), "take: indices must be integers, got float32");
  EXPECT_EQ(refusal(g.take(x, -4, {.axis = 1})),
            "take: index -4 is out of bounds for axis 1 with size 3");
  EXPECT_EQ(refusal(g.full({ids}, 0, Bool)), "full: a size must be a scalar, got shape (4,)");
  EXPECT_EQ(refusal(g.constant(Int32, {2}, {})),
            "constant: 0 bytes do not make an array of int32[2]");
  EXPECT_THAT(refusal(g.state(g.flip(x))), HasSubstr("only a dense array that is an argument"));
  EXPECT_THAT(refusal(g.argument("a\"b", {})), HasSubstr("a name may hold only"));
  EXPECT_THAT(refusal(g.nonzero(Value())), HasSubstr("invalid value"));
  EXPECT_THAT(refusal(g.nonzero(Graph().argument("x", {}))), HasSubstr("another graph"));
  expectNoHostSync({x});
}

TEST_F(Builder, KeepsItsFirstErrorUntilItIsCleared) {
  Value x = array({2});
  unsigned line = __LINE__ + 1;
  Value wrong = g.squeeze(x, Axes{0});
  EXPECT_FALSE(g.unary(Unary::Abs, x).isValid());
  EXPECT_EQ(g.unique(wrong, {.counts = true}).size(), 2U);
  EXPECT_EQ(g.cond(true, [&] { return Values{x, x}; }, {}).size(), 2U);
  EXPECT_FALSE(g.source());
  ASSERT_TRUE(g.error());
  EXPECT_EQ(g.error()->file, __FILE__);
  EXPECT_EQ(g.error()->line, line);
  EXPECT_THAT(refusal(), HasSubstr("squeeze"));
  expectNoHostSync({g.unary(Unary::Abs, x)});
}

TEST_F(Builder, ValuesEndWithTheirBranch) {
  Value x = array({2}), inner;
  auto negate = [&] { return Values{inner = g.unary(Unary::Negative, x)}; };
  g.cond(array({}, Bool), negate, negate);
  EXPECT_THAT(refusal(g.flip(inner)), HasSubstr("a branch or a loop that has ended"));
  EXPECT_THAT(refusal(g.cond(true, negate, [&] { return Values{array({2}, Int8)}; })[0]),
              HasSubstr("value 0 is float32[2] and int8[2]"));
  EXPECT_THAT(refusal(g.cond(x, negate, negate)[0]), HasSubstr("ambiguous"));
}

TEST_F(Builder, AnExceptionFromABranchLeavesItUsable) {
  Value x = array({2});
  auto throws = [&]() -> Values {
    g.unary(Unary::Tanh, x);
    throw std::runtime_error("the user's");
  };
  EXPECT_THROW(g.cond(true, throws, throws), std::runtime_error);
  expectNoHostSync({g.flip(x)});
  EXPECT_THAT(*g.source(), Not(HasSubstr("math.tanh")));
}

TEST_F(Builder, ALoopWidensWhatItCarries) {
  Value x = array({8});
  Values last = g.forLoop(0, 3, {0, x}, [&](const Value &i, const Values &carried) {
    return Values{g.binary(Binary::Add, carried[0], g.reduce(Reduction::Sum, carried[1])),
                  g.slice(carried[1], {{.start = i}})};
  });
  EXPECT_EQ(last[0].type(), (Type{Float32}));
  EXPECT_EQ(last[1].type(), (Type{Float32, {any}}));
  expectNoHostSync(last);
}

TEST_F(Builder, ArithmeticOnSizesCostsNoHostSync) {
  Value kept = g.unique(array({any}, Int64))[0], n = g.dim(kept, 0);
  Value half = g.binary(Binary::FloorDivide, g.binary(Binary::Subtract, n, 1), 2);
  Value few = g.binary(Binary::Minimum, g.cast(n, Int64), 5);
  expectNoHostSync({g.full({half, 2}, 1, Int8), g.arange(n, 0, -2), g.topK(kept, few).first,
                    g.arange(0, g.binary(Binary::Remainder, n, 3)), g.reshape(kept, {-1, 2}),
                    g.slice(kept, {{.start = g.unary(Unary::Negative, half), .step = 3}}),
                    g.slice(kept, {{.stop = array({}, Int32)}}), g.pad(kept, {{1, few}}),
                    g.broadcastTo(kept, {few, n}),
                    g.arange(0, g.binary(Binary::Multiply, half, 3))});
}

TEST_F(Builder, EveryElementwiseOpCompilesOnEveryTypeThatItTakes) {
  Values results;
  auto keep = [&](const Value &result) {
    if (result.isValid())
      results.push_back(result);
    else
      EXPECT_THAT(refusal(), HasSubstr(" must be "));
  };
  for (int dtype = 0; dtype <= static_cast<int>(Complex128); ++dtype) {
    Value x = array({}, static_cast<DType>(dtype)), y = array({}, static_cast<DType>(dtype));
    for (int op = 0; op <= static_cast<int>(Unary::Angle); ++op)
      keep(g.unary(static_cast<Unary>(op), x));
    for (int op = 0; op <= static_cast<int>(Binary::RightShift); ++op)
      keep(g.binary(static_cast<Binary>(op), x, y));
    for (int op = 0; op <= static_cast<int>(Reduction::ArgMax); ++op)
      keep(g.reduce(static_cast<Reduction>(op), g.broadcastTo(x, {g.dim(array({any}), 0)})));
  }
  EXPECT_EQ(compiled(results, {.output = Output::Graph}).log, "");
}

TEST_F(Builder, WritesEveryOpOfTheDialect) {
  auto state = [&](const Shape &shape, DType dtype = Float32) {
    return g.state(array(shape, dtype));
  };
  Value x = array({any, 4}), v = array({any}), ids = array({any}, Int32), n = g.dim(x, 0);
  Value mask = array({any}, Bool), table = state({any, 4}), generator = state({2}, Int64);
  Value rows = array({any, 4}, Float32, Storage::RowSparse),
        csr = array({7, any}, Float32, Storage::Csr);
  Value z = g.fft(FftKind::Ifft, g.fft(FftKind::Fft, x, {.axes = {0, 1}, .norm = FftNorm::Ortho}));
  g.sgd(table, rows, 0.1);
  g.adamw({{state({any}, Float16), v, state({any}), state({any}), state({any})}}, {.clip = 1});
  g.kvInit(table, x);
  g.kvPush(table, {x, rows});
  g.kvPush(table, {rows}, [&](const Value &sum, const Value &stored) { g.sgd(stored, sum, 1); });
  g.write(state({}), 2);
  g.sliceAssign(table, {{.start = 1}}, 0);
  g.sliceAssign(table, {{.start = 1}, {.step = 2}}, 0);
  g.put(table, {ids, 1}, v, {.kind = ScatterKind::Add, .atomic = true});
  g.booleanMaskAssign(table, mask, 1);
  g.booleanMaskGrad(x, mask, table);
  std::array<std::byte, 2> truths{};
  Values results{
      g.viewAsComplex(g.viewAsReal(z)),
      g.fft(FftKind::Irfft, g.fft(FftKind::Rfft, x), {.n = 5}),
      g.layerNorm(x, {.bias = v}),
      g.assumeBound(x, 9),
      g.assumeBound(n, 9),
      g.indexArray(x),
      g.booleanMaskGrad(x, mask),
      g.scatter(x, array({2, 2}, Int8), 1, {.mode = IndexMode::Wrap}),
      g.sort(x).second,
      g.argsort(x),
      g.cumsum(z),
      g.searchSorted(v, 1),
      g.repeatInterleave(x, 2),
      g.repeatInterleave(x, ids),
      g.unique(x, {.axis = 1, .inverse = true})[1],
      g.embedding(rows, ids),
      g.embeddingGrad(x, ids, 9, {.padding = 0}),
      g.embeddingBag(x, ids, {.offsets = ids, .weights = v}),
      g.embeddingBagGrad(x, ids, table, {.offsets = ids, .mode = Pooling::Max}),
      g.segmentSum(x, {.offsets = ids}),
      g.segmentSum(x, {.ids = ids, .count = n}),
      g.nms(x, 0.5, {.scores = v, .valid = 3, .classes = ids}).second,
      g.proposal(array({any, 24, 2, 2}), array({any, 48, 2, 2}), array({any, 3}))[2],
      g.castStorage(x, Storage::Csr),
      g.cooToCsr(ids, ids, v, n, 3),
      g.unary(Unary::Abs, csr),
      g.slice(csr, {{.stop = n}}),
      g.binary(Binary::Divide, rows, n),
      g.binary(Binary::Multiply, rows, rows),
      g.binary(Binary::Subtract, x, rows),
      g.sparseRetain(rows, ids),
      g.squareSumGrad(g.squareSum(rows, 1, true), rows, 1, true),
      g.kvPull(table),
      g.rowSparsePull(table, ids),
      g.uniform(generator, {n, 2}),
      g.bernoulli(generator, 0.5),
      g.normal(generator, {.loc = v, .scale = 2}),
      g.multinomial(generator, 5, v, {n}),
      g.transfer(x, Place::Host),
      g.callback("a \"name\"", {x, n}, {{Int8, {n}}, {Float32}})[0],
      g.concat({x, g.flip(x), z}),
      g.constant(Bool, {2}, truths),
      g.full({n}, NAN, BFloat16),
      g.matmul(array({2, 1, any, 3}), g.transpose(array({any, 5, 3}), {{0, 2, 1}})),
      g.matmul(x, array({any, 4, 2})),
      g.matmul(array({any, 2, any}), g.transpose(x)),
      g.matmul(ids, array({2, any, 3}, Int8)),
      g.whileLoop(
          {1}, [&](const Values &i) { return g.binary(Binary::Less, i[0], n); },
          [&](const Values &i) { return Values{g.binary(Binary::Add, i[0], i[0])}; })[0]};
  EXPECT_EQ(compiled(results, {.output = Output::Graph}).log, "");
}

TEST_F(Builder, TheCompilersDiagnosticsPointAtTheUsersLine) {
  Value entry = g.state(array({2})), value = array({2});
  g.kvInit(entry, value, {"no \"such\"\n.py", 3, 5});
  g.setLocation(Location(__FILE__, 1, 1));
  g.kvInit(entry, value);
  Compilation failed = compiled({}, {});
  EXPECT_THAT(failed.log, HasSubstr("\n#include <sluice/builder.h>\n"));
  ASSERT_EQ(failed.diagnostics.size(), 2U);
  EXPECT_EQ(failed.diagnostics[0].file, __FILE__);
  EXPECT_EQ(failed.diagnostics[1],
            (Diagnostic{Severity::Note, "no \"such\"\n.py", 3, 5, "the first time is here"}));
}

TEST_F(Builder, RunTimeErrorsPointAtTheUsersLine) {
  Value none = g.booleanMask(g.arange(0, 3), g.full({3}, false, Bool));
  std::string line = __FILE__ ":" + std::to_string(__LINE__ + 1) + ":";
  Compilation compilation = compiled({g.reduce(Reduction::Max, none)}, {});
  ASSERT_TRUE(compilation.output) << compilation.log;
  sluice_program *program = nullptr;
  sluice_context *context = nullptr;
  sluice_results *results = nullptr;
  sluice_context_options options{sizeof options, {kDLCPU, 0}, 0, 0};
  ASSERT_EQ(sluice_program_load(compilation.output->data(), compilation.output->size(), &program),
            SLUICE_OK);
  ASSERT_EQ(sluice_context_create(program, &options, &context), SLUICE_OK);
  EXPECT_NE(sluice_context_run(context, &results), SLUICE_OK);
  EXPECT_THAT(sluice_last_error(), testing::AllOf(HasSubstr(line), HasSubstr("must not be empty")));
  sluice_results_release(results);
  sluice_context_release(context);
  sluice_program_release(program);
}

} // namespace
} // namespace sluice::builder
