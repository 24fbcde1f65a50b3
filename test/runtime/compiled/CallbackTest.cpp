#include "test/runtime/compiled/Source.h"

#include <functional>
#include <list>
#include <span>

namespace sluice::test {
namespace {

using Tensors = std::span<const DLTensor>;

class Callbacks : public TargetTest {
protected:
  using Function = std::function<int(Tensors operands, Tensors results)>;

  sluice_status trySet(const char *name, Function function) {
    auto call = [](void *user, const DLTensor *operands, size_t operandCount,
                   const DLTensor *results, size_t resultCount) {
      return (*static_cast<Function *>(user))({operands, operandCount}, {results, resultCount});
    };
    return sluice_context_set_callback(handle(), name, call,
                                       &functions.emplace_back(std::move(function)));
  }

  /// Notes its operands, and gives each element of its result as ten times that of the first.
  void setTenfold(const char *name) {
    succeed(trySet(name, [this](Tensors operands, Tensors results) {
      for (const DLTensor &operand : operands)
        seen.push_back(download(operand));
      for (const DLTensor &result : results)
        std::ranges::transform(download(operands[0]), static_cast<int64_t *>(result.data),
                               [](int64_t element) { return 10 * element; });
      return 0;
    }));
  }

  std::vector<Words> seen;

private:
  std::list<Function> functions;
};

constexpr std::string_view betweenUpdates = R"(
func.func @f(%before: !graph.state<1xi64>, %after: !graph.state<1xi64>, %table: tensor<?xi64>,
             %id: tensor<1xi64>) {
  graph.write %before, %id : !graph.state<1xi64>
  %entry = graph.take %table[%id] : tensor<?xi64>, tensor<1xi64> -> tensor<1xi64>
  graph.callback "note"(%entry) : (tensor<1xi64>) -> ()
  graph.write %after, %id : !graph.state<1xi64>
  return
})";

TEST_P(Callbacks, GetLiveSizesAndGiveResultsToTheDevice) {
  start(build(R"(
func.func @f(%ids: tensor<?xi64>) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %rows = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  %n = tensor.dim %rows, %c0 : tensor<?xi64>
  %0 = graph.callback "tenfold"(%rows, %n) size [%n] : (tensor<?xi64>, index) -> tensor<?xi64>
  %1 = arith.addi %0, %rows : tensor<?xi64>
  return %1 : tensor<?xi64>
})"));
  setTenfold("tenfold");
  bind(0, words({5, 3, 5, 5}));
  EXPECT_EQ(values(enqueue()), (Words{33, 55}));
  bind(0, words({}));
  EXPECT_EQ(values(run()), Words{});
  EXPECT_EQ(seen, (std::vector<Words>{{3, 5}, {2}, {}, {0}}));
}

TEST_P(Callbacks, RunInProgramOrderEvenWithNoUse) {
  start(build(R"(
func.func @f(%x: tensor<?xi64>, %rounds: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %rows = graph.unique %x : tensor<?xi64> -> tensor<?xi64>
  graph.callback "a"(%rows) : (tensor<?xi64>) -> ()
  %unused = graph.callback "b"(%one) : (i64) -> i64
  %again = graph.callback "b"(%one) : (i64) -> i64
  %last = scf.for %i = %c0 to %rounds step %c1 iter_args(%a = %one) -> i64 {
    %next = graph.callback "a"(%a) : (i64) -> i64
    %isSecond = arith.cmpi eq, %i, %c1 : index
    scf.if %isSecond {
      graph.callback "b"(%x) : (tensor<?xi64>) -> ()
    }
    scf.yield %next : i64
  }
  return %last : i64
})"));
  setTenfold("a");
  setTenfold("b");
  bind(0, words({4, 4}));
  Tensor rounds = words({3});
  sluice_value scalar = rounds.dense();
  scalar.values.ndim = 0;
  succeed(tryBind(1, scalar));
  EXPECT_EQ(values(run()), Words{1000});
  EXPECT_EQ(seen, (std::vector<Words>{{4}, {1}, {1}, {1}, {10}, {4, 4}, {100}}));
}

TEST_P(Callbacks, SeeEarlierUpdatesAndNoLaterOnes) {
  start(build(R"(
func.func @f(%s: !graph.state<1xi64>, %a: tensor<1xi64>, %b: tensor<1xi64>) {
  graph.write %s, %a : !graph.state<1xi64>
  graph.callback "look"() : () -> ()
  graph.write %s, %b : !graph.state<1xi64>
  return
})"));
  Tensor state = words({0});
  bind(0, state);
  bind(1, words({1}));
  bind(2, words({2}));
  succeed(trySet("look", [&](Tensors, Tensors) {
    seen.push_back(download(state.view()));
    return 0;
  }));
  succeed(sluice_results_wait(enqueue().get()));
  EXPECT_EQ(seen, std::vector<Words>{{1}});
  EXPECT_EQ(download(state.view()), Words{2});
}

TEST_P(Callbacks, FailLikeAnException) {
  start(build(betweenUpdates));
  Tensor before = words({-1}), after = words({-1});
  bind(0, before);
  bind(1, after);
  bind(2, words({10, 20}));
  bind(3, words({1}));
  succeed(trySet("note", [](Tensors, Tensors) { return 42; }));
  EXPECT_TRUE(
      failed(tryRun(), SLUICE_CALLBACK_FAILED, "test.mlir:6:3: callback 'note' returned 42"));
  EXPECT_EQ(download(before.view()), Words{1});
  EXPECT_EQ(download(after.view()), Words{-1});

  setTenfold("note");
  bind(3, words({2}));
  EXPECT_TRUE(failed(tryRun(), SLUICE_CHECK_FAILED, "index 2 is out of range"));
  EXPECT_TRUE(seen.empty());
  EXPECT_EQ(download(after.view()), Words{-1});

  bind(3, words({0}));
  run();
  EXPECT_EQ(seen, std::vector<Words>{{10}});
  EXPECT_EQ(download(after.view()), Words{0});
}

TEST_P(Callbacks, MistakesAreRefusedBeforeAnyUpdate) {
  Program program = build(betweenUpdates);
  ASSERT_EQ(sluice_program_callback_count(program.get()), 1);
  EXPECT_STREQ(sluice_program_callback_name(program.get(), 0), "note");
  EXPECT_EQ(sluice_program_callback_name(program.get(), 1), nullptr);
  start(program);
  Tensor before = words({-1});
  bind(0, before);
  for (size_t index : {1, 2, 3})
    bind(index, words({0}));
  EXPECT_TRUE(failed(tryRun(), SLUICE_INVALID_ARGUMENT, "callback 'note' is not set"));
  EXPECT_EQ(download(before.view()), Words{-1});
  EXPECT_TRUE(failed(trySet("nose", {}), SLUICE_INVALID_ARGUMENT, "no callback 'nose'"));

  succeed(trySet("note", [this](Tensors, Tensors) {
    EXPECT_TRUE(failed(tryRun(), SLUICE_INVALID_ARGUMENT, "on the context that runs it"));
    return 0;
  }));
  EXPECT_EQ(tryRun(), SLUICE_OK);
}

SLUICE_ON_EVERY_TARGET(Callbacks);

} // namespace
} // namespace sluice::test
