"""Embedding bags, their gradients, and the example that trains one."""

from typing import NamedTuple

import numpy as np
import pytest

from bench.paths import EXAMPLES
from sluice import Error
from support.checks import assert_close, assert_same
from support.elements import ELEMENTS, small_integers
from support.embeddings import (
    embedding_bag,
    embedding_bag_grad,
    embedding_step,
    skewed_ids,
)
from support.spelling import NO_SYNC


class Form(NamedTuple):
    mode: str
    has_offsets: bool
    has_weights: bool = False
    padding: int | None = None
    atomic: str = ""
    element: str = "f32"

    def program(self):
        """Its bags, or with offsets its ids, are those that a mask keeps. Adds up the gradients."""
        shape = "?" if self.has_offsets else "?x?"
        options = f"mode {self.mode}"
        options += " offsets(%offsets : tensor<?xi32>)" * self.has_offsets
        options += " weights(%weights : !weights)" * self.has_weights
        options += "" if self.padding is None else f" padding {self.padding}"
        rows = "table(%table : !matrix)" if self.mode == "max" else "rows %n"
        return f"""
    !matrix = tensor<?x?x{self.element}>
    !sparse = !graph.rsp<?x?x{self.element}>
    !ids = tensor<{shape}x{"i32" if self.has_offsets else "i64"}>
    !weights = tensor<{shape}x{self.element}>
    func.func @f(%later: !graph.state<?x?x{self.element}>, %table: !matrix, %g: !matrix, %all: !ids,
        %ws: !weights, %keep: tensor<?xi1>, %offsets: tensor<?xi32>) -> (!matrix, !sparse) {{
      %ids = graph.boolean_mask %all[%keep] : !ids, tensor<?xi1> -> !ids
      %weights = graph.boolean_mask %ws[%keep] : !weights, tensor<?xi1> -> !weights
      %c0 = arith.constant 0 : index
      %n = tensor.dim %table, %c0 : !matrix
      %1 = graph.embedding_bag_grad %g, %ids {options} {rows} {self.atomic}
          : !matrix, !ids -> !sparse
      %0 = graph.embedding_bag %table[%ids] {options} : !matrix, !ids -> !matrix
      graph.write %later, %table : !graph.state<?x?x{self.element}>
      return %0, %1 : !matrix, !sparse
    }}"""

    def inputs(self, rng, bags, length, width, spare=0):
        """Has `spare` more rows of ids, which the mask drops."""
        dtype, live = ELEMENTS[self.element], bags * length if self.has_offsets else bags
        shape = (live + spare,) if self.has_offsets else (live + spare, length)
        offsets = np.arange(bags + 1) * length
        if self.has_offsets:
            offsets[1:-1] = np.sort(rng.integers(0, live + 1, max(bags - 1, 0)))
        return {
            "later": np.zeros((20, width), dtype),
            "table": small_integers(rng, (20, width), dtype),
            "g": small_integers(rng, (bags, width), dtype),
            "ids": skewed_ids(rng, 20, shape).astype(np.int32 if self.has_offsets else np.int64),
            "weights": small_integers(rng, shape, dtype),
            "keep": rng.permutation(live + spare) < live,
            "offsets": offsets.astype(np.int32),
        }

    def check(self, run, inputs):
        pooled, gradient = run(*inputs.values())
        table, keep = inputs["table"].astype(np.float64), inputs["keep"]
        weights = inputs["weights"][keep].ravel().astype(np.float64) if self.has_weights else None
        bags = inputs["ids"][keep].ravel(), inputs["offsets"], self.mode, weights, self.padding
        stored, rows = embedding_bag_grad(inputs["g"], table, *bags)
        assert_same(gradient.ids, stored)
        tolerance = {"f16": 1e-3, "bf16": 8e-3}.get(self.element, 1e-4) * (self.mode == "mean")
        for actual, expected in (pooled, embedding_bag(table, *bags)), (gradient.values, rows):
            rounded = expected.astype(ELEMENTS[self.element])
            assert actual.dtype == rounded.dtype
            assert_close(actual.astype(np.float64), rounded.astype(np.float64), tolerance)


FORMS = [
    Form("sum", False),
    Form("sum", False, has_weights=True, padding=1, element="bf16"),
    Form("sum", True, has_weights=True),
    Form("sum", True, has_weights=True, padding=1, atomic="atomic", element="f16"),
    Form("mean", False, padding=1, atomic="atomic", element="f64"),
    Form("mean", True, element="f16"),
    Form("mean", True, padding=1),
    Form("max", False, atomic="atomic", element="bf16"),
    Form("max", True, padding=1),
]
every_form = pytest.mark.parametrize("form", FORMS, ids=lambda form: "-".join(map(str, form)))


@every_form
def test_bags_and_their_gradient(build, rng, form):
    run = build(form.program(), *NO_SYNC)
    sizes = [(0, 3, 4), (2, 0, 4), (1, 1, 1), (3, 2, 0), (200, 1, 3), (50, 26, 64), (5, 64, 4)]
    for bags, length, width in [*sizes, (5, 65, 20), (3, 1100, 2), (1, 17_000, 4)]:
        form.check(run, form.inputs(rng, bags, length, width))


