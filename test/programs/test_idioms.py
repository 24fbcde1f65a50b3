"""Programs that the idiom rewrites change. test/passes/idioms has those that they must not."""

import numpy as np
import pytest

import sluice
from sluice import Error
from support.checks import assert_close, assert_same
from support.detection import walk
from support.plans import commands
from support.spelling import NO_SYNC, program, state, tensor
from support.tracing import check

V, M, IDS, GRID = tensor(1, "f32"), tensor(2, "f32"), tensor(1, "i64"), tensor(2, "i64")
CONSTANTS = """%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32"""

BAG_GRADIENT = program(
    {"table": M, "ids": GRID, "g": M},
    f"""{CONSTANTS}
    %pooled = graph.embedding_bag %table[%ids] : {M}, {GRID} -> {M}
    %rows, %slot = graph.unique %ids : {GRID} -> {IDS} inverse({IDS})
    %k = tensor.dim %rows, %c0 : {IDS}
    %width = tensor.dim %table, %c1 : {M}
    %zeros = tensor.splat %zero[%k, %width] : {M}
    %length = tensor.dim %ids, %c1 : {GRID}
    %each = graph.repeat_interleave %g, %length : {M}, index -> {M}
    %sums = graph.scatter add %zeros[%slot], %each : {M}, {IDS}, {M} -> {M}""",
    pooled=M,
    rows=IDS,
    sums=M,
)


def sums_by_id(ids, rows):
    distinct, slot = np.unique(ids, return_inverse=True)
    sums = np.zeros((len(distinct), *rows.shape[1:]))
    np.add.at(sums, slot.ravel(), rows)
    return distinct, sums


def test_a_sum_at_the_inverse_shares_its_sort_and_repeats_nothing(build, rng):
    assert [name for name in commands(BAG_GRADIENT) if "sort" in name or "group" in name] == [
        "group_ids"
    ]
    run, table = build(BAG_GRADIENT, *NO_SYNC), np.zeros((50, 5), np.float32)
    for bags, length in [(0, 3), (4, 0), (1, 1), (300, 7)]:
        ids, g = rng.integers(0, 50, (bags, length)), rng.random((bags, 5), np.float32)
        _, rows, sums = run(table, ids, g)
        distinct, expected = sums_by_id(ids, g.repeat(length, 0))
        assert_same(rows, distinct)
        assert_close(sums, expected)
    with pytest.raises(Error, match="embedding_bag: index -1 is out of range"):
        run(table, np.array([[0, -1]]), g[:1])
    for wrong in (g[:2], g[:1, :4].copy()):
        with pytest.raises(Error, match="sizes must be equal"):
            run(table, np.array([[0, 1]]), wrong)


CSR_STEP = program(
    {"w": state(1, "f32"), "marks": "tensor<5xi64>", "columns": IDS, "values": V},
    f"""{CONSTANTS}
    %n = tensor.dim %values, %c0 : {V}
    %ends = tensor.extract_slice %marks[1] [4] [1] : tensor<5xi64> to tensor<4xi64>
    %starts = tensor.extract_slice %marks[0] [4] [1] : tensor<5xi64> to tensor<4xi64>
    %counts = arith.subi %ends, %starts : tensor<4xi64>
    %numbers = tensor.generate {{
    ^bb0(%i: index):
      %word = arith.index_cast %i : index to i64
      tensor.yield %word : i64
    }} : tensor<4xi64>
    %row = graph.repeat_interleave %numbers, %counts total %n
        : tensor<4xi64>, tensor<4xi64> -> {IDS}
    %old = graph.read %w : {state(1, "f32")}
    %met = graph.take %old[%columns] : {V}, {IDS} -> {V}
    %terms = arith.mulf %values, %met : {V}
    %start = arith.constant dense<0.0> : tensor<4xf32>
    %y = graph.scatter add %start[%row], %terms : tensor<4xf32>, {IDS}, {V} -> tensor<4xf32>
    %touched, %slot = graph.unique %columns : {IDS} -> {IDS} inverse({IDS})
    %k = tensor.dim %touched, %c0 : {IDS}
    %zeros = tensor.splat %zero[%k] : {V}
    %spread = graph.take %y[%row] : tensor<4xf32>, {IDS} -> {V}
    %shares = arith.mulf %values, %spread : {V}
    %sums = graph.scatter add %zeros[%slot], %shares : {V}, {IDS}, {V} -> {V}
    graph.scatter add %w[%touched], %sums : {state(1, "f32")}, {IDS}, {V}""",
    y="tensor<4xf32>",
    touched=IDS,
    sums=V,
)


def marks_of(counts):
    """Only their differences matter."""
    return np.cumsum([7, *counts])


@pytest.mark.parametrize("lowest", [0, -20])
def test_sums_at_repeated_row_numbers_are_sparse_products(build, rng, lowest):
    assert {*commands(CSR_STEP)} == {"launch", "pool_rows", "dot_transposed"}
    run = build(CSR_STEP, *NO_SYNC)
    for counts in map(np.array, [[0, 0, 0, 0], [0, 1, 0, 0], [3, 0, 200, 9]]):
        w, row = rng.random(20, np.float32), np.arange(4).repeat(counts)
        columns, values = rng.integers(lowest, 20, len(row)), rng.random(len(row), np.float32)
        y = np.bincount(row, values * w[columns], 4)
        touched, sums = sums_by_id(columns, values * y[row])
        updated = w.astype(np.float64)
        np.add.at(updated, touched, sums)
        results = run(w, marks_of(counts), columns, values)
        for actual, expected in zip([*results, w], [y, touched, sums, updated], strict=True):
            assert_close(actual, expected)


