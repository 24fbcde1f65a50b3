import numpy as np
import pytest

from bench.paths import EXAMPLES
from sluice import CheckError, Error
from support.checks import assert_close, assert_same
from support.commands import FILTER, LOGISTIC, PULL, SPMM
from support.references import filter_step, logistic_step, random_csr, softmax
from support.running import Context, compile_file

MODES = {
    "minimal": (["--max-host-syncs", "0"], True),
    "eager": (["--sync", "eager"], True),
    "no_graphs": ([], False),
}


@pytest.fixture(params=MODES)
def load(request, device):
    flags, graphs = MODES[request.param]
    return lambda path: Context(compile_file(path, *flags), device, graphs).run


def test_pull_serves_every_size_from_one_context(load, rng):
    pull = load(PULL)
    sizes = [(50, 64, 200), (50, 64, 0), (1, 1, 1), (9, 3, 40), (5, 0, 4), (70_000, 8, 100_000)]
    for rows, width, count in sizes * 2:
        table = rng.standard_normal((rows, width), np.float32)
        ids = rng.integers(0, rows, count)
        distinct, values = pull(table, ids)
        assert_same(distinct, np.unique(ids))
        assert_same(values, table[np.unique(ids)])


@pytest.mark.parametrize(("rows", "bad"), [(10, 10), (10, -11), (10, 2**62), (0, 0)])
def test_pull_reports_an_id_out_of_range_and_carries_on(load, rng, rows, bad):
    pull = load(PULL)
    table = rng.standard_normal((10, 4), np.float32)
    with pytest.raises(CheckError) as failure:
        pull(table[:rows], np.array([bad, 3] if rows else [bad]))
    assert str(failure.value).endswith(
        f"pull.mlir:5:13: graph.take: index {bad} is out of range for an axis of size {rows}"
    )
    assert_same(pull(table, np.array([7, 2, 7]))[1], table[[2, 7]])


def test_host_pull_reads_a_table_on_the_host(load, rng):
    table, ids = rng.standard_normal((500, 16), np.float32), rng.integers(0, 500, 200)
    rows, values = load(EXAMPLES / "host_pull.mlir")(table, ids)
    assert_same(rows, np.unique(ids))
    assert_same(values, table[np.unique(ids)])


@pytest.mark.parametrize("streams", ["1", "4"])
def test_overlap(device, rng, streams):
    run = Context(compile_file(EXAMPLES / "overlap.mlir", "--streams", streams), device).run
    batch, table = rng.standard_normal((2, 20_000, 64), np.float32)
    ids = rng.integers(0, len(table), 5000)
    probs, values, keys = run(batch, ids, table)
    assert_close(probs, softmax(batch, 1))
    assert_same(values, table[np.unique(ids)])
    assert_same(keys, np.unique(ids) ** 2)


def test_filter_serves_every_size_from_one_context(load, rng):
    run = load(FILTER)
    sizes = [(500, 64, 0.3), (500, 64, 0.0), (500, 64, 2.0), (0, 64, 0.5), (1, 1, 2.0)]
    sizes += [(300, 30, 0.5), (40, 2048, 0.5), (40, 2052, 0.5), (9, 0, 0.5), (20_000, 64, 0.01)]
    for rows, width, cut in sizes:
        x = rng.standard_normal((rows, width), np.float32) * (3 if width > 64 else 1)
        score = rng.random(rows, np.float32)
        confident, probs = run(x, score, cut)
        expected = filter_step(x, score, cut)
        assert_same(confident, expected[0])
        assert_close(probs, expected[1])


def test_logistic_trains_on_changing_batches(load, rng):
    step = load(LOGISTIC)
    w = rng.standard_normal(3000, np.float32)
    for rows, per_row in [(64, 8), (1, 3), (0, 0), (7, 0), (5000, 20), (64, 8)]:
        x = random_csr(rng, rows, len(w), per_row)
        labels = rng.integers(0, 2, rows).astype(np.float32)
        expected = logistic_step(w, x, labels)
        touched, grad = step(w, x, labels)
        assert_close(w, expected[0])
        assert_same(touched, expected[1])
        assert_close(grad, expected[2], 1e-4)


def test_logistic_leaves_the_weights_alone_after_a_bad_column(load, rng):
    step = load(LOGISTIC)
    w, labels = np.ones(20, np.float32), np.ones(8, np.float32)
    x = random_csr(rng, 8, 20, 3)
    bad = x.copy()
    bad.indices[5] = 20
    with pytest.raises(Error, match=r"mlir:7:13: graph.dot: column 20 is out of range"):
        step(w, bad, labels)
    assert_same(w, np.ones(20, np.float32))
    expected = logistic_step(w, x, labels)[0]
    step(w, x, labels)
    assert_close(w, expected)


def test_logistic_names_the_arguments_whose_sizes_disagree(load, rng):
    w = np.ones(20, np.float32)
    with pytest.raises(Error, match="axis 0 of 'x' is 8 and axis 0 of 'labels' is 7"):
        load(LOGISTIC)(w, random_csr(rng, 8, 20, 3), np.ones(7, np.float32))
    assert_same(w, np.ones(20, np.float32))


def test_spmm_serves_every_size_from_one_context(load, rng):
    spmm = load(SPMM)
    for rows, inner, width, per_row in [(30, 20, 8, 4), (0, 5, 3, 0), (4, 0, 3, 0), (9, 9, 0, 2)]:
        a = random_csr(rng, rows, inner, per_row)
        b = rng.standard_normal((inner, width), np.float32)
        assert_close(spmm(a, b)[0], a.astype(np.float64) @ b)
