import json
import runpy

import numpy as np
import pytest

import sluice
from bench.paths import EXAMPLES
from support.detection import detect_step
from support.embeddings import embedding_step, skewed_ids
from support.references import filter_step, logistic_step, random_csr
from support.tracing import check, move

STEPS = runpy.run_path(str(EXAMPLES / "python" / "workloads.py"))


def single(*arrays):
    return tuple(x.astype(np.float32) if x.dtype == np.float64 else x for x in arrays)


def embedding(rng):
    table = 0.1 * rng.standard_normal((500, 16), np.float32)
    labels = (rng.random(40) < 0.5).astype(np.float32)
    states = table, np.zeros_like(table), np.full_like(table, 1e-6)
    arguments = *states, rng.standard_normal(16, np.float32), skewed_ids(rng, 500, (40, 5)), labels
    return arguments, lambda *args: np.float32(embedding_step(*args))


def pull(rng):
    arguments = rng.standard_normal((500, 16), np.float32), skewed_ids(rng, 500, 200)
    return arguments, lambda table, ids: (np.unique(ids), table[np.unique(ids)])


def filter_(rng):
    arguments = rng.standard_normal((300, 64), np.float32), rng.random(300, np.float32), 0.3
    return arguments, lambda *args: single(*filter_step(*args))


def detect(rng):
    def reference(*args):
        proposals, nearest = detect_step(*args)
        assert nearest > 1e-5, "float32 could choose either way"
        return np.float32(np.concatenate(proposals)), np.array([*map(len, proposals)])

    anchors = np.float32(rng.uniform([200, 200, 10, 10], [400, 400, 200, 200], (2, 90, 4)))
    deltas = 0.15 * rng.standard_normal((2, 90, 4), np.float32)
    return (anchors, deltas, rng.standard_normal((2, 90), np.float32)), reference


def logistic(rng):
    def reference(w, x, labels):
        w[:], *results = logistic_step(w, x, labels)
        return single(*results)

    labels = rng.integers(0, 2, 64).astype(np.float32)
    return (rng.standard_normal(300, np.float32), random_csr(rng, 64, 300, 8), labels), reference


def peaks(rng):
    def reference(signals, window):
        power = abs(np.fft.rfft(np.float64(signals) * window)) ** 2
        is_peak = power > 5 * power.mean(1, keepdims=True)
        return single(np.argwhere(is_peak), power[is_peak])

    return (rng.standard_normal((8, 512), np.float32), np.float32(np.hanning(512))), reference


CASES = {"embedding": embedding, "pull": pull, "host_pull": pull, "filter": filter_}
CASES |= {"detect": detect, "logistic": logistic, "peaks": peaks}


@pytest.mark.parametrize("name", CASES)
def test_a_workload_matches_numpy(name, device, rng):
    arguments, reference = CASES[name](rng)
    step = STEPS[name]
    if name == "host_pull" and device == "cuda":
        step = lambda _, ids: STEPS[name](move(arguments[0], "pinned"), ids)  # noqa: E731
    check(step, device, *arguments, reference=reference)


@pytest.mark.parametrize("name", CASES)
def test_a_workload_compiles_about_as_well_as_its_handwritten_twin(name, rng):
    traced = json.loads(STEPS[name].compile(*CASES[name](rng)[0]).explain("json"))
    written = json.loads(sluice.compile(EXAMPLES / f"{name}.mlir").explain("json"))
    assert traced["host_syncs"] == []
    assert traced["kernels"] <= written["kernels"] + 1


def test_the_embedding_step_in_plain_numpy(device, rng):
    @sluice.jit(max_host_syncs=0)
    def step(table, m, v, head, ids, labels):
        logits = table[ids].sum(1) @ head
        residual = (1 / (1 + np.exp(-logits)) - labels) / labels.shape[0]
        rows, slot = np.unique(ids, return_inverse=True)
        grad = sluice.zeros((rows.shape[0], table.shape[1]), table.dtype)
        np.add.at(grad, slot, residual[:, None, None] * head)
        norm = np.linalg.norm(grad)

        def update():
            g = grad * np.minimum(1 / norm, 1)
            m[rows] = 0.9 * m[rows] + 0.1 * g
            v[rows] = 0.999 * v[rows] + 0.001 * g * g
            table[rows] -= 1e-3 * (m[rows] / (np.sqrt(v[rows]) + 1e-8) + 0.01 * table[rows])

        sluice.cond(np.isfinite(norm), update)
        return np.mean(np.logaddexp(0, logits) - logits * labels)

    arguments, reference = embedding(rng)
    check(step, device, *arguments, reference=reference)
