"""The ops that NumPy lacks. Their own tests are in test/programs; these check the way to them."""

import numpy as np
import pytest
import scipy.sparse
import scipy.special

import sluice
from sluice import nn, sparse
from support import detection, embeddings, noise
from support.references import random_csr
from support.tracing import check, move, to_numpy


def single(*arrays):
    return tuple(np.asarray(array, np.float32) for array in arrays)


def test_dense_ops(device, rng):
    @sluice.jit(max_host_syncs=0)
    def ours(x, ids, total):
        mask = x[:, 0] > 0
        nn.boolean_mask_grad(x[mask], mask, into=total)
        sluice.scatter(total, ids + 99, x, "max", mode="clip")
        count = sluice.assume_bound(ids[0], x.shape[0])
        return (
            (
                nn.sigmoid(x),
                nn.rsqrt(abs(x)),
                nn.softmax(x, 0),
                nn.layer_norm(x, x[0], epsilon=0.5),
            ),
            (sluice.topk(x, 2, smallest=True), sluice.sort(x, 0, descending=True)),
            (sluice.index_array(x, [1]), sluice.view_as_real(sluice.view_as_complex(x[:, :2]) * 2)),
            (sluice.arange(count), sluice.zeros((count, 2), bool), sluice.ones(x.shape[1])),
            (nn.boolean_mask_grad(x[mask], mask), sluice.assume_bound(x[mask], 5)),
        )

    def theirs(x, ids, total):
        mask = x[:, 0] > 0
        total[mask] += x[mask]
        total[-1] = np.maximum(total[-1], x.max(0))
        normed = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.5) * x[0]
        return (
            (scipy.special.expit(x), abs(x) ** -0.5, scipy.special.softmax(x, 0), normed),
            ((np.sort(x)[:, :2], np.argsort(x)[:, :2]), np.sort(x, 0)[::-1]),
            (np.indices(x.shape)[1][..., None], x[:, :2] * 2),
            (np.arange(ids[0]), np.zeros((ids[0], 2), bool), np.ones(x.shape[1])),
            (x * mask[:, None], x[mask]),
        )

    x, total = rng.standard_normal((2, 5, 4), np.float32)
    check(ours, device, x, np.array([3, 0, 1, 1, 4]), total, reference=theirs)


def test_sparse_ops(device, rng):
    constant = scipy.sparse.csr_array(np.eye(6, dtype=np.float32)[::-1])

    @sluice.jit(max_host_syncs=0)
    def ours(a, r, b):
        g = a.T @ b[: a.shape[0]]
        squares = sparse.square_sum(r, 0)
        local = b.copy()
        local += r
        b -= 0.5 * g
        return (
            (
                a @ local,
                g,
                a[1:, :4],
                a.toarray(),
                a.data,
                a.indptr.astype(int),
                sluice.asarray(constant) @ b,
            ),
            (g + r, g - r, g * r, -r / 2, local + r, sparse.add_n(g, r, b), r.ids, r.values),
            (sparse.retain(r, np.array([0, 4])), squares, sparse.square_sum_grad(squares, r, 0)),
            (sparse.to_csr(b), sparse.to_dense(sparse.to_row_sparse(b))),
            sparse.coo_to_csr(r.ids, r.ids, r.values[:, 0], (6, 7)),
            sluice.Csr(a.offsets, a.columns, 2 * a.values, a.shape[1]),
        )

    def theirs(a, r, b):
        g, dense = a.T @ b[: a.shape[0]], r.numpy()
        squares, local = (dense**2).sum(0), b + dense
        b -= 0.5 * g
        return (
            (a @ local, g, a[1:, :4], a.toarray(), a.data, a.indptr.astype(int), constant @ b),
            (
                g + dense,
                g - dense,
                g * dense,
                -dense / 2,
                local + dense,
                g + dense + b,
                r.ids,
                r.values,
            ),
            (dense * np.isin(range(6), [0, 4])[:, None], squares, 2 * dense * squares),
            (b, b),
            scipy.sparse.coo_array((r.values[:, 0], (r.ids, r.ids)), (6, 7)),
            2 * a,
        )

    r = sluice.RowSparse(np.array([1, 4]), rng.standard_normal((2, 3), np.float32), 6)
    b = rng.standard_normal((6, 3), np.float32)
    check(ours, device, random_csr(rng, 4, 6, 2), r, b, reference=theirs)


def test_embeddings_and_optimizers(device, rng):
    offsets = np.array([0, 2, 2, 5])

    @sluice.jit(max_host_syncs=0)
    def ours(table, m, v, ids, lr):
        rows = nn.embedding(table, ids)
        pooled = nn.embedding_bag(table, ids, offsets=offsets, mode="max", padding=1)
        routed = nn.embedding_bag_grad(pooled, ids, table, offsets=offsets, mode="max", padding=1)
        gradient = nn.embedding_grad(rows, ids, table.shape[0])
        sums = nn.segment_sum(rows, ids, table.shape[0]), nn.segment_sum(rows, offsets=offsets)
        sluice.optim.sgd(table, gradient, lr)
        sluice.optim.adamw([table], [sums[0]], [m], [v], lr=[lr], decay=0.1, beta1=0.5, clip=1)
        return rows, pooled, routed, gradient, *sums

    def theirs(table, m, v, ids, lr):
        rows, gradient, routed = table[ids], np.zeros_like(table), np.zeros_like(table)
        pooled = embeddings.embedding_bag(table, ids, offsets, "max", padding=1)
        stored, values = embeddings.embedding_bag_grad(
            pooled, table, ids, offsets, "max", padding=1
        )
        routed[stored] = values
        np.add.at(gradient, ids, rows)
        sums = embeddings.embedding_bag(table, ids, offsets)
        table -= lr * gradient
        table[:], m[:], v[:] = embeddings.adamw(table, gradient, m, v, 1, lr, 1, 0.1, 0.5, clip=1)
        return single(rows, pooled, routed, gradient, gradient, sums)

    table, m, v = rng.random((3, 6, 4), np.float32)
    check(ours, device, table, m, v, np.array([4, 1, 0, 4, 5]), 0.25, reference=theirs)


