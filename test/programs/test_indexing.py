import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.elements import ELEMENTS
from support.spelling import NO_SYNC, program, state, tensor

IDS, MASK = tensor(1, "i64"), tensor(1, "i1")


def take(rank, index_rank, options, index="i64", element="f32"):
    source, indices = tensor(rank, element), tensor(index_rank, index)
    result = tensor(rank - 1 + index_rank, element)
    body = f"%y = graph.take %x[%i] {options} : {source}, {indices} -> {result}"
    return program({"x": source, "i": indices}, body, y=result)


def nonzero(rank, element):
    source, result = tensor(rank, element), f"tensor<?x{rank}xi64>"
    return program({"x": source}, f"%y = graph.nonzero %x : {source} -> {result}", y=result)


@pytest.mark.parametrize("mode", ["raise", "clip", "wrap"])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize(("index", "shape"), [("i64", (9,)), ("i32", (2, 4)), ("i64", ())])
def test_take(build, rng, mode, axis, index, shape):
    run = build(take(3, len(shape), f"axis {axis} mode {mode}", index), *NO_SYNC)
    for source_shape in [(5, 6, 8), (5, 6, 7), (1, 1, 1)]:
        x = rng.standard_normal(source_shape, np.float32)
        reach = x.shape[axis] * (1 if mode == "raise" else 3)
        indices = np.asarray(rng.integers(-reach, reach, shape), index.replace("i", "int"))
        assert_same(run(x, indices)[0], np.take(x, indices, axis, mode=mode))


@pytest.mark.parametrize("mode", ["raise", "clip", "wrap"])
def test_take_from_an_empty_axis_needs_empty_indices(build, mode):
    run = build(take(2, 1, f"mode {mode}"))
    x = np.zeros((0, 4), np.float32)
    assert_same(run(x, np.zeros(0, np.int64))[0], x)
    with pytest.raises(Error, match="index 2 is out of range for an axis of size 0"):
        run(x, np.array([2]))


def test_take_checks_indices_even_when_rows_are_empty(build):
    with pytest.raises(Error, match="index 5 is out of range for an axis of size 3"):
        build(take(2, 1, ""))(np.zeros((3, 0), np.float32), np.array([1, 5]))


def test_take_moves_the_bits_of_every_element_type(build, rng):
    tables = {f"x{n}": tensor(2, element) for n, element in enumerate(ELEMENTS)}
    body = "\n".join(f"%y{x} = graph.take %{x}[%i] : {t}, {IDS} -> {t}" for x, t in tables.items())
    results = {f"y{x}": type_ for x, type_ in tables.items()}
    run = build(program({"i": IDS, **tables}, body, **results), *NO_SYNC)
    for width in (4, 3):
        ids = rng.integers(-50, 50, 300)
        values = rng.choice([0, -0.0, 1, 77, np.nan], (50, width))
        with np.errstate(invalid="ignore"):
            inputs = [values.astype(dtype) for dtype in ELEMENTS.values()]
        for result, x in zip(run(ids, *inputs), inputs, strict=True):
            assert (result.dtype, result.tobytes()) == (x.dtype, x[ids].tobytes())


def test_take_of_the_extreme_indices(build):
    x, ids = np.arange(7, dtype=np.float32), np.array([-(2**63), 2**63 - 1, -7, 7])
    assert build(take(1, 1, "mode clip"))(x, ids)[0].tolist() == [0, 6, 0, 6]
    assert build(take(1, 1, "mode wrap"))(x, ids)[0].tolist() == (ids % 7).tolist()


@pytest.mark.parametrize("mode", ["raise", "clip", "wrap"])
def test_take_among_survivors(build, rng, mode):
    body = f"""%table = graph.boolean_mask %x[%rows] : {IDS}, {MASK} -> {IDS}
    %i = graph.boolean_mask %ids[%mask] : {IDS}, {MASK} -> {IDS}
    %y = graph.take %table[%i] mode {mode} : {IDS}, {IDS} -> {IDS}"""
    run = build(program({"x": IDS, "rows": MASK, "ids": IDS, "mask": MASK}, body, y=IDS), *NO_SYNC)
    everything = np.ones(5000, bool)
    run(np.full(5000, 2**60), everything, np.full(5000, 4999), everything)
    for kept in (0.01, 0, 1):
        x, rows, mask = rng.integers(0, 99, 5000), rng.random(5000) < 0.01, rng.random(5000) < kept
        reach = rows.sum() * (1 if mode == "raise" else 3)
        ids = np.where(mask, rng.integers(-reach, reach, 5000), 2**60)
        assert_same(run(x, rows, ids, mask)[0], np.take(x[rows], ids[mask], mode=mode))


