import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.elements import ELEMENTS
from support.running import Context, compile_text, window
from support.spelling import NO_SYNC


def program(equation, factor="f32", result="f32", *, from_zero=False, masked=""):
    """Takes a, b, outs and a mask, which selects along the loop named `masked`."""
    axes = equation.replace("->", ",").split(",")
    elements = [factor, factor, result]
    types = [f"tensor<{'?x' * len(each)}{e}>" for each, e in zip(axes, elements, strict=True)]
    op, loops = ("batch_matmul", "b, m, n, k") if "b" in equation else ("matmul", "m, n, k")
    maps = ", ".join(f"affine_map<({loops}) -> ({', '.join(each)})>" for each in axes)
    names, lines = ["%a", "%b", "%c"], []
    if masked:
        lines.append("%where = graph.nonzero %keep : tensor<?xi1> -> tensor<?x1xi64>")
        lines.append("%ids = tensor.collapse_shape %where [[0, 1]]")
        lines.append("    : tensor<?x1xi64> into tensor<?xi64>")
    for i, (each, spelled) in enumerate(zip(axes, types, strict=True)):
        if masked and masked in each:
            lines.append(f"%kept{i} = graph.take {names[i]}[%ids] axis {each.index(masked)}")
            lines.append(f"    : {spelled}, tensor<?xi64> -> {spelled}")
            names[i] = f"%kept{i}"
    if from_zero:
        lines.append(f"%zero = arith.constant 0.0 : {result}")
        lines.append(f"%zeros = linalg.fill ins(%zero : {result})")
        lines.append(f"    outs({names[2]} : {types[2]}) -> {types[2]}")
        names[2] = "%zeros"
    body = "\n".join(lines)
    return f"""
    func.func @f(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}, %keep: tensor<?xi1>)
        -> {types[2]} {{
      {body}
      %y = linalg.{op} indexing_maps = [{maps}]
          ins({names[0]}, {names[1]} : {types[0]}, {types[1]})
          outs({names[2]} : {types[2]}) -> {types[2]}
      return %y : {types[2]}
    }}"""


def operands(rng, equation, sizes, factor="f32", result="f32"):
    """Small integers, whose sums are exact in f32 in any order."""
    lengths = dict(zip("bmnk", sizes, strict=True))
    axes = equation.replace("->", ",").split(",")
    return [
        rng.integers(-3, 4, [lengths[axis] for axis in each]).astype(ELEMENTS[element])
        for each, element in zip(axes, [factor, factor, result], strict=True)
    ]


def reference(equation, a, b, c, *, from_zero=False):
    factors, result = equation.split("->")
    start = np.zeros(c.shape) if from_zero else np.float64(c)
    ones = np.ones(c.shape)
    product = np.einsum(f"{factors},{result}->{result}", np.float64(a), np.float64(b), ones)
    return (start + product).astype(c.dtype)


def compressed(equation, axis, keep, arrays):
    return [
        np.compress(keep, each, axes.index(axis)) if axis in axes else each
        for each, axes in zip(arrays, equation.replace("->", ",").split(","), strict=True)
    ]


ALL = np.ones(0, bool)
SIZES = [(2, 5, 7, 3), (1, 1, 1, 1), (3, 65, 64, 130), (2, 0, 4, 4), (2, 4, 0, 4), (2, 4, 4, 0)]


@pytest.mark.parametrize(
    "equation",
    [
        "mk,kn->mn",
        "km,nk->mn",
        "k,kn->mn",
        "bmk,bnk->bmn",
        "bkm,kn->bmn",
        "mk,bkn->bmn",
        "bmk,k->bmn",
    ],
)
def test_every_layout_serves_every_size(build, rng, equation):
    run = build(program(equation), *NO_SYNC)
    for sizes in [*SIZES, (0, 2, 2, 2), SIZES[0]]:
        a, b, c = operands(rng, equation, sizes)
        assert_same(run(a, b, c, ALL)[0], reference(equation, a, b, c))


@pytest.mark.parametrize(
    ("factor", "result", "from_zero"),
    [
        ("f64", "f64", True),
        ("f16", "f16", True),
        ("f16", "f32", True),
        ("bf16", "bf16", False),
        ("f32", "f64", False),
        ("i32", "i32", False),
    ],
)
def test_every_type_is_rounded_once(build, rng, factor, result, from_zero):
    equation = "mk,kn->mn"
    run = build(program(equation, factor, result, from_zero=from_zero), *NO_SYNC)
    for sizes in [*SIZES, (1, 8, 16, 4096)]:
        a, b, c = (abs(each) for each in operands(rng, equation, sizes, factor, result))
        assert_same(run(a, b, c, ALL)[0], reference(equation, a, b, c, from_zero=from_zero))


def test_f32_keeps_all_its_bits(build, rng):
    run = build(program("mk,kn->mn", from_zero=True), *NO_SYNC)
    a, identity = rng.standard_normal((256, 256), np.float32), np.eye(256, dtype=np.float32)
    assert_same(run(a, identity, np.full_like(a, np.nan), ALL)[0], a)
    a[3, 5] = np.nan
    assert_same(np.isnan(run(a, identity, a, ALL)[0]).any(1), np.arange(256) == 3)


