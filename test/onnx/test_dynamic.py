"""Symbolic and data-dependent sizes, and control flow, against ONNX Runtime."""

import numpy as np
import onnx
import pytest

import sluice
from support.onnx_models import assert_same, parse, reference, run


@pytest.fixture
def compare(device, tmp_path):
    """Compiles a graph once, by default with no host sync, and checks it on each list of inputs."""

    def check(graph, *input_lists, syncs=0, opset=18):
        path = tmp_path / "model.onnx"
        onnx.save(parse(graph, opset), path)
        program, expect = sluice.compile(path, max_host_syncs=syncs), reference(path)
        for inputs in input_lists:
            assert_same(run(program, device, inputs), expect(inputs))
        return lambda *inputs: run(program, device, inputs)

    return check


@pytest.fixture
def floats(rng):
    return lambda *shape: rng.standard_normal(shape).astype("f")


def test_a_dynamic_axis_of_size_one_broadcasts(compare, floats):
    shapes = [
        ((3, 4), (3, 4)),
        ((1, 4), (3, 1)),
        ((3, 1), (1, 4)),
        ((0, 4), (1, 4)),
        ((1, 1), (1, 1)),
    ]
    step = compare(
        """(float[A, B] x, float[C, D] y, float[4] z) => (float[?, ?] s, float[?, 4] t) {
          p = Mul(x, y)  s = Add(p, x)  t = Sub(y, z) }""",
        *([floats(*x), floats(*y), floats(4)] for x, y in shapes),
    )
    for x, y in [((2, 4), (3, 4)), ((3, 4), (2, 4)), ((1, 5), (1, 5)), ((1, 3), (1, 3))]:
        with pytest.raises(sluice.Error):
            step(floats(*x), floats(*y), floats(4))


def test_dynamic_batches_of_a_product_broadcast(compare, floats):
    compare(
        "(float[A, M, K] x, float[B, K, 2] y) => (float[?, M, 2] z) { z = MatMul(x, y) }",
        *([floats(a, 3, 5), floats(b, 5, 2)] for a, b in [(4, 4), (1, 4), (4, 1)]),
    )


KEPT = """zero = Constant<value_float = 0.0>()  keep = Greater(key, zero)
  kept = Compress<axis = 0>(x, keep)  shape = Shape(kept)
  i0 = Constant<value_int = 0>()  i1 = Constant<value_int = 1>()  i2 = Constant<value_int = 2>()
  v0 = Constant<value_ints = [0]>()  v1 = Constant<value_ints = [1]>()
  v2 = Constant<value_ints = [2]>()  v3 = Constant<value_ints = [3]>()
  n = Gather(shape, i0)  vn = Unsqueeze(n, v0)"""