def test_a_bad_index_stops_later_updates(build):
    body = f"""%y = graph.take %x[%i] : {IDS}, {IDS} -> {IDS}
    graph.write %s, %y : {state(1, "i64")}"""
    run = build(program({"x": IDS, "i": IDS, "s": state(1, "i64")}, body), *NO_SYNC)
    x, s = np.array([5, 6, 7]), np.array([0])
    for bad in (3, -4, 2**32, -(2**63)):
        with pytest.raises(Error, match=f"2:6: graph.take: index {bad} is out of range"):
            run(x, np.array([bad]), s)
        assert s[0] == 0
    run(x, np.array([0]), s)
    assert s[0] == 5


# Above 32,768 floats, a first kernel marks them. Above rank 4, a nest finds the coordinates.
NONZERO_SHAPES = {
    0: [()],
    1: [(0,), (1,), (4095,), (4096,), (4097,), (32_768,), (32_769,), (300_000,)],
    2: [(3, 0), (0, 3), (40, 7), (1, 5000), (5000, 9)],
    4: [(2, 3, 4, 5), (3, 0, 1, 2)],
    6: [(2, 3, 1, 4, 2, 2)],
}


@pytest.mark.parametrize("rank", NONZERO_SHAPES)
def test_nonzero(build, rng, rank):
    run = build(nonzero(rank, "f32"), *NO_SYNC)
    for shape in NONZERO_SHAPES[rank]:
        for choices in ([2], [0, -0.0, 1, np.nan, -np.inf, 1e-45], [0]):
            x = np.asarray(rng.choice(choices, shape), np.float32)
            assert_same(run(x)[0], np.argwhere(x))


@pytest.mark.parametrize("element", ["i1", "ui8", "bf16", "complex<f32>"])
def test_nonzero_of_other_elements(build, rng, element):
    choices = [0, -0.0, 1j, 1] if "complex" in element else [0, -0.0, 128]
    x = rng.choice(choices, (9, 30)).astype(ELEMENTS[element])
    assert_same(build(nonzero(2, element), *NO_SYNC)(x)[0], np.argwhere(x != 0))


FLOAT_PREDICATES = {
    "olt": np.less,
    "oge": np.greater_equal,
    "une": np.not_equal,
    "ule": lambda x, y: ~(x > y),
}


@pytest.mark.parametrize(
    ("element", "compare", "predicates"),
    [("f32", "cmpf", FLOAT_PREDICATES), ("i64", "cmpi", {"sle": np.less_equal, "eq": np.equal})],
)
def test_selection_by_a_bound_on_either_side(build, rng, element, compare, predicates):
    numbers, lines, results = tensor(1, element), [], {}
    for name in predicates:
        for side, operands in enumerate([f"%x{name}0, %b{name}0", f"%b{name}1, %x{name}1"]):
            key = f"{name}{side}"
            lines += [
                f"%n{key} = tensor.dim %x{key}, %c0 : {numbers}",
                f"%b{key} = tensor.splat %bound[%n{key}] : {numbers}",
                f"%m{key} = arith.{compare} {name}, {operands} : {numbers}",
                f"%{key} = graph.nonzero %m{key} : {MASK} -> tensor<?x1xi64>",
            ]
            results[key] = "tensor<?x1xi64>"
    arguments = {f"x{key}": numbers for key in results} | {"bound": element}
    body = "\n".join(["%c0 = arith.constant 0 : index", *lines])
    run = build(program(arguments, body, **results), *NO_SYNC)
    choices = [-1, 0, 1, 2] + [np.nan] * (element == "f32")
    for size in (0, 77, 50_000):
        x, bound = (
            rng.choice(choices, size).astype(ELEMENTS[element]),
            np.ones((), ELEMENTS[element]),
        )
        masks = [holds(*pair) for holds in predicates.values() for pair in [(x, bound), (bound, x)]]
        for result, mask in zip(run(*[x] * len(masks), bound), masks, strict=True):
            assert_same(result, np.argwhere(mask))


