"""AdamW in each of its forms, and gradient descent on a dense gradient."""

from dataclasses import replace

import numpy as np
import pytest

from sluice import Error, RowSparse
from support.checks import assert_close, assert_same
from support.elements import ELEMENTS, NARROW, assert_identical
from support.embeddings import adamw
from support.row_sparse import densify, random_rows
from support.spelling import NO_SYNC

SINGLE = """
!s = !graph.state<?xf32>
!x = tensor<?xf32>
func.func @f(%w: !s, %all: !x, %keep: tensor<?xi1>, %m: !s, %v: !s, %scale: f32, %lr: f32,
             %eta: f32, %decay: f32, %beta1: f32, %beta2: f32, %epsilon: f32, %clip: f32) {
  %g = graph.boolean_mask %all[%keep] : !x, tensor<?xi1> -> !x
  graph.adamw weights(%w : !s) gradients(%g : !x) m(%m : !s) v(%v : !s) scale %scale lr(%lr)
      eta(%eta) decay(%decay) beta1 %beta1 beta2 %beta2 epsilon %epsilon clip %clip : f32
  return
}"""
SETTINGS = {
    "scale": 0.5,
    "lr": 0.1,
    "eta": 1.0,
    "decay": 0.01,
    "beta1": 0.9,
    "beta2": 0.999,
    "epsilon": 1e-8,
    "clip": 1.0,
}


def new_states(rng, shape, dtype=np.float32):
    w, m, v = rng.standard_normal((3, *shape)).astype(dtype)
    return [np.array(w), np.array(m), np.array(v * v)]


def step(run, states, g, keep=None, **changed):
    w, m, v = states
    keep = np.ones(len(g), bool) if keep is None else keep
    settings = {name: float(np.float32(value)) for name, value in (SETTINGS | changed).items()}
    expected = adamw(w, g[keep], m, v, **settings) if keep.sum() == len(w) else None
    run(w, g, keep, m, v, *settings.values())
    for state, reference in zip(states, expected, strict=True):
        assert_close(state, reference)


def test_the_worked_example(build):
    states = [np.float32([1, -2]), np.zeros(2, np.float32), np.zeros(2, np.float32)]
    step(build(SINGLE, *NO_SYNC), states, np.float32([4, -1]))
    assert_close(np.array(states), [[0.67377, -1.66377], [0.1, -0.05], [0.001, 0.00025]])


def test_settings_and_sizes_change_from_step_to_step(build, rng):
    run = build(SINGLE, *NO_SYNC)
    others = {"lr": 0.3, "eta": 0.5, "decay": 0.2, "beta1": 0.5, "beta2": 0.75, "epsilon": 0.1}
    for size in 0, 1, 3, 4, 1023, 1024, 1025, 100_000:
        states = new_states(rng, [size])
        for changed in {}, {"clip": -1.0, "scale": -2.0}, {"clip": 0.0}, others:
            step(run, states, 3 * rng.standard_normal(size, np.float32), **changed)


@pytest.mark.parametrize("scale", [0.0, -0.0, np.nan, np.inf, -np.inf])
def test_a_scale_that_is_zero_or_not_finite_changes_nothing(build, rng, scale):
    states = new_states(rng, [9])
    before = np.array(states)
    step(build(SINGLE, *NO_SYNC), states, np.ones(9, np.float32), scale=scale)
    assert_same(np.array(states), before)


def test_the_clamp_stops_infinity_but_not_nan(build, rng):
    states = new_states(rng, [4])
    step(build(SINGLE, *NO_SYNC), states, np.float32([np.nan, np.inf, -np.inf, -0.0]))
    assert np.isnan(states[0]).tolist() == [True, False, False, False]