CHAINS = {
    "reshape": "s = Concat<axis = 0>(vn, v2, v3)  y = Reshape<allowzero = 1>(kept, s)",
    "merge": "m = Mul(vn, v2)  s = Concat<axis = 0>(m, v3)  y = Reshape<allowzero = 1>(kept, s)",
    "computed_zero": "z = Sub(vn, vn)  s = Concat<axis = 0>(z, v2, v3)  y = Reshape(kept, s)",
    "computed_rest": """z = Sub(vn, vn)  r = Sub(z, v1)  s = Concat<axis = 0>(r, v3)
      y = Reshape(kept, s)""",
    "selected_size": """few = Less(vn, v3)  any = Neg(v1)  r = Where(few, v0, any)
      s = Concat<axis = 0>(r, v3, v2)  y = Reshape(kept, s)""",
    "flatten": "s = Constant<value_ints = [-1]>()  y = Reshape(kept, s)",
    "range": "r = Range(i0, n, i1)  f = Cast<to = 1>(r)  c = Unsqueeze(f, v1)  y = Mul(kept, c)",
    "half": "h = Div(vn, v2)  y = Slice(kept, v0, h, v0)",
    "all_but_last": "h = Sub(vn, v1)  y = Slice(x, v0, h, v0)",
    "fill": "y = ConstantOfShape<value = float[1] {2.5}>(shape)",
    "tile": "s = Concat<axis = 0>(v2, v1)  y = Tile(kept, s)",
    "top": "k = Min(vn, v3)  y, i = TopK<axis = 0>(kept, k)",
    "largest": "y = ReduceMax(kept, v0)",
    "log_softmax": "y = LogSoftmax<axis = 0>(kept)",
    "split": "h = Div(vn, v2)  r = Sub(vn, h)  s = Concat<axis = 0>(h, r)  a, y = Split(kept, s)",
    "share": """f = Cast<to = 1>(n)  part = Constant<value_float = 0.7>()  g = Mul(f, part)
      c = Ceil(g)  m = Cast<to = 7>(c)  y = Range(i0, m, i1)""",
    "root": """f = Cast<to = 11>(vn)  r = Sqrt(f)  m = Cast<to = 7>(r)  s = Concat<axis = 0>(m, m)
      y = ConstantOfShape(s)""",
    "count": "b = Cast<to = 7>(keep)  m = ReduceSum<keepdims = 0>(b)  y = Range(i0, m, i1)",
    "ratio": """f = Cast<to = 1>(n)  g = Cast<to = 1>(i2)  q = Div(f, g)  c = Ceil(q)
      m = Cast<to = 7>(c)  y = Range(i0, m, i1)""",
    "round_up": """m = Neg(vn)  r = Mod(m, v3)  p = Concat<axis = 0>(v0, v0, r, v0)
      y = Pad(kept, p)""",
    "lists": """a = ScatterElements(shape, v1, v2)  b = Pow(a, i2)  c = CumSum<reverse = 1>(b, i0)
      d = Tile(c, v2)  p = Constant<value_ints = [1, -1]>()  e = Pad(d, p, i1)
      at = Constant<value_ints = [0, -1, 2]>()  s = GatherElements(e, at)
      y = ConstantOfShape(s)""",
    # As PyTorch exports `expand(n, -1)` and `pad`.
    "expand": """any = Constant<value_ints = [-1]>()  s = Concat<axis = 0>(vn, any)  rank = Shape(s)
      ones = ConstantOfShape<value = int64[1] {1}>(rank)  marks = Mul(ones, any)
      open = Equal(s, marks)  t = Where(open, ones, s)  row = ReduceSum(x, v0)
      y = Expand(row, t)""",
    "pad": """flat = Concat<axis = 0>(v1, v2, v0, vn)  pairs = Constant<value_ints = [-1, 2]>()
      back = Constant<value_ints = [-1]>()  far = Constant<value_ints = [-9223372036854775807]>()
      a = Reshape(flat, pairs)  b = Slice(a, back, far, v0, back)  c = Transpose(b)
      p = Reshape(c, back)  y = Pad(kept, p)""",
}


@pytest.mark.parametrize("chain", CHAINS)
def test_arithmetic_on_a_data_dependent_size_needs_no_host_sync(compare, floats, chain):
    keys = [floats(9), np.ones(4, "f"), np.array([-1, 1, -1], "f"), -np.ones(5, "f")]
    compare(
        f"(float[N, 6] x, float[N] key) => (y) {{ {KEPT} {CHAINS[chain]} }}",
        *([floats(len(key), 6), key] for key in keys),
    )


def test_selection_ops_feed_each_other_with_no_host_sync(compare, rng):
    compare(
        """(int64[N, M] x) => (y, u, first, inverse, counts) {
          at = NonZero(x)  rows = Transpose(at)  v = GatherND(x, rows)
          u, first, inverse, counts = Unique<sorted = 0>(v)  w = Gather(counts, inverse)
          p = Mul(v, w)  y = ScatterND(x, rows, p) }""",
        *([rng.integers(0, 5, shape)] for shape in [(4, 5), (1, 9), (30, 7)]),
    )


def test_suppression_in_batches_of_classes(compare, floats, rng):
    compare(
        """(float[B, P, 4] boxes, float[B, C, P] scores) => (y) {
          most = Constant<value_ints = [5]>()  overlap = Constant<value_floats = [0.2]>()
          least = Constant<value_floats = [-0.5]>()
          y = NonMaxSuppression(boxes, scores, most, overlap, least) }""",
        *([floats(b, p, 4), floats(b, c, p)] for b, c, p in [(2, 3, 20), (1, 1, 1), (3, 2, 70)]),
    )


