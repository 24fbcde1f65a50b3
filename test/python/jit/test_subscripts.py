import json

import numpy as np
import pytest

import sluice
from support.tracing import check, move, of_lines, to_numpy

KEYS = """
1 | -1, 2 | 1, -2, 0 | n | :, n | 1: | ::-1, 1:3, ::2 | -99:n | 3:1 | ..., 1 | None, 1, ..., None
1:, None, 0 | i | :, i | ..., i | i, i | i[:, None], i | i, :, i | i, 1: | 1:, i, ::-1 | 0, :, i
:, i, 0 | :, i, None, i | :, i, ..., i | [0, -1] | [] | np.array([[1], [0]]), 1:3, [0, 2]
x > 0 | x[:, 0, 0] > 0 | x[..., 0] > 0 | :, x[0] > 0 | ..., x[0, 0] > 0 | x[:, 0, 0] > 0, 1:
x[..., 0] > 0, 1 | x > 99
"""
KEYS = [key.strip() for key in KEYS.strip().replace("\n", "|").split("|")]


@pytest.fixture
def operands(rng):
    return rng.standard_normal((3, 4, 5), np.float32), np.array([2, -3, 2, 1]), 2


def test_reading(device, operands):
    check(of_lines("\n".join(f"x[{key}]" for key in KEYS), "x", "i", "n"), device, *operands)


def test_writing(device, operands):
    lines = "\n".join(f"y[{key}] = 2 * x[{key}] + 1" for key in KEYS)
    check(of_lines(lines, "x", "i", "n"), device, *operands)


def test_updates_reach_through_views_and_aliases(device, operands):
    function = of_lines(
        """
        y[x > 0] = 0; y[:, None, 1] = [1, 2, 3, 4, 5]; y[i] -= 1; y[1:] *= 2; y[0, 1, 2] += n
        y[1:] = y[:-1]; y[...] += y[::-1]; y[0] = x[1:2]
        z = y; z += 1; np.multiply(z, 2, out=z); kept = y.copy(); y[0] = 0; y += kept
        y[0][1][2:] = 7; y.T[0] += 1; y.reshape(-1)[::7] = 0; np.flip(y)[0] = 3
        row = y[1]; y += 1; row *= 2; y[0] = row
        first = y[0, 0, 0]; picked = y[i]; y += 1; first += 1; picked += 1; y *= first + picked[0]
        y = x * 1j; y.real = 2; y.imag[0] += 1
        y = x.astype(int); y[0] = 2.7; y[1].fill(n); np.copyto(y[2], n); y.sort(0)
        np.add.at(y, i, 1); np.subtract.at(y, (i, i), x[0, 0]); np.maximum.at(y, (..., i), 0)
        np.put_along_axis(y, x.argmax(1, keepdims=True), 9, 1); y.ravel()[i] = 0
        """,
        *["x", "i", "n"],
    )
    check(function, device, *operands)


def test_arguments_are_updated_in_the_callers_arrays(device, rng):
    @sluice.jit
    def step(table, w, count, rows, lr):
        before, tail = w.copy(), table[1:]
        table[rows] -= lr * w
        table[rows, :2] = 0
        np.add.at(table, rows, 1)
        table[0][table[0] > 0] = 5
        w[1:] += tail[0, 1:]
        w *= 2
        count += 1
        lr *= 2
        return before, w, tail.sum(), lr

    for rows in [1, 4, 1], [-1, 0]:
        table, w = rng.standard_normal((6, 3), np.float32), rng.standard_normal(3, np.float32)
        check(step, device, table, w, np.array(3), np.array(rows), 0.5)
    states = [
        argument.is_state
        for argument in step.compile(table, w, np.array(3), np.array(rows), 0.5).arguments
    ]
    assert states == [True, True, True, False, False]


def test_a_sparse_update_allocates_nothing_of_the_tables_size():
    @sluice.jit
    def step(table, rows, g):
        table[rows] -= g
        table[rows, 1:] *= 2
        table[3] = 0
        np.add.at(table, rows, g)
        table += sluice.RowSparse(np.unique(rows), table[np.unique(rows)], table.shape[0])
        return table[rows]

    table = np.zeros((1_000_003, 4), np.float32)
    step = sluice.jit(step, static=["table", "rows", "g"])
    plan = json.loads(step.compile(table, np.arange(5), table[:5].copy()).explain("json"))
    assert plan["peak_bytes"] < table.nbytes / 16


def test_a_bad_index_or_mask_fails_the_step_before_any_update(device):
    @sluice.jit
    def step(x, i, mask):
        x[i] = x[None, mask].sum()

    x = move(np.ones(3, np.float32), device)
    with pytest.raises(sluice.CheckError, match=r"test_subscripts.py:\d+:9: .* -4 is out of range"):
        step(x, move(np.array([0, -4]), device), move(np.ones(3, bool), device))
    with pytest.raises(sluice.Error, match=r"2.* 3|3.* 2"):
        step(x, move(np.array([0, 1]), device), move(np.ones(2, bool), device))
    assert to_numpy(x).tolist() == [1, 1, 1]