def test_a_gradient_whose_size_is_on_the_device(build, rng):
    run, states = build(SINGLE, *NO_SYNC), new_states(rng, [5])
    before = np.array(states)
    with pytest.raises(Error, match=r"7:3: graph.adamw: sizes must be equal.* is 5000"):
        step(run, states, np.full(5000, np.nan, np.float32))
    assert_same(np.array(states), before)
    step(run, states, rng.standard_normal(5000, np.float32), keep=rng.permutation(5000) < 5)


def test_a_step_count_in_a_state_gives_the_bias_correction(build):
    run = build(
        """
    !s = !graph.state<f64>
    !x = tensor<f64>
    func.func @f(%w: !s, %m: !s, %v: !s, %count: !s, %g: !x) {
      %one = arith.constant 1.0 : f64
      %beta1 = arith.constant 0.9 : f64
      %beta2 = arith.constant 0.999 : f64
      %base = arith.constant 0.1 : f64
      %old = graph.read %count : !s
      %done = tensor.extract %old[] : !x
      %t = arith.addf %done, %one : f64
      %new = tensor.from_elements %t : !x
      graph.write %count, %new : !s
      %p1 = math.powf %beta1, %t : f64
      %p2 = math.powf %beta2, %t : f64
      %c1 = arith.subf %one, %p1 : f64
      %c2 = arith.subf %one, %p2 : f64
      %root = math.sqrt %c2 : f64
      %lr = arith.divf %root, %c1 : f64
      graph.adamw weights(%w : !s) gradients(%g : !x) m(%m : !s) v(%v : !s)
          scale %one lr(%lr) eta(%base) : f64
      return
    }""",
        *NO_SYNC,
    )
    w, m, v, count = np.ones(()), np.zeros(()), np.zeros(()), np.zeros(())
    for expected in 0.9, 0.8, 0.7:
        run(w, m, v, count, 1.0)
        assert_close(w, expected, 1e-6)


class Group:
    """One tensor of weights, with all that goes with it."""

    def __init__(self, number, element, is_sparse):
        self.number, self.element, self.is_sparse = number, element, is_sparse
        self.is_narrow = element in ("f16", "bf16")
        wide = f"!graph.state<?x?x{'f32' if self.is_narrow else element}>"
        self.types = {
            "weights": f"!graph.state<?x?x{element}>",
            "gradients": f"{'!graph.rsp' if is_sparse else 'tensor'}<?x?x{element}>",
            "m": wide,
            "v": wide,
            **({"masters": wide} if self.is_narrow else {}),
        }

    def new_values(self, rng, rows, width):
        dtype = ELEMENTS[self.element]
        w, m, v = new_states(rng, [rows, width], np.float32 if self.is_narrow else dtype)
        g = random_rows(rng, rng.integers(0, rows + 1) if self.is_sparse else rows, rows, width)
        g = replace(g, values=g.values.astype(dtype))
        return [w.astype(dtype), g if self.is_sparse else g.values, m, v] + [w] * self.is_narrow

    def expect(self, values):
        """The new weights, in full precision, and the new moments."""
        g, rows = values[1], values[1].ids if self.is_sparse else slice(None)
        w, m, v = (values[at].astype(np.float64) for at in (4 * self.is_narrow, 2, 3))
        g = densify(g) if self.is_sparse else g
        lr, decay = (self.number + 1) / 8, self.number / 64
        w[rows], m[rows], v[rows] = adamw(w[rows], g[rows], m[rows], v[rows], 0.25, lr, 0.25, decay)
        return w, m, v


# More groups of one type than one kernel takes.
GROUP_ELEMENTS = ["f32"] * 6 + ["f16", "f64", "bf16", "f16", "f64", "bf16"] + ["f32"] * 5
GROUPS = [Group(number, element, number % 2 == 1) for number, element in enumerate(GROUP_ELEMENTS)]