def test_a_replayed_selection_has_no_stale_tail(build):
    body = """%where = graph.nonzero %x : tensor<3xi64> -> tensor<?x1xi64>
    %y = graph.take %x[%where] : tensor<3xi64>, tensor<?x1xi64> -> tensor<?x1xi64>"""
    source = program({"x": "tensor<3xi64>"}, body, where="tensor<?x1xi64>", y="tensor<?x1xi64>")
    run = build(source, *NO_SYNC)
    for x in np.array([[0, 0, 0], [1, 1, 1], [0, 5, 0], [0, 0, 0], [4, 0, 0]]):
        where, y = run(x)
        assert_same(where, np.argwhere(x))
        assert_same(y, x[where])


def test_coordinates_among_survivors(build, rng):
    rows = tensor(2, "f32")
    body = f"""%kept = graph.boolean_mask %x[%mask] : {rows}, {MASK} -> {rows}
    %where = graph.nonzero %kept : {rows} -> tensor<?x2xi64>
    %grid = graph.index_array %kept : {rows} -> tensor<?x?x2xi64>"""
    results = {"where": "tensor<?x2xi64>", "grid": "tensor<?x?x2xi64>"}
    run = build(program({"x": rows, "mask": MASK}, body, **results), *NO_SYNC)
    run(np.full((9000, 5), np.nan, np.float32), np.ones(9000, bool))
    for kept in (0.002, 0, 0.9):
        x, mask = rng.integers(0, 2, (9000, 5)).astype(np.float32), rng.random(9000) < kept
        where, grid = run(x, mask)
        assert_same(where, np.argwhere(x[mask]))
        assert_same(grid, np.moveaxis(np.indices(x[mask].shape), 0, -1))


@pytest.mark.parametrize(("rank", "axes"), [(0, None), (2, [1, 0]), (3, [-1, 0, 2, 2]), (1, [])])
def test_index_array(build, rank, axes):
    source, result = tensor(rank, "f32"), tensor(rank + 1, "i64")
    body = (
        f"%y = graph.index_array %x {'' if axes is None else f'axes {axes}'} : {source} -> {result}"
    )
    run = build(program({"x": source}, body, y=result), *NO_SYNC)
    for shape in [(2, 2, 2), (300, 1, 7), (0, 3, 1)]:
        expected = np.moveaxis(np.indices(shape[:rank]), 0, -1)[..., np.array(axes or [], int)]
        assert_same(run(np.zeros(shape[:rank], np.float32))[0], expected)


def boolean_mask(rank, mask_rank):
    source, mask = tensor(rank, "i32"), tensor(mask_rank, "i1")
    result = tensor(rank - mask_rank + 1, "i32")
    body = f"%y = graph.boolean_mask %x[%mask] : {source}, {mask} -> {result}"
    return program({"x": source, "mask": mask}, body, y=result)


@pytest.mark.parametrize(("rank", "mask_rank"), [(1, 1), (3, 1), (2, 2), (3, 2), (0, 0), (2, 0)])
def test_boolean_mask(build, rng, rank, mask_rank):
    run = build(boolean_mask(rank, mask_rank), *NO_SYNC)
    for rows, kept in [(0, 0.5), (1, 1), (300, 0), (4097, 1), (70_001, 0.001), (70_001, 0.3)]:
        x = np.asarray(rng.integers(0, 99, (rows, 3, 4)[:rank], np.int32))
        mask = np.asarray(rng.random(x.shape[:mask_rank]) < kept)
        assert_same(run(x, mask)[0], x[mask])
    if mask_rank > 0:
        with pytest.raises(Error, match="0 of 'x' is 70001 and axis 0 of 'mask' is 70000"):
            run(x, mask[1:])


