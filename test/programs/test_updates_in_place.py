"""Updates at ids that are known to be distinct, and the kernel that makes them in place."""

import numpy as np
import pytest

from sluice import Error, RowSparse
from support.checks import assert_same
from support.elements import ELEMENTS, small_integers
from support.plans import commands
from support.spelling import NO_SYNC, program, state, tensor

M, STATE, IDS, ROWS = tensor(2, "f32"), state(2, "f32"), tensor(1, "i64"), "!graph.rsp<?x?xf32>"


def two_states(between="", neighbours="%rows"):
    """a[rows], b[rows] = a[rows] + g, a[neighbours] * b[rows]"""
    return program(
        {"a": STATE, "b": STATE, "g": ROWS, "others": IDS, "flag": "i1"},
        f"""%rows, %values = graph.unpack %g : {ROWS}
        %old_a = graph.read %a : {STATE}
        %old_b = graph.read %b : {STATE}
        %at_a = graph.take %old_a[%rows] : {M}, {IDS} -> {M}
        %near = graph.take %old_a[{neighbours}] : {M}, {IDS} -> {M}
        %at_b = graph.take %old_b[%rows] : {M}, {IDS} -> {M}
        %new_a = arith.addf %at_a, %values : {M}
        graph.scatter set %a[%rows], %new_a : {STATE}, {IDS}, {M}
        {between}
        %new_b = arith.mulf %near, %at_b : {M}
        graph.scatter set %b[%rows], %new_b : {STATE}, {IDS}, {M}""",
    )


def arguments(rng, count, width):
    a, b = small_integers(rng, (2, 300, width))
    g = RowSparse(np.sort(rng.permutation(300)[:count]), small_integers(rng, (count, width)), 300)
    return a, b, g, rng.integers(0, 300, count)


def updated(a, b, g, neighbours):
    new_a, new_b = a.copy(), b.copy()
    new_a[g.ids], new_b[g.ids] = a[g.ids] + g.values, a[neighbours] * b[g.ids]
    return new_a, new_b


def test_updates_of_two_states_need_no_copy_and_no_library_kernel(build, rng):
    assert {*commands(two_states())} == {"launch"}
    run = build(two_states(), *NO_SYNC)
    for count, width in [(0, 4), (1, 1), (7, 3), (300, 64), (99, 17), (5, 0)]:
        a, b, g, others = arguments(rng, count, width)
        expected = updated(a, b, g, g.ids)
        run(a, b, g, others, True)
        assert_same(np.stack([a, b]), np.stack(expected))


def test_a_failed_check_leaves_both_states_as_they_were(build, rng):
    a, b, g, others = arguments(rng, 300, 8)
    b, before = b[:299].copy(), a.copy()
    with pytest.raises(Error, match="index 299 is out of range"):
        build(two_states(), *NO_SYNC)(a, b, g, others, True)
    assert_same(a, before)


def test_other_rows_of_a_state_are_read_before_any_changes(build, rng):
    a, b, g, others = arguments(rng, 300, 64)
    expected = updated(a, b, g, others)
    build(two_states(neighbours="%others"), *NO_SYNC)(a, b, g, others, True)
    assert_same(np.stack([a, b]), np.stack(expected))


def test_a_check_between_two_updates_stops_only_the_second(build, rng):
    run = build(two_states('graph.check %flag, "no {value} {real} \\22here\\22"'), *NO_SYNC)
    a, b, g, others = arguments(rng, 50, 8)
    expected = updated(a, b, g, g.ids)[0], b.copy()
    with pytest.raises(Error, match=r'check: no \{ value} \{ real} "here"'):
        run(a, b, g, others, False)
    assert_same(np.stack([a, b]), np.stack(expected))


def test_a_branch_that_only_updates_is_one_kernel(build, rng):
    body = f"""%rows, %values = graph.unpack %g : !graph.rsp<9x4xf32>
        scf.if %flag {{
          graph.scatter add %s[%rows], %values : !graph.state<9x4xf32>, {IDS}, tensor<?x4xf32>
        }}"""
    source = program({"s": "!graph.state<9x4xf32>", "g": "!graph.rsp<9x4xf32>", "flag": "i1"}, body)
    assert {*commands(source)} == {"launch"}
    s, g = np.zeros((9, 4), np.float32), RowSparse(np.array([2, 8]), small_integers(rng, (2, 4)), 9)
    for flag in (False, True):
        build(source, *NO_SYNC)(s, g, flag)
        assert_same(s, flag * g.numpy())


@pytest.mark.parametrize(
    ("kind", "rank", "element"), [("add", 1, "f32"), ("add", 2, "i32"), ("set", 2, "f16")]
)
def test_distinct_indices_may_name_one_row_from_both_ends(build, rng, kind, rank, element):
    rows, target = tensor(rank, element), state(rank, element)
    body = f"""%distinct = graph.unique %ids : {IDS} -> {IDS}
        graph.scatter {kind} %s[%distinct], %u : {target}, {IDS}, {rows}"""
    source = program({"s": target, "ids": IDS, "u": rows}, body)
    assert not {"group_ids", "last_equal", "copy"} & {*commands(source)}
    run, width = build(source, *NO_SYNC), (3,) * (rank - 1)
    for ids in ([], [4], [-1, 9], range(-10, 10), [-10, -3, -2, 1, 7], [-5, -4]):
        ids = np.array(ids, np.int64)
        s, u = (small_integers(rng, (n, *width), ELEMENTS[element]) for n in (10, len(ids)))
        expected = s.copy()
        for index, row in zip(ids, u, strict=True):
            expected[index] = row + (expected[index] if kind == "add" else 0)
        run(s, ids[::-1].copy(), u)
        assert_same(s, expected)
    with pytest.raises(Error, match="index -11 is out of range"):
        run(s, np.array([-11, 0]), u)
    assert_same(s, expected)
