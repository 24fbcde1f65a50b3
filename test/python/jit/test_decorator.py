import collections
import concurrent.futures
import copy
import inspect
import pickle
import threading

import numpy as np
import pytest

import sluice
from support.checks import assert_same
from support.tracing import check, differences, move, to_numpy

X = np.arange(6, dtype=np.float32)
Point = collections.namedtuple("Point", "x y")


def counting(function, **options):
    """The jitted function, and a list with an entry for each time that it is traced."""
    traces = []

    def counted(*args, **kwargs):
        traces.append(None)
        return function(*args, **kwargs)

    counted.__signature__ = inspect.signature(function)
    return sluice.jit(counted, **options), traces


def test_one_trace_serves_every_size_and_scalar(device):
    def scale(x, y, lr=0.5):
        return (x * lr + y).sum(0) / x.shape[0]

    jitted, traces = counting(scale)
    for rows, width, lr in (2, 3, 0.1), (9, 2, 7.0), (4, 0, -1.0):
        x = np.ones((rows, width), np.float32)
        check(jitted, device, x, x[0] * 2, lr, reference=scale)
    x, y = move(X.reshape(2, 3), device), move(X[:3], device)
    assert_same(to_numpy(jitted(y=y, x=x)), scale(X.reshape(2, 3), X[:3]))
    assert len(traces) == 1
    for y, lr in (X[:1], 0.5), (X[:3], np.float64(2)), (X[:3].astype(int), 2):
        check(jitted, device, X.reshape(2, 3), y, lr, reference=scale)
    assert len(traces) == 4


def test_static_arguments_and_trees():
    def step(tree, k, *rest, flip=False, mode="add", bias=None):
        x = tree["point"].x * k + sum(rest) + len(tree["list"])
        x = x[::-1] if flip else x
        return [Point(x, None), {mode: (x if bias is None else bias,)}]

    jitted, traces = counting(step, static="k")
    tree = {"point": Point(X, X), "list": [X, 2.0]}
    for k, options in (2, {}), (2, {}), (2.0, {}), (2, {"flip": True, "mode": "x", "bias": X}):
        assert not differences(jitted(tree, k, X, 1, **options), step(tree, k, X, 1, **options))
    assert len(traces) == 3
    names = [argument.name for argument in jitted.compile(tree, 2, X, 1).arguments]
    assert names == [
        "tree_point_x",
        "tree_point_y",
        "tree_list_0",
        "tree_list_1",
        "rest_0",
        "rest_1",
    ]


def test_equal_static_values_of_other_types_or_signs_get_their_own_programs():
    def scale(x, by):
        return x * by

    jitted = sluice.jit(scale, static="by")
    for by in 2 * [1, True, np.float64(1), 0.0, -0.0]:
        result = jitted(np.int8([1, 2]), by).numpy()
        assert result.tobytes() == scale(np.int8([1, 2]), by).tobytes()


def test_python_values_of_sizes_and_ints_get_their_own_programs():
    def step(x, axis, other):
        return sum(row for row in x).sum(axis) / len(x) + other.sum()

    jitted = sluice.jit(step)
    for rows, axis, others in (2, 0, 2), (3, 0, 2), (2, 1, 4), (2, 0, 5):
        check(jitted, "cpu", np.arange(rows * 6.0).reshape(rows, 2, 3), axis, X[:others])
    x, _, other = jitted.compile(np.zeros((2, 2, 3)), 0, X).arguments
    assert (x.shape, other.shape) == ((2, None, None), (None,))

    # NumPy swallows what its own conversions raise.
    derived = sluice.jit(lambda x: x + np.arange((x + 1).shape[0]) + np.ones(x.shape))
    check(sluice.jit(lambda x: x[5:].squeeze()), "cpu", X)
    check(derived, "cpu", X)
    check(derived, "cpu", X[:4])


def test_many_programs_for_sizes_earn_a_warning(monkeypatch):
    monkeypatch.setattr("sluice._tracing.jit._MANY", 2)
    jitted = sluice.jit(lambda x: len(x))
    assert int(jitted(X)) == 6
    with pytest.warns(UserWarning, match=r"test_decorator.py:\d+:\d+: this needs a size"):
        assert int(jitted(X[:2])) == 2


def test_nested_functions_are_inlined_and_closures_are_constants():
    table = X * 10

    @sluice.jit
    def look_up(table, ids, total):
        total += ids.sum()
        return table[ids]

    outer = sluice.jit(lambda ids, total: look_up(table, ids, total) + table[1])
    total = np.array(0)
    assert outer(np.array([5, 2]), total).numpy().tolist() == [60, 30]
    assert total == 7


def test_a_program_can_be_bound_saved_and_explained(device, tmp_path):
    @sluice.jit
    def step(total, x):
        """Adds."""
        total += x[x > 2].sum()
        return {"twice": 2 * total}

    total, x = move(np.zeros((), np.float32), device), move(X, device)
    bound = step.bind(total, x)
    assert [bound()["twice"].item() for _ in range(2)] == [24, 48]
    step.save(tmp_path / "step.slx", total, x)
    assert sluice.load(tmp_path / "step.slx")(total=total, x=x).item() == 72
    line = step.__wrapped__.__code__.co_firstlineno + 3
    assert f"test_decorator.py:{line}:18" in step.explain(total, x)
    assert "graph.boolean_mask" in step.source(total, x)
    assert (step.__name__, step.__doc__) == ("step", "Adds.")


def test_threads_trace_at_once_and_share_a_trace():
    barrier = threading.Barrier(2, timeout=60)

    def add(x, amount):
        y = x + amount
        barrier.wait()
        return y * amount

    jitted = [counting(add, static="amount") for _ in range(2)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: jitted[n % 2][0](X, n % 2).numpy(), range(8))
    for n, result in enumerate(results):
        assert_same(result, (X + n % 2) * (n % 2))
    assert [len(traces) for _, traces in jitted] == [1, 1]


@sluice.jit
def decayed(x, step):
    return x * 2**-step


@pytest.mark.parametrize("step", [-2, 0, 3])
def test_a_power_of_ints_is_a_float_if_the_exponent_is_negative(step):
    assert_same(decayed(X, step).numpy(), X * 2**-step)


def test_a_jitted_function_is_pickled_and_copied_as_any_function():
    assert pickle.loads(pickle.dumps(decayed)) is decayed
    assert copy.deepcopy([decayed])[0] is decayed


def test_a_subclass_of_a_number_does_not_hide_the_other_arguments():
    rate = type("Rate", (float,), {})(0.5)
    scale = sluice.jit(lambda x, rate: x * rate)
    for x in X, X.astype(np.float64), X.reshape(2, 3):
        assert_same(scale(x, rate).numpy(), x * 0.5)
