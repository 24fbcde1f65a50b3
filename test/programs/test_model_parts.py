"""Short embedding bags and masked sums, which become loop nests so that several share a kernel."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.elements import ELEMENTS, small_integers
from support.plans import commands
from support.spelling import NO_SYNC, program


@pytest.mark.parametrize(("element", "length", "width"), [("f32", 1, 3), ("bf16", 8, 16)])
def test_short_bags(build, rng, element, length, width):
    rows, bags = f"tensor<?x{width}x{element}>", f"tensor<?x{length}xi32>"
    body = f"%sums = graph.embedding_bag %table[%ids] : {rows}, {bags} -> {rows}"
    source = program({"table": rows, "ids": bags}, body, sums=rows)
    assert "pool_rows" not in commands(source)
    run = build(source, *NO_SYNC)
    table = rng.integers(-200, 200, (20, width)).astype(ELEMENTS[element])
    for count in [0, 1, 333]:
        ids = rng.integers(0, 20, (count, length), np.int32)
        assert_same(run(table, ids)[0], np.float32(table)[ids].sum(1).astype(table.dtype))
    for bad, largest in [([-7, -2], -2), ([-1, 25, 20], 25)]:
        ids.flat[: len(bad)] = bad
        with pytest.raises(Error, match=f"index {largest} is out of range for an axis of size 20"):
            run(table, ids)
        ids[:3] = 0


def masked_update(element, width, op="addf", held="x"):
    rows, mask = f"tensor<?x{width}x{element}>", "tensor<?xi1>"
    maps = ", ".join(3 * ["affine_map<(i, j) -> (i, j)>"])
    body = f"""%old = graph.boolean_mask %{held}[%mask] : {rows}, {mask} -> {rows}
    %new = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}
        ins(%terms, %old : {rows}, {rows}) outs(%old : {rows}) {{
    ^bb0(%a: {element}, %b: {element}, %unused: {element}):
      %c = arith.{op} %a, %b : {element}
      linalg.yield %c : {element}
    }} -> {rows}
    %y = "graph.boolean_mask_assign"(%x, %mask, %new) : ({rows}, {mask}, {rows}) -> {rows}"""
    return program({"x": rows, "other": rows, "mask": mask, "terms": rows}, body, y=rows)


@pytest.mark.parametrize(("element", "width"), [("f32", 2), ("f32", 17), ("bf16", 32)])
def test_a_masked_sum_keeps_the_bits_of_other_rows(build, rng, element, width):
    source = masked_update(element, width)
    assert ("put" in commands(source)) == (width < 16)
    run = build(source, *NO_SYNC)
    for rows, count in [(0, 0), (5, 0), (5, 5), (700, 90)]:
        x, terms = (small_integers(rng, (n, width), ELEMENTS[element]) for n in (rows, count))
        mask = rng.permutation(rows) < count
        x[:, 0], terms[:1] = -0.0, np.inf
        expected = x.copy()
        expected[mask] += terms
        assert_same(run(x, x, mask, terms)[0], expected)
    with pytest.raises(Error, match="sizes must be equal"):
        run(x, x, mask, terms[1:])


@pytest.mark.parametrize("change", [{"op": "subf"}, {"held": "other"}])
def test_other_masked_updates_stay(change):
    assert "put" in commands(masked_update("f32", 32, **change))
