"""Every build must run what the first release compiled and saved, and compile what it accepted.

The files of v1 never change. Together they call each library kernel, and hold each kind of step,
that version 1 of the format has. Each .slx is `sluice compile NAME.mlir --target cuda`.
"""

from pathlib import Path

import numpy as np
import pytest

import sluice
from support import commands, detection, embeddings, noise
from support.checks import assert_close, assert_same
from support.references import random_csr, softmax
from support.running import Context, compile_file

V1 = Path(__file__).with_name("v1")


@pytest.fixture(params=["stored", "compiled"])
def load(request, device):
    def load(name, callbacks=None):
        stored = request.param == "stored"
        content = (V1 / f"{name}.slx").read_bytes() if stored else compile_file(V1 / f"{name}.mlir")
        return Context(content, device, callbacks=callbacks).run

    return load


def test_training(load, rng):
    table = rng.standard_normal((300, 8), np.float32)
    m, v, narrow = np.zeros_like(table), np.ones_like(table), np.zeros_like(table, np.float16)
    ids, offsets = rng.integers(0, len(table), (40, 3)), np.arange(0, 121, 3)
    sums = embeddings.embedding_bag(table, ids.ravel(), offsets)
    rows, gradient = embeddings.embedding_bag_grad(sums, table, ids.ravel(), offsets)
    expected = embeddings.adamw(table[rows], gradient, m[rows], v[rows], 1, 0.5)

    pooled, atomic = load("training")(table, m, v, narrow, ids, 0.5)
    assert_close(pooled, sums)
    assert_same(atomic.ids, rows)
    assert_close(atomic.values, gradient)
    for state, updated in zip((table, m, v), expected, strict=True):
        assert_close(state[rows], updated)
    assert_close(narrow[rows].astype(float), -0.5 * gradient, 2e-3)


def test_a_failed_check_keeps_its_message(load):
    states = [np.ones((5, 8), dtype) for dtype in "fffe"]
    with pytest.raises(sluice.CheckError, match=r"training.mlir:\d+:\d+: .* 5 is out of range"):
        load("training")(*states, np.array([[0, 5, 1]]), 0.5)
    assert all((state == 1).all() for state in states)


def test_sparse(load, rng):
    w, x = rng.standard_normal(90, np.float32), random_csr(rng, 30, 90, 4)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    dense = np.maximum(rng.standard_normal((6, 7), np.float32), 0)
    product = x.astype(float) @ w
    updated = w - 0.25 * (x.T @ product)

    y, packed = load("sparse")(w, x, 0.25, dense)
    assert_close(y, product)
    assert_close(w, updated)
    assert packed.nnz == np.count_nonzero(dense)
    assert_same(packed.toarray(), dense)


def test_selection(load, rng):
    x, ids = rng.random(200, np.float32), rng.integers(0, 60, 200)
    pairs, corners = rng.integers(0, 5, (50, 2)), rng.random((200, 2), np.float32)
    boxes = np.hstack([corners, corners + 0.3])
    largest, last = x.copy(), x.copy()
    np.maximum.at(largest, ids, x)
    last[ids] = x
    expected = [
        np.argwhere(x > 0.5),
        np.argwhere(ids),
        np.unique(ids),
        np.unique(pairs, axis=0),
        np.argsort(x, stable=True),
        np.sort(x)[:-4:-1],
        np.cumsum(ids),
        detection.nms(boxes[None], 0.5, x[None])[0],
        largest,
        last,
    ]
    for actual, right in zip(load("selection")(x, ids, pairs, boxes), expected, strict=True):
        assert_same(actual, right)


@pytest.mark.parametrize("width", [6, 64, 3000])
def test_dense(load, rng, width):
    # Quarters are exact in f16, and so are their products.
    x, w = (rng.integers(-4, 5, size).astype(np.float32) / 4 for size in ((9, width), (width, 16)))
    mask, half = np.arange(9) % 3 > 0, np.fft.rfft(x.astype(float))
    expected = [softmax(x, 1), x[mask] @ w, x @ w, half, np.fft.fft(half), np.fft.ifft(half), x]
    for actual, right in zip(load("dense")(x, w, mask), expected, strict=True):
        scale = np.abs(right).max()
        assert_close(actual / scale, right / scale)


def test_sampling(load):
    generator = np.array([7, 2])
    uniform, counts = load("sampling")(generator)
    assert_same(uniform, noise.uniform((7, 2), (50,), np.float32))
    trials = noise.uniform((7, 3), (2, 20), np.float64)
    assert_same(counts, noise.count_trials([0.5, 0.125, 0.375], trials))
    assert_same(generator, [7, 4])


@pytest.mark.parametrize(("rounds", "negates"), [(0, False), (3, True)])
def test_control(load, rng, rounds, negates):
    total, table = np.zeros(4, np.float32), rng.standard_normal(50, np.float32)
    ids = rng.integers(0, len(table), 30)
    values = table[np.unique(ids)]
    run = load("control", {"advance": lambda held: held + 1})
    result, sines = run(total, table, ids, rounds, negates)
    assert_same(result, np.sort(values * -(2**rounds)) if negates else values * 2**rounds)
    assert_close(sines, np.sin(values))
    assert_same(total, np.full(4, rounds, np.float32))


def test_a_saved_row_sparse_value_opens(tmp_path):
    """Its layout is Sluice's own. The other saved values are NumPy's and SciPy's files."""
    dense = tmp_path / "dense.npy"
    commands.sluice("run", V1 / "densify.mlir", "--input", V1 / "rows.npz", "--output", dense)
    assert_same(np.load(dense), np.array([[0, 0], [1, 2], [0, 0], [3, 4]], np.float32))