def test_random_numbers(device):
    p = np.array([0.2, 0.3, 0.5])

    @sluice.jit(max_host_syncs=0)
    def ours(generator, x):
        return (
            sluice.random.uniform(generator, x.shape),
            sluice.random.normal(generator, loc=x, scale=2),
            sluice.random.bernoulli(generator, (2, 9), prob=0.5),
            sluice.random.multinomial(generator, 10, p, 2),
        )

    def theirs(generator, x):
        states = [generator + np.array([0, draw]) for draw in range(4)]
        generator[1] += 4
        return (
            noise.uniform(states[0], x.shape, np.float32),
            np.float32(x + 2 * noise.normal(states[1], x.shape, np.float32)),
            noise.uniform(states[2], (2, 9), np.float32) < 0.5,
            noise.count_trials(p, noise.uniform(states[3], (2, 10), np.float64)),
        )

    check(ours, device, np.array([7, 3]), np.arange(5, dtype=np.float32), reference=theirs)


def test_detection(device, rng):
    options = {"threshold": 0.6, "pre_n": 30, "post_n": 5, "min_size": 4, "stride": 8}
    options |= {"scales": (2, 3), "ratios": (1,)}

    @sluice.jit(max_host_syncs=0)
    def ours(boxes, scores, cls, deltas, info):
        kept = sluice.vision.nms(boxes, 0.3, scores=scores, classes=(scores > 0.5) * 1, limit=6)
        regions, best, counts = sluice.vision.proposal(cls, deltas, info, **options)
        return *kept, regions[:, 1:], best[:, 0], counts

    def theirs(boxes, scores, cls, deltas, info):
        regions, best, count, _ = detection.propose(cls[0], deltas[0], info[0], **options)
        kept = detection.nms(boxes, 0.3, scores, classes=scores > 0.5, limit=6)
        return *kept, *single(regions, best), np.array([count])

    corners, cls = rng.random((2, 9, 2), np.float32), rng.random((1, 4, 5, 6), np.float32)
    boxes, scores = np.concatenate([corners, corners + 1], 2), rng.random((2, 9), np.float32)
    deltas, info = rng.random((1, 8, 5, 6), np.float32) / 4, np.float32([[40, 48, 1]])
    check(ours, device, boxes, scores, cls, deltas, info, reference=theirs)


def test_the_store_and_placement(device, rng):
    @sluice.jit(place={"table": "host", "second": 1})
    def step(table, w, first, second, ids):
        sluice.kv.push(
            table, first, second, updater=lambda g, stored: sluice.optim.sgd(stored, g, 2)
        )
        sluice.kv.init(w, first)
        sluice.kv.push(w, sluice.kv.pull(w), second)
        with sluice.placement(1):
            rows = sluice.kv.row_sparse_pull(table, ids)
        return rows, sluice.transfer(w * 2, "host")

    start, values = rng.random((5, 2), np.float32), rng.random((2, 2), np.float32)
    first, second = (sluice.RowSparse(np.array(ids), values, 5) for ids in ([0, 3], [3, 4]))
    table = move(start, "pinned" if device == "cuda" else device)
    others = [move(x, device) for x in (start, first, second, np.array([4, 1, 4]))]
    rows, doubled = step(table, *others)
    total = first.numpy() + second.numpy()
    np.testing.assert_allclose(to_numpy(table), start - 2 * total, 1e-5)
    np.testing.assert_array_equal(rows.values.numpy(), to_numpy(table)[[1, 4]])
    np.testing.assert_allclose(doubled.numpy(), 2 * total, 1e-5)
    program = step.compile(table, *others)
    assert [one.on_host for one in (*program.arguments[:2], *program.results)] == [1, 0, 0, 1]


def test_a_callback_in_a_loop_keeps_its_name_in_the_saved_program(tmp_path):
    def halve(x):
        return x / 2

    def is_large(x):
        return x > 1

    @sluice.jit
    def step(x):
        return sluice.while_loop(
            lambda y: sluice.callback(is_large, y, returns=False),
            lambda y: sluice.callback(halve, y, returns=y),
            x,
        )

    step.save(tmp_path / "step.slx", 6.0)
    callbacks = {"halve": halve, "is_large": is_large}
    assert sluice.load(tmp_path / "step.slx", callbacks=callbacks)(6.0).item() == 0.75


def test_callbacks(device):
    seen = []

    def describe(kept, options):
        seen.append(kept.tolist())
        return {"median": np.median(kept) / options["by"], "ranks": np.argsort(kept)}

    @sluice.jit
    def step(x):
        kept = x[x > 0]
        like = {"median": np.float32(0), "ranks": sluice.zeros(kept.shape, int)}
        found = sluice.callback(describe, kept, {"by": 2}, returns=like)
        sluice.fori_loop(0, 2, lambda i, _: sluice.callback(lambda n: seen.append(int(n)), i))
        return found["ranks"], sluice.callback(lambda m: 1 / float(m), found["median"], returns=0.0)

    ranks, inverse = step(move(np.float32([8, -1, 2, 4]), device))
    assert (ranks.numpy().tolist(), inverse.item(), seen) == ([1, 2, 0], 0.5, [[8, 2, 4], 0, 1])
    with pytest.raises(ZeroDivisionError):
        step(move(np.float32([1e-45, -1]), device))