def test_a_mean_and_a_sum_of_what_a_mask_keeps(build):
    rows = "tensor<?x2xf32>"
    body = f"""%kept = graph.boolean_mask %x[%mask] : tensor<3x2xf32>, tensor<3xi1> -> {rows}
    %zeros = tensor.empty() : tensor<2xf32>
    %sum = linalg.reduce {{ arith.addf }} ins(%kept : {rows}) outs(%zeros : tensor<2xf32>)
        dimensions = [0]
    %c0 = arith.constant 0 : index
    %k = tensor.dim %kept, %c0 : {rows}
    %count = graph.convert %k : index -> f32
    %counts = tensor.splat %count : tensor<2xf32>
    %mean = arith.divf %sum, %counts : tensor<2xf32>"""
    results = {"kept": rows, "sum": "tensor<2xf32>", "mean": "tensor<2xf32>"}
    run = build(
        program({"x": "tensor<3x2xf32>", "mask": "tensor<3xi1>"}, body, **results), *NO_SYNC
    )
    for column, mean in [([2, -1, 4], 3), ([-1, -1, 5], 5)]:
        x = np.array([column, column], np.float32).T
        assert run(x, x[:, 0] > 0)[2].tolist() == [mean, mean]
    kept, total, _ = run(np.ones((3, 2), np.float32), np.zeros(3, bool))
    assert (kept.shape, total.tolist()) == ((0, 2), [0, 0])


@pytest.fixture(params=[2**31 - 1, 2**31 + 8])
def huge(request, device):
    """A count of elements at which 32-bit offsets fail."""
    if device != "cuda":
        pytest.skip("too large for a machine with no GPU")
    return request.param


def test_nonzero_past_32_bits(build, huge):
    x = np.zeros(huge, bool)
    x[[0, -1]] = True
    assert build(nonzero(1, "i1"), *NO_SYNC)(x)[0].tolist() == [[0], [huge - 1]]


def test_take_past_32_bits(build, huge):
    x = np.zeros(huge, np.int8)
    x[[0, -2, -1]] = 1, 2, 3
    elements = build(take(1, 1, "", element="i8"), *NO_SYNC)
    assert elements(x, np.array([huge - 1, -huge, -2, 5]))[0].tolist() == [3, 1, 2, 0]
    # The result is as large as the source, and its rows are in reverse.
    rows = x.reshape(2 - huge % 2, -1)
    (y,) = build(take(2, 1, "", element="i8"), *NO_SYNC)(rows, np.arange(len(rows))[::-1])
    assert (y.shape, np.count_nonzero(y)) == (rows.shape, 3)
    assert (y[-1, 0], y[0, -2], y[0, -1]) == (1, 2, 3)


@pytest.mark.parametrize(("element", "dtype"), [("i32", np.int32), ("i64", np.int64)])
def test_unique(build, rng, element, dtype):
    source, result = tensor(2, element), tensor(1, element)
    run = build(f"""func.func @f(%ids: {source}) -> {result} {{
      %0 = graph.unique %ids : {source} -> {result}
      return %0 : {result}
    }}""")
    limits = np.iinfo(dtype)
    for shape in [(0, 3), (1, 1), (40, 26), (3000, 26)]:
        for low, high in [(7, 8), (-50, 5000), (limits.min, limits.max)]:
            ids = rng.integers(low, high, shape, dtype)
            assert_same(run(ids)[0], np.unique(ids))


@pytest.mark.parametrize(
    "index",
    [
        "arith.shrui %ids, %wide : tensor<2xi32>",
        "arith.fptoui %negative : tensor<2xf32> to tensor<2xi32>",
        "arith.muli %huge, %huge overflow<nsw> : tensor<2xi32>",
    ],
)
def test_an_index_that_llvm_would_leave_undefined_is_still_checked(build, index):
    run = build(f"""func.func @f(%x: tensor<?xf32>, %ids: tensor<2xi32>) -> tensor<2xf32> {{
      %wide = arith.constant dense<32> : tensor<2xi32>
      %huge = arith.constant dense<65536> : tensor<2xi32>
      %negative = arith.constant dense<-1.0> : tensor<2xf32>
      %zeros = {index}
      %0 = graph.take %x[%zeros] : tensor<?xf32>, tensor<2xi32> -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }}""")
    ids = np.array([5, 9], np.int32)
    assert_same(run(np.array([7, 8], np.float32), ids)[0], np.array([7, 7], np.float32))
    with pytest.raises(Error, match="index 0 is out of range"):
        run(np.zeros(0, np.float32), ids)
