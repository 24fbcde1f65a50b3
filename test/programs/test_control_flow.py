import numpy as np
import pytest

from sluice import CompileError, Error
from support.checks import assert_same
from support.spelling import NO_SYNC

SIEVE = """
!v = tensor<?xi64>
func.func @f(%numbers: !v, %rounds: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %left = scf.for %i = %c0 to %rounds step %c1 iter_args(%x = %numbers) -> !v {
    %least = tensor.extract %x[%c0] : !v
    %n = tensor.dim %x, %c0 : !v
    %divisors = tensor.splat %least[%n] : !v
    %rests = arith.remsi %x, %divisors PLACE : !v
    %kept = graph.nonzero %rests : !v -> tensor<?x1xi64>
    %flat = tensor.collapse_shape %kept [[0, 1]] : tensor<?x1xi64> into !v
    %next = graph.take %x[%flat] : !v, !v -> !v
    scf.yield %next : !v
  }
  return %left : !v
}"""


def test_a_loop_that_shrinks_its_tensor_stays_on_the_device(build):
    sieve = build(SIEVE.replace("PLACE", ""), *NO_SYNC)
    assert_same(sieve(np.arange(2, 30), 3)[0], [7, 11, 13, 17, 19, 23, 29])
    assert_same(sieve(np.arange(2, 5), 0)[0], [2, 3, 4])


@pytest.mark.parametrize("place", ["", "{graph.host}", "{graph.device = 1}"])
def test_a_failed_check_ends_a_loop(build, place):
    sieve = build(SIEVE.replace("PLACE", place))
    with pytest.raises(Error, match="index 0 is out of range for an axis of size 0"):
        sieve(np.arange(2, 30), 2**62)
    assert_same(sieve(np.arange(2, 8), 1)[0], [3, 5, 7])


@pytest.mark.parametrize(
    ("place", "cause"),
    [("{graph.host}", "an op inside it runs on the host"), ("{graph.device = 1}", "several dev")],
)
def test_a_loop_that_one_device_cannot_run_says_why(place, cause, build):
    with pytest.raises(CompileError, match=f"6:11: note: the host stops here: .*{cause}"):
        build(SIEVE.replace("PLACE", place), *NO_SYNC)


def test_only_the_branch_that_is_taken_checks_and_updates(build):
    run = build(
        """
    func.func @f(%s: !graph.state<?xi64>, %x: tensor<?xi64>, %go: i1) {
      scf.if %go {
        graph.write %s, %x : !graph.state<?xi64>
      }
      return
    }""",
        *NO_SYNC,
    )
    state = np.zeros(2, np.int64)
    run(state, np.arange(3), False)
    with pytest.raises(Error, match="axis 0 of 's' is 2 and axis 0 of 'x' is 3"):
        run(state, np.arange(3), True)
    assert_same(state, [0, 0])
    run(state, np.array([4, 5]), True)
    assert_same(state, [4, 5])


def test_carried_values_may_swap(build):
    fibonacci = build(
        """
    func.func @f(%first: i32, %end: i32, %step: i32, %x: tensor<2xi64>, %y: tensor<2xi64>)
        -> tensor<2xi64> {
      %0:2 = scf.for %i = %first to %end step %step iter_args(%a = %x, %b = %y)
          -> (tensor<2xi64>, tensor<2xi64>) : i32 {
        %sum = arith.addi %a, %b : tensor<2xi64>
        scf.yield %sum, %a : tensor<2xi64>, tensor<2xi64>
      }
      return %0#0 : tensor<2xi64>
    }""",
        *NO_SYNC,
    )
    x, y = np.array([1, 2]), np.array([0, 0])
    assert_same(fibonacci(0, 10, 1, x, y)[0], [89, 178])
    assert_same(fibonacci(2**31 - 4, 2**31 - 1, 2, x, y)[0], [2, 4])
    with pytest.raises(Error, match="the step must be positive, got 0"):
        fibonacci(0, 10, 0, x, y)


def test_a_tensor_that_grows_in_each_round_is_refused(build):
    with pytest.raises(CompileError, match="carries a tensor that may grow in each round"):
        build("""
        func.func @f(%x: tensor<?xf32>, %rounds: index) -> tensor<?xf32> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %0 = scf.for %i = %c0 to %rounds step %c1 iter_args(%y = %x) -> tensor<?xf32> {
            %n = tensor.dim %y, %c0 : tensor<?xf32>
            %more = arith.addi %n, %c1 : index
            %longer = tensor.empty(%more) : tensor<?xf32>
            scf.yield %longer : tensor<?xf32>
          }
          return %0 : tensor<?xf32>
        }""")


@pytest.mark.parametrize("start", ["%x", "%fixed"])
@pytest.mark.parametrize("bounded", ["before", "after"])
def test_a_promise_lets_a_tensor_grow_in_each_round(build, start, bounded):
    def bound(when, name):
        if when == bounded:
            return f"graph.assume_bound {name} at_most %most : !v"
        return f"tensor.cast {name} : !v to !v"

    run = build(
        f"""
    !v = tensor<?xi64>
    func.func @f(%x: !v, %pair: tensor<2xi64>, %rounds: index) -> !v {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %most = arith.constant 40 : index
      %fixed = tensor.cast %pair : tensor<2xi64> to !v
      %0 = scf.for %i = %c0 to %rounds step %c1 iter_args(%y = {start}) -> !v {{
        %head = {bound("before", "%y")}
        %longer = tensor.concat dim(0) %head, %pair : (!v, tensor<2xi64>) -> !v
        %next = {bound("after", "%longer")}
        scf.yield %next : !v
      }}
      return %0 : !v
    }}""",
        *NO_SYNC,
    )
    pair = np.array([3, 4])
    for rounds in 0, 1, 19:
        assert_same(run(pair, pair, rounds)[0], np.tile(pair, rounds + 1))
    with pytest.raises(Error, match="the size is 42, but was promised to be at most 40"):
        run(pair, pair, 25)


@pytest.mark.parametrize("sign", ["", "unsigned"])
def test_a_loop_in_a_scalar_body_always_ends(build, sign):
    run = build(f"""
    func.func @f(%ends: tensor<3xi8>, %first: i8, %step: i8) -> tensor<3xi8> {{
      %0 = linalg.map outs(%ends : tensor<3xi8>) (%end: i8) {{
        %total = scf.for {sign} %i = %first to %end step %step iter_args(%sum = %end) -> i8 : i8 {{
          %next = arith.addi %sum, %i : i8
          scf.yield %next : i8
        }}
        linalg.yield %total : i8
      }}
      return %0 : tensor<3xi8>
    }}""")
    ends, seen = np.array([127, -1, 5], np.int8), np.uint8 if sign else np.int8
    for first, step in (0, 100), (-128, 1), (5, 3):
        start = np.int8(first).astype(seen)
        sums = [int(end) + sum(range(start, end, step)) for end in ends.astype(seen)]
        assert_same(run(ends, first, step)[0], np.array(sums).astype(np.int8))
    with pytest.raises(Error, match="the step must be positive, got 0"):
        run(ends, 0, 0)