@pytest.mark.parametrize(
    ("equation", "axis"),
    [
        ("mk,kn->mn", "m"),
        ("km,kn->mn", "m"),
        ("km,kn->mn", "k"),
        ("mk,nk->mn", "n"),
        ("bmk,bkn->bmn", "b"),
        ("bmk,kn->bmn", "m"),
    ],
)
def test_a_size_on_the_device_needs_no_sync_and_ignores_its_tail(build, rng, equation, axis):
    from_zero = axis != "n"
    run = build(program(equation, from_zero=from_zero, masked=axis), *NO_SYNC)
    given = operands(rng, equation, [200 if each == axis else 6 for each in "bmnk"])
    run(*(np.full_like(each, np.nan) for each in given), np.ones(200, bool))
    for count in [3, 0, 1, 65, 200]:
        keep = rng.permutation(200) < count
        kept = compressed(equation, axis, keep, given)
        assert_same(run(*given, keep)[0], reference(equation, *kept, from_zero=from_zero))


@pytest.mark.parametrize(
    ("equation", "axis", "element"),
    [
        ("mk,nk->mn", "m", "bf16"),
        ("mk,kn->mn", "m", "f16"),
        ("km,kn->mn", "k", "bf16"),
        ("km,nk->mn", "n", "f16"),
        ("mk,nk->mn", "m", "f32"),
    ],
)
def test_whole_vectors_follow_a_size_on_the_device(build, rng, equation, axis, element):
    run = build(program(equation, element, "f32", from_zero=True, masked=axis), *NO_SYNC)
    given = operands(rng, equation, [1200 if each == axis else 264 for each in "bmnk"], element)
    for count in [1200, 8, 0, 131, 1096]:
        keep = rng.permutation(1200) < count
        a, b, _ = compressed(equation, axis, keep, given)
        left, right, _ = equation.replace("->", ",").split(",")
        a, b = np.float32(a if left == "mk" else a.T), np.float32(b if right == "kn" else b.T)
        assert_same(run(*given, keep)[0], a @ b)


def test_an_odd_depth_of_narrow_floats_is_padded_with_zeros(build, rng):
    source = program("mk,nk->mn", "bf16", "f32", from_zero=True).replace("?x?xbf16", "?x13xbf16")
    run = build(source, *NO_SYNC)
    a, b, c = operands(rng, "mk,nk->mn", (1, 5, 7, 13), "bf16")
    a[2, -1], b[:, -1] = np.inf, 1
    assert_same(run(a, b, c, ALL)[0], reference("mk,nk->mn", a, b, c, from_zero=True))


def test_unequal_inner_sizes_are_refused(build, rng):
    run = build(program("mk,kn->mn"), *NO_SYNC)
    a, b, c = operands(rng, "mk,kn->mn", (1, 2, 3, 4))
    with pytest.raises(Error, match=r"linalg.matmul: sizes must be equal, .* 4 .* 3"):
        run(a, b[:3], c, ALL)
    assert_same(run(a, b, c, ALL)[0], c + a @ b)


@pytest.mark.parametrize("graphs", [True, False])
def test_operands_may_move_and_lose_their_alignment(device, rng, graphs):
    source = program("mk,kn->mn", "f16", "f16", from_zero=True)
    context = Context(compile_text(source, *NO_SYNC), device, graphs)
    room, b, c = operands(rng, "mk,kn->mn", (1, 128, 64, 64), "f16", "f16")
    memory, *others = context.upload(room, b, c[:64], ALL)
    for start in [0, 128, 256, 1, 8, 2, 3, 0]:
        a = room.ravel()[start : start + 64 * 64].reshape(64, 64)
        (product,) = context.step(window(memory, 2 * start, a.shape), *others)
        assert_same(product, reference("mk,kn->mn", a, b, c[:64], from_zero=True))


@pytest.mark.parametrize("graphs", [True, False])
def test_products_run_inside_a_branch_in_a_loop(device, rng, graphs):
    source = """!matrix = tensor<?x?xf64>
    func.func @f(%x: !matrix, %w: !matrix, %rounds: index) -> !matrix {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %y = scf.for %i = %c0 to %rounds step %c1 iter_args(%z = %x) -> !matrix {
        %is_due = arith.cmpi ne, %i, %c1 : index
        %next = scf.if %is_due -> !matrix {
          %sum = linalg.matmul ins(%z, %w : !matrix, !matrix) outs(%z : !matrix) -> !matrix
          scf.yield %sum : !matrix
        } else {
          scf.yield %z : !matrix
        }
        scf.yield %next : !matrix
      }
      return %y : !matrix
    }"""
    run = Context(compile_text(source, *NO_SYNC), device, graphs).run
    for size, rounds, products in [(8, 4, 3), (8, 0, 0), (33, 2, 1), (0, 3, 2), (8, 3, 2)]:
        x, w, _ = operands(rng, "mk,kn->mn", (1, 5, size, size), "f64")
        assert_same(run(x, w, rounds)[0], x @ np.linalg.matrix_power(np.eye(size) + w, products))


@pytest.mark.parametrize("graphs", [True, False])
def test_a_count_is_followed_inside_a_branch(device, rng, graphs):
    source = """!matrix = tensor<?x?xf32>
    func.func @f(%x: !matrix, %w: !matrix, %keep: tensor<?xi1>, %is_due: i1) -> !matrix {
      %kept = graph.boolean_mask %x[%keep] : !matrix, tensor<?xi1> -> !matrix
      %y = scf.if %is_due -> !matrix {
        %sum = linalg.matmul ins(%kept, %w : !matrix, !matrix) outs(%kept : !matrix) -> !matrix
        scf.yield %sum : !matrix
      } else {
        scf.yield %kept : !matrix
      }
      return %y : !matrix
    }"""
    run = Context(compile_text(source, *NO_SYNC), device, graphs).run
    x, w, _ = operands(rng, "mk,kn->mn", (1, 200, 300, 300))
    for count, is_due in [(70, True), (70, False), (0, True), (200, True)]:
        keep = rng.permutation(200) < count
        assert_same(run(x, w, keep, is_due)[0], x[keep] + is_due * (x[keep] @ w))
