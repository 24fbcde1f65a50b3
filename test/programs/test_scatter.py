"""Writing at indices and under masks, into a new tensor and into a state."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_close, assert_same
from support.elements import ELEMENTS, small_integers
from support.spelling import NO_SYNC, program, state, tensor

V, M, IDS, MASK = tensor(1, "f32"), tensor(2, "f32"), tensor(1, "i64"), tensor(1, "i1")
MEETS = {"add": np.add, "min": np.minimum, "max": np.maximum}


def both_forms(op, rank, element, arguments, types):
    """The op on a tensor %x, and then on a state %s. It spells its target `TARGET`."""
    dense, stateful = tensor(rank, element), state(rank, element)
    body = f"""%y = {op.replace("TARGET", "%x")} : {types.replace("TARGET", dense)} -> {dense}
    {op.replace("TARGET", "%s")} : {types.replace("TARGET", stateful)}"""
    return program({"x": dense, "s": stateful, **arguments}, body, y=dense)


def assert_both(run, x, arguments, expected):
    s = x.copy()
    (y,) = run(x, s, *arguments)
    for result in (y, s):
        assert result.dtype == x.dtype
        assert_same(result.astype(np.complex128), expected.astype(np.complex128))


def scatter(kind, rank, index_rank, element="f32", index="i64", options=""):
    indices, updates = tensor(index_rank, index), tensor(rank, element)
    op = f"graph.scatter {kind} TARGET[%i], %u {options}"
    arguments = {"i": indices, "u": updates}
    return both_forms(op, rank, element, arguments, f"TARGET, {indices}, {updates}")


def scattered(kind, x, where, updates):
    result = x.copy()
    if kind == "set":
        # NumPy documents that the last value is assigned.
        result[where] = updates
    else:
        with np.errstate(invalid="ignore"):
            MEETS[kind].at(result, where, updates)
    return result


def whole_numbers(rng, shape, element="f32"):
    return small_integers(rng, shape, ELEMENTS[element])


@pytest.mark.parametrize("kind", ["set", "add", "min", "max", "add atomic"])
def test_scatter_of_slices(build, rng, kind):
    kind, *atomic = kind.split()
    run = build(scatter(kind, 3, 1, index="i32", options=" ".join(["axis -2", *atomic])), *NO_SYNC)
    for outer, length, inner, count in [
        (1, 50, 4, 0),
        (1, 1, 1, 1),
        (3, 40, 5, 257),
        (1, 100_000, 1, 2048),
        (1, 3000, 8, 2049),
        (2, 1, 3, 20_000),
        (0, 4, 2, 3),
        (2, 4, 0, 3),
        (2, 0, 2, 0),
    ]:
        x, u = (whole_numbers(rng, (outer, size, inner)) for size in (length, count))
        x.flat[::7], u.flat[::1001] = -0.0, np.nan
        ids = rng.integers(0, max(length, 1), count, np.int32)
        assert_both(run, x, (ids, u), scattered(kind, x, np.s_[:, ids], u))


@pytest.mark.parametrize(("kind", "axis"), [("set", 0), ("set", 1), ("add", 0), ("max", 1)])
def test_scatter_of_elements(build, rng, kind, axis):
    run = build(scatter(kind, 2, 2, "f64", options=f"axis {axis}"), *NO_SYNC)
    x = whole_numbers(rng, (60, 50), "f64")
    for shape in [(60, 50), (1, 1), (0, 5), (7, 9), (300, 50) if axis == 0 else (60, 300)]:
        ids, u = rng.integers(0, x.shape[axis], shape), whole_numbers(rng, shape, "f64")
        where = list(np.indices(shape))
        where[axis] = ids
        assert_both(run, x, (ids, u), scattered(kind, x, tuple(where), u))
    with pytest.raises(Error, match=r"2:6: graph.scatter: the indices have size 61 on an"):
        run(x, x.copy(), np.zeros((61, 61), np.int64), np.zeros((61, 61)))
    with pytest.raises(Error, match=r"2:6: graph.scatter: sizes must be equal"):
        run(x, x.copy(), np.zeros((2, 3), np.int64), np.zeros((3, 2)))
    with pytest.raises(Error, match=f"index {x.shape[axis]} is out of range"):
        run(x, x.copy(), np.full((1, 1), x.shape[axis]), np.zeros((1, 1)))


@pytest.mark.parametrize(
    ("kind", "element"),
    [
        ("set", "i1"),
        ("set", "complex<f64>"),
        ("max", "i1"),
        ("min", "i8"),
        ("min", "ui8"),
        ("add", "i8"),
        ("add", "i64"),
        ("min", "i32"),
        ("max", "bf16"),
        ("add", "f16"),
    ],
)
def test_scatter_of_other_elements(build, rng, kind, element):
    run = build(scatter(kind, 2, 1, element), *NO_SYNC)
    for count in (0, 30, 3000):
        x, u = (whole_numbers(rng, (size, 3), element) for size in (41, count))
        ids = rng.integers(0, 41, count)
        assert_both(run, x, (ids, u), scattered(kind, x, ids, u))


@pytest.mark.parametrize(("kind", "negative"), [("min", [1, 1, 1]), ("max", [0, 0, 1])])
def test_negative_zero_is_below_zero(build, kind, negative):
    x, u = np.array([0, -0.0, -0.0], np.float32), np.array([-0.0, 0, -0.0], np.float32)
    (y,) = build(scatter(kind, 1, 1), *NO_SYNC)(x, x.copy(), np.arange(3), u)
    assert_same(np.signbit(y), np.array(negative, bool))


@pytest.mark.parametrize("options", ["", "atomic"])
@pytest.mark.parametrize(("element", "large", "even"), [("f16", 60000, 2048), ("bf16", 2**20, 256)])
def test_narrow_floats_are_rounded_once(build, element, large, even, options):
    run = build(scatter("add", 2, 1, element, options=f"axis 1 {options}"), *NO_SYNC)
    x, u = np.array([[-large, -even]]), np.array([[large, large, even, 1]])
    x, u = x.astype(ELEMENTS[element]), u.astype(ELEMENTS[element])
    assert_both(run, x, (np.array([0, 0, 1, 1]), u), np.array([[large, 1]]))


@pytest.mark.parametrize("mode", ["raise", "clip", "wrap"])
@pytest.mark.parametrize(("kind", "index_rank"), [("add", 1), ("set", 1), ("max", 2)])
def test_scatter_names_the_elements_that_take_does(build, rng, kind, index_rank, mode):
    run = build(scatter(kind, 2, index_rank, options=f"mode {mode}"), *NO_SYNC)
    reach = 7 if mode == "raise" else 30
    x, u = whole_numbers(rng, (7, 3)), whole_numbers(rng, (40, 3))
    ids = rng.integers(-reach, reach, u.shape[:index_rank])
    rows = np.take(np.arange(7), ids, mode=mode)
    where = rows if index_rank == 1 else (rows, np.arange(3))
    assert_both(run, x, (ids, u), scattered(kind, x, where, u))
    with pytest.raises(Error, match="is out of range for an axis of size 0"):
        run(x[:0], x[:0].copy(), ids, u)


def test_a_hot_index_sums_to_the_same_bits(build):
    run = build(scatter("add", 1, 1), *NO_SYNC)
    x, ids, u = np.ones(3, np.float32), np.ones(60_000, np.int64), np.sin(np.arange(60_000))
    results = [run(x, x.copy(), ids, u.astype(np.float32))[0] for _ in range(20)]
    assert len({result.tobytes() for result in results}) == 1
    assert_close(results[0], [1, 1 + u.sum(), 1], 1e-3)


@pytest.mark.parametrize("kind", ["set", "add", "max"])
def test_scatter_of_survivors_changes_nothing_after_a_bad_index(build, rng, kind):
    body = f"""%i = graph.boolean_mask %ids[%mask] : {IDS}, {MASK} -> {IDS}
    %u = graph.boolean_mask %rows[%mask] : {M}, {MASK} -> {M}
    graph.scatter {kind} %s[%i], %u : {state(2, "f32")}, {IDS}, {M}
    graph.write %later, %rows : {state(2, "f32")}"""
    arguments = {"s": state(2, "f32"), "ids": IDS, "rows": M, "mask": MASK}
    run = build(program({**arguments, "later": state(2, "f32")}, body), *NO_SYNC)
    x, later = whole_numbers(rng, (90, 4)), np.zeros((5000, 4), np.float32)
    for bad in (-91, 90, 2**40):
        s, ids = x.copy(), np.full(5000, bad)
        ids[::2] = 3
        with pytest.raises(Error, match=f"4:5: graph.scatter: index {bad} is out of range"):
            run(s, ids, later + np.nan, np.ones(5000, bool), later)
        assert_same(s, x)
        assert not later.any()
    for kept in (0.002, 0, 1):
        ids, rows = rng.integers(0, 90, 5000), whole_numbers(rng, (5000, 4))
        s, mask = x.copy(), rng.random(5000) < kept
        run(s, ids, rows, mask, later)
        assert_same(s, scattered(kind, x, ids[mask], rows[mask]))


def test_a_scatter_into_zeros_is_seen_by_what_follows(build):
    body = f"""%zeros = tensor.empty() : tensor<4xi64>
    %counts = graph.scatter add %zeros[%i], %i : tensor<4xi64>, {IDS}, {IDS} -> tensor<4xi64>
    %y = arith.subi %zeros, %counts : tensor<4xi64>"""
    run = build(program({"i": IDS}, body, y="tensor<4xi64>"), *NO_SYNC)
    for _ in range(2):
        assert_same(run(np.array([3, 1, 3]))[0], [0, -1, 0, -6])


def test_a_value_read_before_a_scatter_keeps_its_elements(build):
    body = f"""%before = graph.read %s : {state(1, "f32")}
    graph.scatter add %s[%i], %u : {state(1, "f32")}, {IDS}, {V}
    graph.scatter add %s[%i], %u : {state(1, "f32")}, {IDS}, {V}
    %y = arith.negf %before : {V}"""
    arguments = {"s": state(1, "f32") + " {graph.host}", "i": IDS, "u": V}
    s = np.array([1, 2], np.float32)
    (y,) = build(program(arguments, body, y=V), *NO_SYNC)(s, np.array([1]), s[:1].copy())
    assert (y.tolist(), s.tolist()) == ([-1, -2], [1, 4])


@pytest.mark.parametrize(("mask_rank", "row"), [(1, (2,)), (2, ()), (0, (3,))])
def test_boolean_mask_grad(build, rng, mask_rank, row):
    mask, g = tensor(mask_rank, "i1"), tensor(1 + len(row), "f32")
    rank, arguments = mask_rank + len(row), {"g": g, "mask": mask}
    body = f"%y = graph.boolean_mask_grad %g[%mask] : {g}, {mask} -> {tensor(rank, 'f32')}"
    plain = build(program(arguments, body, y=tensor(rank, "f32")), *NO_SYNC)
    op = "graph.boolean_mask_grad %g[%mask] into TARGET"
    into = build(both_forms(op, rank, "f32", arguments, f"{g}, {mask}, TARGET"), *NO_SYNC)
    for length, kept in [(9000, 1), (9000, 0.01), (0, 1), (1, 1), (300, 0), (4097, 0.5)]:
        chosen = np.asarray(rng.random((length, 3)[:mask_rank]) < kept)
        x = whole_numbers(rng, chosen.shape + row)
        rows, expected = whole_numbers(rng, x[chosen].shape), np.zeros_like(x)
        expected[chosen] = rows
        assert_same(plain(rows, chosen)[0], expected)
        assert_both(into, x, (rows, chosen), x + expected)

        s, surplus = x.copy(), np.ones((len(rows) + 1, *row), np.float32)
        with pytest.raises(Error, match=f"2:6: .*_grad: .* one is {len(rows)} and axis 0 of"):
            into(x, s, surplus, chosen)
        assert_same(s, x)


def test_boolean_mask_grad_accumulates(build):
    body = f"""%first = graph.boolean_mask_grad %g[%a] : {M}, {MASK} -> {M}
    %both = graph.boolean_mask_grad %g[%b] into %first : {M}, {MASK}, {M} -> {M}"""
    run = build(program({"g": M, "a": MASK, "b": MASK}, body, first=M, both=M), *NO_SYNC)
    a, b = np.array([[1, 0, 1], [1, 1, 0]], bool)
    assert run(np.array([[1, 2], [3, 4]], np.float32), a, b)[0].tolist() == [[1, 2], [0, 0], [3, 4]]
    assert run(np.ones((2, 1), np.float32), a, b)[1].tolist() == [[2], [1], [1]]


def assign(rank, mask_rank, value, start=0):
    mask = tensor(mask_rank, "i1")
    op = f"graph.boolean_mask_assign TARGET[%mask], %v start_axis {start}"
    return both_forms(op, rank, "f32", {"mask": mask, "v": value}, f"TARGET, {mask}, {value}")


@pytest.mark.parametrize(("rank", "value"), [(2, "f32"), (2, "tensor<1xf32>"), (2, V), (0, V)])
def test_boolean_mask_assign(build, rng, rank, value):
    run = build(assign(rank, rank, value), *NO_SYNC)
    for rows, kept in [(9000, 1), (9000, 0.01), (0, 1), (1, 1), (300, 0), (4097, 0.5)]:
        x = np.asarray(whole_numbers(rng, (rows, 5)[:rank]))
        mask = np.asarray(rng.random(x.shape) < kept)
        count = int(mask.sum())
        for shape in {"f32": [()], V: [1, count]}.get(value, [1]):
            v = np.asarray(rng.standard_normal(shape, np.float32))
            assert_both(run, x, (mask, v), scattered("set", x, mask, v))
        if value == V:
            s, message = x.copy(), f"cannot assign {count + 2} values to {count} places"
            with pytest.raises(Error, match=f"2:6: graph.boolean_mask_assign: {message}"):
                run(x, s, mask, np.ones(count + 2, np.float32))
            assert_same(s, x)


@pytest.mark.parametrize(("value_rank", "start"), [(1, 1), (3, 1), (3, -3)])
def test_boolean_mask_assign_from_a_later_axis(build, rng, value_rank, start):
    run = build(assign(4, 2, tensor(value_rank, "f32"), start), *NO_SYNC)
    x = whole_numbers(rng, (3, 20, 6, 4))
    for kept in (0.4, 0):
        mask = rng.random((20, 6)) < kept
        for shape in [(3, mask.sum(), 4), (1, mask.sum(), 1), (3, 1, 4)]:
            v = rng.standard_normal(shape[-value_rank:], np.float32)
            assert_both(run, x, (mask, v), scattered("set", x, np.s_[:, mask], v))
    with pytest.raises(Error, match="cannot assign 2 values to 4 places"):
        run(x, x.copy(), mask, np.ones((1, 1, 2)[-value_rank:], np.float32))


def test_survivors_go_back_to_their_places(build, rng):
    body = f"""%rows = graph.boolean_mask %x[%outer] : {M}, {MASK} -> {M}
    %inner = graph.boolean_mask %mask[%outer] : {MASK}, {MASK} -> {MASK}
    %kept = graph.boolean_mask %rows[%inner] : {M}, {MASK} -> {M}
    %v = arith.negf %kept : {M}
    %assigned = graph.boolean_mask_assign %rows[%inner], %v : {M}, {MASK}, {M} -> {M}
    %spread = graph.boolean_mask_grad %v[%inner] : {M}, {MASK} -> {M}"""
    arguments = {"x": M, "outer": MASK, "mask": MASK}
    run = build(program(arguments, body, assigned=M, spread=M), *NO_SYNC)
    everything = np.ones(5000, bool)
    run(np.full((5000, 3), np.nan, np.float32), everything, everything)
    for kept in (0.01, 0, 0.7):
        x, outer, mask = whole_numbers(rng, (5000, 3)), *(rng.random((2, 5000)) < [[kept], [0.5]])
        assigned, spread = run(x, outer, mask)
        assert_same(assigned, np.where(mask[:, None], -x, x)[outer])
        assert_same(spread, np.where(mask[:, None], -x, 0)[outer])