def test_repeated_indices_multiply(compare, floats, rng):
    compare(
        """(float[N, 3] x, int64[M, 3] i, float[M, 3] u) => (y) {
          y = ScatterElements<reduction = "mul">(x, i, u) }""",
        *([floats(n, 3), rng.integers(-n, n, (m, 3)), floats(m, 3)] for n, m in [(2, 13), (9, 4)]),
    )


def test_slices_are_clamped_with_bounds_from_the_data(compare, floats):
    bounds = [(1, 4, 1), (-2, 99, 2), (4, -99, -1), (-99, -99, -2), (3, 1, 1), (99, 0, -3)]
    step = compare(
        """(float[N] x, int64[1] start, int64[1] end, int64[1] step) => (y) {
          axes = Constant<value_ints = [0]>()  y = Slice(x, start, end, axes, step) }""",
        *([floats(7), *np.reshape(each, (3, 1))] for each in bounds),
    )
    with pytest.raises(sluice.CheckError, match="Slice 'y': a step must not be 0"):
        step(floats(7), [0], [5], [0])


def test_axes_from_the_data_are_checked(compare, floats):
    step = compare(
        "(float[A, B, C] x, int64[2] axes) => (y) { y = ReduceMean<keepdims = 0>(x, axes) }",
        *([floats(2, 3, 4), axes] for axes in [[0, 1], [2, 0], [-1, 1]]),
        syncs=None,
    )
    with pytest.raises(sluice.CheckError, match="index 3 is out of range"):
        step(floats(2, 3, 4), [0, 3])


def test_a_squeeze_whose_rank_would_change_fails_the_step(compare, floats):
    step = compare("(float[N, 1] x) => (y) { y = Squeeze(x) }", [floats(3, 1)])
    with pytest.raises(sluice.CheckError, match="Squeeze 'y'"):
        step(floats(1, 1))


def test_opset_11_has_attributes_and_a_wider_softmax(compare, floats):
    compare(
        """(float[N, 4, 3] x) => (y, b) {
          s = Softmax<axis = 1>(x)  a, b = Split<axis = 1, split = [1, 3]>(s)
          c = Squeeze<axes = [1]>(a)  d = Unsqueeze<axes = [0, -1]>(c)
          y = ReduceSum<axes = [2]>(d) }""",
        [floats(2, 4, 3)],
        opset=11,
    )


def test_branches_give_different_sizes(compare, floats):
    compare(
        """(float[N] x, bool c) => (y) { y = If(c) <
          then_branch = t () => (float[?] a) { a = Concat<axis = 0>(x, x) },
          else_branch = e () => (float[?] b) { b = Neg(x) }> }""",
        *([floats(5), choice] for choice in (True, False)),
    )


@pytest.mark.parametrize("sides", [("then", "else"), ("else", "then")])
def test_branches_of_different_ranks_can_be_broadcast(compare, floats, sides):
    compare(
        f"""(float[N] x, float[M, N] z, bool c) => (y) {{ r = If(c) <
          {sides[0]}_branch = t () => (a) {{ a = ReduceSum<keepdims = 0>(x) }},
          {sides[1]}_branch = e () => (b) {{ b = Neg(x) }}>
          s = Mul(r, r)  y = Add(s, z) }}""",
        *([floats(5), floats(2, 5), choice] for choice in (True, False)),
    )


def test_axes_of_one_name_may_differ_unless_they_meet(compare, floats):
    compare(
        """(float[N] x, float[N] z) => (y, same) { zero = Constant<value_ints = [0]>()
          m = Shape(x)  n = Shape(z)  y = Slice(x, zero, n)  same = Equal(m, n) }""",
        [floats(5), floats(3)],
    )


def test_the_logarithm_of_a_sum_of_exponentials_keeps_its_extremes(compare):
    rows = [[0, 0, -1], [1, 2, 3], [-30, -40, -50], [200, 0, 0], [-np.inf] * 3, [0, np.nan, 0]]
    compare(
        """(float[N, 3] x) => (y) { axes = Constant<value_ints = [1]>()
          e = Exp(x)  s = ReduceSum<keepdims = 0>(e, axes)  y = Log(s) }""",
        [np.array(rows, "f")],
    )


