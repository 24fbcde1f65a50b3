import ml_dtypes
import numpy as np
import pytest
import scipy.sparse

from sluice import Error, RowSparse
from support.checks import assert_same
from support.elements import ELEMENTS, NARROW, assert_identical, every_value
from support.spelling import NO_SYNC, program

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def round_once(x, dtype):
    """ml_dtypes goes through f32, and so rounds a wider number twice."""
    limits = ml_dtypes.finfo(dtype)
    x = x.astype(np.longdouble)
    step = np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 1, limits.minexp) - limits.nmant)
    return (np.rint(x / step) * step).astype(np.float32).astype(dtype)


def saturate(x, dtype):
    limits = np.iinfo(dtype)
    return np.nan_to_num(x.astype(np.longdouble)).clip(limits.min, limits.max).astype(dtype)


def astype(x, element):
    dtype = np.dtype(ELEMENTS[element])
    if x.dtype == ml_dtypes.bfloat16:
        x = x.astype(np.float32)
    if x.dtype.kind == "c" and dtype.kind not in "bc":
        x = x.real
    if element in NARROW:
        return round_once(x, dtype)
    return saturate(x, dtype) if x.dtype.kind == "f" and dtype.kind in "iu" else x.astype(dtype)


def around_ties(dtype):
    """The midpoints of all neighboring 16-bit floats, overflow included, and the numbers beside."""
    ties = []
    for element in NARROW:
        values = every_value(element).astype(np.float64)
        values = np.sort(values[np.isfinite(values)])
        values = np.append(values, 2 * values[-1] - values[-2])
        ties.append((values[:-1] + values[1:]) / 2)
    ties = np.concatenate(ties).astype(dtype)
    return np.concatenate([np.nextafter(ties, -np.inf), ties, np.nextafter(ties, np.inf)])


def hard_values(element):
    dtype = np.dtype(ELEMENTS[element])
    if element in NARROW:
        return every_value(element)
    if dtype.kind in "biu":
        ties = np.array([odd << shift for odd in (1, 257, 259, 2049) for shift in range(52)])
        ends = np.array([2**63 - 1, 257 << 54, 65520])
        near = np.add.outer(np.append(ties, ends), [-1, 0, 1]).ravel()
        return np.concatenate([near, -near, np.arange(256)]).astype(dtype)
    special = [0.0, -0.0, np.nan, np.inf, -np.inf, -0.9, 2**31, -(2**63), 1e300, 1e-45, 5e-324]
    if dtype.kind == "f":
        return np.append(np.array(special, dtype), around_ties(dtype))
    return np.array([complex(real, imaginary) for real in special for imaginary in special], dtype)


@pytest.mark.parametrize("source", ELEMENTS)
def test_convert_between_any_two_types(build, source):
    types = [f"tensor<?x{element}>" for element in ELEMENTS]
    body = [f"%{i} = graph.convert %x : tensor<?x{source}> -> {to}" for i, to in enumerate(types)]
    names, results = ", ".join(f"%{i}" for i in range(len(types))), ", ".join(types)
    run = build(
        f"""func.func @f(%x: tensor<?x{source}>) -> ({results}) {{
          {" ".join(body)}
          return {names} : {results}
        }}""",
        "--max-host-syncs",
        "0",
    )
    values = hard_values(source)
    for x in values, values[:0], values[:1], values[-7:]:
        for element, result in zip(ELEMENTS, run(x), strict=True):
            assert_identical(result, astype(x, element), element)


def test_scalars_are_converted_in_a_body_and_outside(build):
    run = build("""
    !bytes = tensor<?xui8>
    func.func @f(%x: !bytes, %gain: ui8) -> (!bytes, index, complex<f32>) {
      %factor = graph.convert %gain : ui8 -> f32
      %bright = linalg.map ins(%x : !bytes) outs(%x : !bytes) (%pixel: ui8, %unused: ui8) {
        %level = graph.convert %pixel : ui8 -> f32
        %scaled = arith.mulf %level, %factor : f32
        %clipped = graph.convert %scaled : f32 -> ui8
        linalg.yield %clipped : ui8
      }
      %index = graph.convert %gain : ui8 -> index
      %number = graph.convert %index : index -> complex<f32>
      return %bright, %index, %number : !bytes, index, complex<f32>
    }""")
    bright, index, number = run(np.array([0, 1, 2, 255, 1], np.uint8), 200)
    assert_same(bright, np.array([0, 200, 255, 255, 200], np.uint8))
    assert_same(index, np.int64(200))
    assert_same(number, np.complex64(200))


def test_sparse_values_keep_their_structure(build):
    run = build("""
    func.func @f(%rows: !graph.rsp<?x2xbf16>, %matrix: !graph.csr<?x?xui8>)
        -> (!graph.rsp<?x2xf16>, !graph.csr<?x?xcomplex<f64>>) {
      %0 = graph.convert %rows : !graph.rsp<?x2xbf16> -> !graph.rsp<?x2xf16>
      %1 = graph.convert %matrix : !graph.csr<?x?xui8> -> !graph.csr<?x?xcomplex<f64>>
      return %0, %1 : !graph.rsp<?x2xf16>, !graph.csr<?x?xcomplex<f64>>
    }""")
    values = np.array([[1.5, 0], [-3, 1e9]], ml_dtypes.bfloat16)
    dense = np.array([[0, 200, 0], [7, 0, 255]], np.uint8)
    rows, matrix = run(RowSparse(np.array([1, 4]), values, 6), scipy.sparse.csr_array(dense))
    assert (rows.ids.tolist(), rows.rows) == ([1, 4], 6)
    assert_same(rows.values, np.array([[1.5, 0], [-3, np.inf]], np.float16))
    assert_same(matrix.toarray(), dense.astype(complex))