@every_form
def test_a_bad_id_changes_no_state_and_leaves_no_trace(build, rng, form):
    run = build(form.program(), *NO_SYNC)
    for bad in 20, -1, 2**31 - 1:
        full = form.inputs(rng, 300, 10, 4)
        full["ids"][1:], full["weights"][:], full["g"][:] = bad, np.nan, np.nan
        with pytest.raises(Error, match=f"12:12: graph.embedding_bag_grad: index {bad} is"):
            run(*full.values())
        assert not full["later"].any()
    form.check(run, form.inputs(rng, 3, 10, 4, spare=len(full["keep"]) * 99 // 100))


@pytest.mark.parametrize("form", [form for form in FORMS if form.has_offsets])
def test_malformed_offsets_and_unequal_sizes_fail_the_step(build, rng, form):
    run, inputs = build(form.program(), *NO_SYNC), form.inputs(rng, 2, 100, 4)
    for offsets, bad in ([5, 9, 200], 5), ([0, -(2**31), 200], -(2**31)), ([0, 9, 2**30], 2**30):
        with pytest.raises(Error, match=f"12:12: .* from 0 to 200, but one is {bad}$"):
            run(*{**inputs, "offsets": np.int32(offsets)}.values())
    with pytest.raises(Error, match="sizes must be equal"):
        run(*{**inputs, "g": inputs["g"][:1]}.values())
    assert not inputs["later"].any()
    form.check(run, inputs)


def test_nan_is_the_largest_value_and_the_padding_is_never_read(build, rng):
    for form in FORMS[-1], FORMS[-3]:
        inputs = form.inputs(rng, 30, 40, 3)
        inputs["table"][1], inputs["table"][inputs["ids"][::300], 0] = np.nan, np.nan
        inputs["table"][:, 2] = -np.inf
        form.check(build(form.program(), *NO_SYNC), inputs)


def test_a_lookup_checks_its_ids_and_may_have_none(build):
    run = build(
        """
    !matrix = tensor<?x4xf32>
    func.func @f(%table: !matrix {graph.host}, %ids: tensor<?xi64>, %offsets: tensor<?xi64>)
        -> !matrix {
      %0 = graph.embedding_bag %table[%ids] offsets(%offsets : tensor<?xi64>)
          : !matrix, tensor<?xi64> -> !matrix
      return %0 : !matrix
    }""",
        *NO_SYNC,
    )
    table = np.ones((3, 4), np.float32)
    assert_same(run(table, np.zeros(0, np.int64), np.zeros(3, np.int64))[0], 0 * table[:2])
    for rows in 3, 0:
        with pytest.raises(Error, match=f"5:12: .* index {rows} .* axis of size {rows}"):
            run(table[:rows], np.array([rows]), np.array([0, 1]))
    assert_same(run(table, np.array([0]), np.array([0, 1]))[0], table[:1])


@pytest.fixture
def example(build):
    return build((EXAMPLES / "embedding.mlir").read_text(), *NO_SYNC)


def new_batch(rng, batch, fields, rows):
    return skewed_ids(rng, rows, (batch, fields)), (rng.random(batch) < 0.5).astype(np.float32)


# A small head leaves the norm below 1, and a large one saturates the loss.
@pytest.mark.parametrize(("rows", "width", "head_size"), [(5000, 64, 1), (40, 3, 0.1), (9, 8, 300)])
def test_the_example_trains(example, rng, rows, width, head_size):
    table = 0.1 * rng.standard_normal((rows, width), np.float32)
    states = [table, np.zeros_like(table), np.full_like(table, 1e-6)]
    expected = [state.astype(np.float64) for state in states]
    head = head_size * rng.standard_normal(width, np.float32)
    for batch, fields in (512, 26), (512, 26), (1, 1), (7, 100), (2000, 26):
        ids, labels = new_batch(rng, batch, fields, rows)
        (loss,) = example(*states, head, ids, labels)
        assert_close(loss, embedding_step(*expected, head, ids, labels), 1e-4)
        for state, reference in zip(states, expected, strict=True):
            assert_close(state, reference)


def test_the_example_skips_a_step_that_goes_wrong(example, rng):
    table = rng.standard_normal((50, 4), np.float32)
    states, head = [table.copy(), table.copy(), table**2], np.ones(4, np.float32)
    ids, labels = new_batch(rng, 20, 3, 50)
    for spoiled in np.nan, np.inf, 1e30:
        example(*states, np.float32([1, 1, spoiled, 1]), ids, labels)
    example(*states, head, ids[:0], labels[:0])
    with pytest.raises(Error, match=r"graph.embedding_bag: index 50 is out of range"):
        example(*states, head, np.where(ids == ids[0, 0], 50, ids), labels)
    assert_same(np.array(states), [table, table, table**2])
    example(*states, head, ids, labels)
    assert_same(np.flatnonzero((states[0] != table).any(1)), np.unique(ids))