def test_a_real_signal_of_any_length_has_all_its_frequencies(device, floats, tmp_path):
    onnx.save(parse("(float[B, N, 2, 1] x) => (y) { y = DFT(x) }"), tmp_path / "m.onnx")
    program = sluice.compile(tmp_path / "m.onnx")
    for x in (floats(3, length, 2, 1) for length in (1, 2, 7, 12)):
        y = np.fft.fft(x, axis=1)
        assert_same(run(program, device, [x]), [np.concat([y.real, y.imag], -1)], atol=1e-5)


def test_a_counted_loop_scans_with_no_host_sync(compare, floats):
    compare(
        """(float[T, D] x, float[D] h) => (last, all) {
          shape = Shape(x)  zero = Constant<value_int = 0>()  count = Gather(shape, zero)
          last, all = Loop(count, "", h) <body = b
            (int64 i, bool go, float[D] s) => (bool on, float[D] t, float[D] u) {
            on = Identity(go)  row = Gather(x, i)  sum = Add(s, row)
            t = Tanh(sum)  u = Neg(t) }> }""",
        *([floats(t, d), floats(d)] for t, d in [(5, 3), (1, 8)]),
    )


def test_loops_nest_and_measure_what_they_scan(compare, floats):
    compare(
        """(float[N] x, int64 count) => (y, all) { y, all = Loop(count, "", x) <body = b
          (int64 i, bool go, float[N] s) => (bool on, float[N] t, float[?] u) {
            on = Identity(go)  u = Concat<axis = 0>(s, x)
            t = Loop(i, "", s) <body = c (int64 j, bool g, float[N] v) => (bool o, float[N] w) {
              o = Identity(g)  w = Add(v, x) }> }> }""",
        *([floats(n), count] for n, count in [(3, 4), (1, 1)]),
        syncs=None,
    )


@pytest.mark.parametrize("start", ["N", "2"])
def test_a_counted_loop_appends_with_no_host_sync(compare, floats, start):
    compare(
        f"""(float[{start}] x, float[M] z) => (y) {{ m = Size(z)  y = Loop(m, "", x) <body = b
          (int64 i, bool go, float[?] s) => (bool on, float[?] t) {{
            on = Identity(go)  sum = ReduceSum(s)  t = Concat<axis = 0>(s, sum) }}> }}""",
        *([floats(2), floats(count)] for count in (3, 0, 1)),
    )


def test_a_loop_appends_until_it_stops(compare, floats):
    compare(
        """(float[N] x, int64 most) => (y) { yes = Constant<value = bool {1}>()
          y = Loop(most, yes, x) <body = b (int64 i, bool go, float[?] s) => (bool on, float[?] t) {
            two = Constant<value_int = 2>()  on = Less(i, two)  t = Concat<axis = 0>(x, s) }> }""",
        *([floats(3), most] for most in (9, 1, -1)),
        syncs=None,
    )


def test_a_shape_that_does_not_broadcast_fails_the_step(compare, floats):
    step = compare(
        "(float[N] x, float[M] z) => (y) { s = Shape(z)  y = Expand(x, s) }",
        *([floats(n), floats(m)] for n, m in [(3, 1), (1, 3), (3, 3), (1, 0)]),
    )
    for n, m in [(3, 2), (2, 3)]:
        with pytest.raises(sluice.CheckError, match="the sizes must broadcast"):
            step(floats(n), floats(m))


def test_a_dynamic_tensor_joins_a_constant(compare):
    compare(
        """(int64[N, 1] x) => (y) {
          c = Constant<value = int64[2, 1] {7, 8}>()  y = Concat<axis = 1>(x, c) }""",
        [np.array([[1], [2]])],
    )


def test_a_loop_that_stops_by_itself_scans(compare):
    compare(
        """(float start) => (last, all) {
          yes = Constant<value = bool {1}>()  limit = Constant<value_float = 100.0>()
          last, all = Loop("", yes, start) <body = b
            (int64 i, bool go, float s) => (bool on, float t, int64 u) {
            t = Add(s, s)  on = Less(t, limit)  u = Identity(i) }> }""",
        *([np.float32(start)] for start in (1, 30, 500)),
        syncs=1,
    )