def test_bitcasts_of_arguments_and_of_results(build):
    run = build("""
    func.func @f(%x: tensor<?xui8>, %h: tensor<?xf16>) -> (tensor<?xui8>, tensor<?xbf16>) {
      %signed = tensor.bitcast %x : tensor<?xui8> to tensor<?xi8>
      %twice = arith.addi %signed, %signed : tensor<?xi8>
      %0 = tensor.bitcast %twice : tensor<?xi8> to tensor<?xui8>
      %1 = tensor.bitcast %h : tensor<?xf16> to tensor<?xbf16>
      return %0, %1 : tensor<?xui8>, tensor<?xbf16>
    }""")
    x = np.arange(256, dtype=np.uint8)
    twice, same_bits = run(x, every_value("f16"))
    assert_same(twice, x + x)
    assert_same(same_bits.view(np.uint16), every_value("f16").view(np.uint16))


@pytest.mark.parametrize("part", ["f32", "f64"])
def test_views_of_arguments_and_of_live_rows(build, rng, part):
    run = build(
        f"""
        !z = tensor<?x?xcomplex<{part}>>
        !p = tensor<?x?x2x{part}>
        func.func @f(%z: !z, %p: !p, %mask: tensor<?xi1>) -> (!p, !z, !p, !z) {{
          %0 = graph.view_as_real %z : !z -> !p
          %1 = graph.view_as_complex %p : !p -> !z
          %kept = graph.boolean_mask %1[%mask] : !z, tensor<?xi1> -> !z
          %2 = graph.view_as_real %kept : !z -> !p
          %negated = arith.negf %2 : !p
          %3 = graph.view_as_complex %negated : !p -> !z
          return %0, %1, %2, %3 : !p, !z, !p, !z
        }}""",
        "--max-host-syncs",
        "0",
    )
    for rows, columns, share in (900, 8, 1), (900, 8, 0.01), (5, 3, 0), (0, 3, 1), (3, 0, 1):
        pairs = rng.standard_normal((rows, columns, 2)).astype(ELEMENTS[part])
        pairs.ravel()[:3] = [np.nan, -0.0, np.inf][: pairs.size]
        z, mask = pairs.view(ELEMENTS[f"complex<{part}>"])[..., 0], rng.random(rows) < share
        expected = pairs, z, pairs[mask], -z[mask]
        for result, reference in zip(run(z, pairs, mask), expected, strict=True):
            assert_identical(result, reference)


@pytest.mark.parametrize("on_device", [False, True])
def test_a_last_axis_that_holds_no_pair_fails_the_step(build, on_device):
    run = build(f"""
    func.func @f(%x: tensor<?xf32>, %mask: tensor<?xi1>) -> tensor<complex<f32>> {{
      %kept = graph.boolean_mask %x[%mask] : tensor<?xf32>, tensor<?xi1> -> tensor<?xf32>
      %z = graph.view_as_complex {"%kept" if on_device else "%x"}
          : tensor<?xf32> -> tensor<complex<f32>>
      return %z : tensor<complex<f32>>
    }}""")
    for size in 0, 1, 3:
        with pytest.raises(Error, match=rf":4:12: graph.view_as_complex: .* is {size}"):
            run(np.ones(size, np.float32), np.ones(size, bool))
    assert_same(run(np.array([1, 2], np.float32), np.ones(2, bool))[0], np.complex64(1 + 2j))


@pytest.mark.parametrize("place", ["", "{graph.host}", "{graph.device = 1}"])
def test_a_view_of_an_argument_inside_a_branch(build, place):
    run = build(f"""
    !z = tensor<?xcomplex<f32>>
    func.func @f(%p: tensor<?x2xf32> {place}, %z: !z, %flag: i1) -> !z {{
      %0 = scf.if %flag -> !z {{
        %view = graph.view_as_complex %p {place} : tensor<?x2xf32> -> !z
        scf.yield %view : !z
      }} else {{
        scf.yield %z : !z
      }}
      return %0 : !z
    }}""")
    pairs, z = np.array([[1, 2], [3, 4]], np.float32), np.array([5j], np.complex64)
    assert_same(run(pairs, z, True)[0], np.array([1 + 2j, 3 + 4j], np.complex64))
    assert_same(run(pairs, z, False)[0], z)


@pytest.mark.parametrize("kind", ["tensor", "!graph.rsp", "!graph.csr"])
def test_index_elements_in_every_storage(build, kind):
    dense, floats, indices = "tensor<?x?xf32>", f"{kind}<?x?xf32>", f"{kind}<?x?xindex>"
    body = f"""%stored = graph.cast_storage %x : {dense} -> {floats}
    %whole = graph.convert %stored : {floats} -> {indices}
    %back = graph.convert %whole : {indices} -> {floats}
    %y = graph.cast_storage %back : {floats} -> {dense}
    %i = graph.cast_storage %whole : {indices} -> tensor<?x?xindex>
    graph.write %s, %i : !graph.state<?x?xindex>"""
    run = build(program({"x": dense, "s": "!graph.state<?x?xindex>"}, body, y=dense), *NO_SYNC)
    x, s = np.float32([[0, 0], [-2.5, 2**40]]), np.ones((2, 2), np.int64)
    assert_same(run(x, s)[0], np.trunc(x))
    assert_same(s, x.astype(np.int64))