@pytest.mark.parametrize(
    ("counts", "columns", "message"),
    [
        ([3, -1, 0, 0], [0, 1], "repeat_interleave: a count must not be negative, got -1"),
        ([1, 1, 1, 0], [0, 1], "counts add up to 3, but the total is given as 2"),
        ([1, 0, 0, 0], [0, 1], "counts add up to 1, but the total is given as 2"),
        ([1, 1, 0, 0], [0, 20], "take: index 20 is out of range"),
        ([1, 1, 0, 0], [-21, 0], "take: index -21 is out of range"),
    ],
)
def test_rewritten_sums_fail_where_the_program_did(build, counts, columns, message):
    w = np.ones(20, np.float32)
    with pytest.raises(Error, match=message):
        build(CSR_STEP, *NO_SYNC)(w, marks_of(counts), np.array(columns), np.ones(2, np.float32))
    assert_same(w, np.ones(20, np.float32))


def proposals(images):
    """For each image: the best 40 boxes, those that a mask keeps, NMS, and the first 5."""
    scores, boxes, mask = (f"tensor<{images}x{rest}>" for rest in ("40xf32", "40x4xf32", "40xi1"))
    body = f"""{CONSTANTS}
    %c5 = arith.constant 5 : index
    %c40 = arith.constant 40 : index
    %overlap = arith.constant 0.3 : f32
    %best, %order = graph.topk %scores, %c40 : {scores} -> {scores}, tensor<{images}x40xi64>"""
    for i in range(images):
        body += f"""
    %m{i} = tensor.extract_slice %mask[{i}, 0] [1, 40] [1, 1] : {mask} to tensor<40xi1>
    %s{i} = tensor.extract_slice %best[{i}, 0] [1, 40] [1, 1] : {scores} to tensor<40xf32>
    %b{i} = tensor.extract_slice %boxes[{i}, 0, 0] [1, 40, 4] [1, 1, 1]
        : {boxes} to tensor<40x4xf32>
    %where{i} = graph.nonzero %m{i} : tensor<40xi1> -> tensor<?x1xi64>
    %keep{i} = tensor.collapse_shape %where{i} [[0, 1]] : tensor<?x1xi64> into {IDS}
    %kb{i} = graph.take %b{i}[%keep{i}] : tensor<40x4xf32>, {IDS} -> tensor<?x4xf32>
    %ks{i} = graph.boolean_mask %s{i}[%m{i}] : tensor<40xf32>, tensor<40xi1> -> {V}
    %kept{i}, %count{i} = graph.nms %kb{i} threshold %overlap scores(%ks{i} : {V})
        : tensor<?x4xf32> -> {IDS}, tensor<i64>
    %n{i} = tensor.dim %kept{i}, %c0 : {IDS}
    %k{i} = arith.minsi %n{i}, %c5 : index
    %first{i} = tensor.extract_slice %kept{i}[0] [%k{i}] [1] : {IDS} to {IDS}
    %boxes{i} = graph.take %kb{i}[%first{i}] : tensor<?x4xf32>, {IDS} -> tensor<?x4xf32>
    %ranks{i} = graph.take %keep{i}[%first{i}] : {IDS}, {IDS} -> {IDS}"""
    results = {
        f"{name}{i}": type_
        for i in range(images)
        for name, type_ in [("boxes", "tensor<?x4xf32>"), ("ranks", IDS)]
    }
    return program({"scores": scores, "boxes": boxes, "mask": mask}, body, **results)


@pytest.mark.parametrize("images", [1, 3])
def test_a_loop_over_images_is_one_suppression(build, rng, images):
    names = commands(proposals(images))
    assert (names.count("nms"), names.count("nonzero")) == (1, 0)
    run = build(proposals(images), *NO_SYNC)
    for kept_share, nan_share in [(0, 0), (0.08, 0), (0.8, 0), (0.2, 0.5), (1, 1)]:
        scores = rng.integers(0, 20, (images, 40)).astype(np.float32)
        scores[rng.random(scores.shape) < nan_share] = np.nan
        corners = 30 * rng.random((images, 40, 2), np.float32)
        boxes, mask = np.dstack([corners, corners + 20]), rng.random(scores.shape) < kept_share
        results = iter(run(scores, boxes, mask))
        for image in range(images):
            ranks, _ = walk(boxes[image], np.float32(0.3), np.flatnonzero(mask[image]), 5)
            assert_same(next(results), boxes[image, ranks])
            assert_same(next(results), ranks)


@pytest.mark.parametrize(("dtype", "is_even"), [(np.float32, True), (np.float64, False)])
def test_weighted_rows_are_summed_where_they_stand(device, rng, dtype, is_even):
    def step(table, ids, weights, g, counts):
        met = table[ids]
        rows, slot = np.unique(ids, return_inverse=True)
        sums = np.zeros_like(table, shape=(rows.shape[0], table.shape[1]))
        np.add.at(sums, slot, weights[:, None] * np.repeat(g, 3 if is_even else counts, 0))
        return met, rows, sums

    table, g = rng.random((2, 9, 5)).astype(dtype)
    counts = np.array([0, 7, 1, 0, 0, 9, 4, 6, 0])
    arguments = table, rng.integers(-9, 9, 27), rng.random(27).astype(dtype), g, counts
    jitted = sluice.jit(step)
    assert not {"sort", "put"} & {*commands(jitted.source(*arguments))}
    check(jitted, device, *arguments)
