import numpy as np
import pytest

from support.checks import assert_close, assert_same
from support.elements import ELEMENTS
from support.running import Context, compile_text, window

# Each has its body, the type of its result, and its reference.
OPS = [
    ("complex.abs %z : !z", "!part", lambda z, _: np.abs(z)),
    ("complex.add %z, %w : !z", "!z", np.add),
    ("complex.angle %z : !z", "!part", lambda z, _: np.angle(z)),
    ("complex.conj %z : !z", "!z", lambda z, _: z.conj()),
    ("complex.cos %z : !z", "!z", lambda z, _: np.cos(z)),
    ("complex.div %z, %w : !z", "!z", np.divide),
    ("complex.eq %z, %w : !z", "i1", np.equal),
    ("complex.exp %z : !z", "!z", lambda z, _: np.exp(z)),
    ("complex.expm1 %z : !z", "!z", lambda z, _: np.expm1(z)),
    ("complex.im %z : !z", "!part", lambda z, _: z.imag),
    ("complex.log %z : !z", "!z", lambda z, _: np.log(z)),
    ("complex.log1p %z : !z", "!z", lambda z, _: np.log1p(z)),
    ("complex.mul %z, %w : !z", "!z", np.multiply),
    ("complex.neg %z : !z", "!z", lambda z, _: -z),
    ("complex.neq %z, %w : !z", "i1", np.not_equal),
    ("complex.pow %z, %w : !z", "!z", np.power),
    ("complex.powi %z, %three : !z, i32", "!z", lambda z, _: z**3),
    ("complex.re %z : !z", "!part", lambda z, _: z.real),
    ("complex.rsqrt %z : !z", "!z", lambda z, _: 1 / np.sqrt(z)),
    ("complex.sign %z : !z", "!z", lambda z, _: np.sign(z)),
    ("complex.sin %z : !z", "!z", lambda z, _: np.sin(z)),
    ("complex.sqrt %z : !z", "!z", lambda z, _: np.sqrt(z)),
    ("complex.sub %z, %w : !z", "!z", np.subtract),
    ("complex.tan %z : !z", "!z", lambda z, _: np.tan(z)),
    ("complex.tanh %z : !z", "!z", lambda z, _: np.tanh(z)),
]


def mapping_each(ops, part):
    types = [f"tensor<?x{result}>" for _, result, _ in ops]
    maps = [
        f"""%e{i} = tensor.empty(%n) : {types[i]}
        %{i} = linalg.map ins(%zs, %ws : !zs, !zs) outs(%e{i} : {types[i]})
            (%z: !z, %w: !z, %unused: {result}) {{
          %r = {op}
          linalg.yield %r : {result}
        }}"""
        for i, (op, result, _) in enumerate(ops)
    ]
    return f"""
    !part = {part}
    !z = complex<!part>
    !zs = tensor<?x!z>
    func.func @f(%zs: !zs, %ws: !zs) -> ({", ".join(types)}) {{
      %c0 = arith.constant 0 : index
      %three = arith.constant 3 : i32
      %n = tensor.dim %zs, %c0 : !zs
      {" ".join(maps)}
      return {", ".join(f"%{i}" for i in range(len(ops)))} : {", ".join(types)}
    }}"""


def random_numbers(rng, part, *shape):
    return rng.standard_normal((*shape, 2), ELEMENTS[part]).view(ELEMENTS[f"complex<{part}>"])[
        ..., 0
    ]


@pytest.mark.parametrize("part", ["f32", "f64"])
def test_complex_math(build, rng, part):
    z, w = random_numbers(rng, part, 2, 203)
    z[:4] = w[0], 2, -2.5, 3j
    results = build(mapping_each(OPS, part))(z, w)
    for (op, _, reference), result in zip(OPS, results, strict=True):
        tolerance = 50 * np.finfo(z.dtype).eps
        expected = reference(z.astype(complex), w.astype(complex))
        np.testing.assert_allclose(result, expected, tolerance, tolerance, err_msg=op)


def test_magnitudes_and_quotients_do_not_overflow_on_the_way(build):
    ops = [row for row in OPS if row[0].startswith(("complex.abs", "complex.div"))]
    z = np.array([3e30 + 4e30j, 3e-30 - 4e-30j, 0, 1], np.complex64)
    magnitude, quotient = build(mapping_each(ops, "f32"))(z, np.array([*z[:2], 1, 0], z.dtype))
    np.testing.assert_allclose(magnitude, [5e30, 5e-30, 0, 1], 1e-6)
    assert_close(quotient[:3], [1, 1, 0])
    assert np.isinf(quotient[3])


def test_inverse_functions_do_not_cancel(build):
    run = build("""func.func @f(%z: complex<f64>) -> complex<f64> {
      %one = complex.constant [0.0, 1.0] : complex<f64>
      %0 = complex.mul %z, %one : complex<f64>
      %1 = complex.exp %0 : complex<f64>
      %2 = complex.log %1 : complex<f64>
      return %2 : complex<f64>
    }""")
    assert_close(run(np.complex128(7))[0], (7 - 2 * np.pi) * 1j, 1e-12)


def test_a_product_of_complex_matrices(build, rng):
    run = build("""
    !m = tensor<?x?xcomplex<f32>>
    func.func @f(%a: !m, %b: !m, %c: !m) -> !m {
      %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
      return %0 : !m
    }""")
    for rows, terms, columns in (5, 70, 8), (3, 0, 2):
        shapes = (rows, terms), (terms, columns), (rows, columns)
        a, b, c = (random_numbers(rng, "f32", *shape) for shape in shapes)
        assert_close(run(a, b, c)[0], a @ b + c, 1e-4)


@pytest.mark.parametrize("part", ["f32", "f64"])
def test_an_argument_may_be_aligned_to_its_parts_only(device, rng, part):
    program = compile_text(f"""
    !zs = tensor<?xcomplex<{part}>>
    func.func @f(%z: !zs) -> (!zs, !zs) {{
      %0 = linalg.add ins(%z, %z : !zs, !zs) outs(%z : !zs) -> !zs
      return %0, %z : !zs, !zs
    }}""")
    context, z = Context(program, device), random_numbers(rng, part, 100)
    [memory] = context.upload(np.roll(z.view(ELEMENTS[part]), 1).view(z.dtype))
    twice, copy = context.step(window(memory, z.itemsize // 2, (99,)))
    assert_same(twice, 2 * z[:99])
    assert_same(copy, z[:99])