def many_program():
    arguments = [f"%{role}{g.number}: {each}" for g in GROUPS for role, each in g.types.items()]
    lists = []
    for role in "weights", "gradients", "m", "v", "masters":
        owners = [group for group in GROUPS if role in group.types]
        names = ", ".join(f"%{role}{group.number}" for group in owners)
        lists.append(f"{role}({names} : {', '.join(group.types[role] for group in owners)})")
    required, masters = " ".join(lists[:-1]), lists[-1]
    numbers = range(len(GROUPS))
    return f"""
    func.func @f({", ".join(arguments)}, %scale: f32) {{
      {" ".join(f"%lr{n} = arith.constant {(n + 1) / 8} : f32" for n in numbers)}
      {" ".join(f"%decay{n} = arith.constant {n / 64} : f32" for n in numbers)}
      graph.adamw {required} scale %scale lr({", ".join(f"%lr{n}" for n in numbers)}) eta(%scale)
          decay({", ".join(f"%decay{n}" for n in numbers)}) {masters} : f32
      return
    }}"""


def test_many_groups_of_every_kind(build, rng):
    run = build(many_program(), *NO_SYNC)
    for _ in range(3):
        shapes = rng.choice([0, 1, 3, 8, 64, 300], (len(GROUPS), 2))
        values = [
            group.new_values(rng, *shape) for group, shape in zip(GROUPS, shapes, strict=True)
        ]
        expected = list(map(Group.expect, GROUPS, values))
        run(*(value for own in values for value in own), 0.25)
        for group, own, (w, m, v) in zip(GROUPS, values, expected, strict=True):
            master = own[4 * group.is_narrow]
            tolerance = 1e-12 if group.element == "f64" else 1e-5
            assert_close(np.array([master, own[2], own[3]]), [w, m, v], tolerance)
            assert own[0].tobytes() == master.astype(own[0].dtype).tobytes()


def test_all_groups_change_or_none_does(build, rng):
    run = build(many_program(), *NO_SYNC)
    values = [value for group in GROUPS for value in group.new_values(rng, 4, 2)]
    arrays = [value for value in values if isinstance(value, np.ndarray)]
    before = [array.tobytes() for array in arrays]
    run(*values, float("nan"))
    with pytest.raises(Error, match=r"graph.adamw: sizes must be equal"):
        run(*values[:-1], values[-1][:3], 1.0)
    values[-7] = RowSparse(np.array([4]), np.ones((1, 2), np.float32), 4)
    with pytest.raises(Error, match="row id 4 is out of range"):
        run(*values, 1.0)
    assert [array.tobytes() for array in arrays] == before


@pytest.mark.parametrize("element", NARROW)
def test_sgd_on_narrow_floats_computes_in_f32(build, rng, element):
    state, rows = f"!graph.state<?x?x{element}>", f"!graph.rsp<?x?x{element}>"
    run = build(f"""
    func.func @f(%w: {state}, %g: {rows}, %rate: f32) {{
      graph.sgd %w, %g, %rate : {state}, {rows}
      return
    }}""")
    # Neither type holds this rate, but its products are exact in f32.
    ids, rate = np.array([0, 3, 4]), np.float32(1 + 2**-12)
    for width in 5, 64:
        w, g = (rng.standard_normal((n, width)).astype(ELEMENTS[element]) for n in (6, 3))
        expected = w.copy()
        expected[ids] = np.float32(w[ids]) - rate * np.float32(g)
        run(w, RowSparse(ids, g, 6), rate)
        assert_identical(w, expected)


def test_sgd_takes_a_dense_gradient(build, rng):
    run = build(
        """
    func.func @f(%w: !graph.state<?x?xf32>, %g: tensor<?x?xf32>, %rate: f32) {
      graph.sgd %w, %g, %rate : !graph.state<?x?xf32>, tensor<?x?xf32>
      return
    }""",
        *NO_SYNC,
    )
    for shape in (0, 3), (1, 1), (7, 5), (300, 400):
        w, g = rng.standard_normal((2, *shape), np.float32)
        expected = w - 0.5 * g
        run(w, g, 0.5)
        assert_same(w, expected)
    with pytest.raises(Error, match="sizes must be equal"):
        run(w, g.T, 0.5)
