import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

from support.commands import FILTER, LOGISTIC, PULL, run, sluice
from support.running import cuda_available

pytestmark = pytest.mark.usefixtures("table")

PULL_INPUTS = ["table.npy", "ids.npy"]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (PULL_INPUTS, ["r.npy", "v.npy"]),
        (["ids=ids.npy", "table=table.npy"], ["values=v.npy", "rows=r.npy"]),
        (["ids.npy", "table=table.npy"], ["v.npy", "rows=r.npy"]),
    ],
    ids=["by position", "by name", "mixed"],
)
def test_files_are_matched_to_arguments_and_results(table, device, inputs, outputs):
    run(PULL, inputs, outputs, device=device)
    assert_array_equal(np.load("r.npy"), np.array([1, 3, 4], np.int64), strict=True)
    assert_array_equal(np.load("v.npy"), table[[1, 3, 4]], strict=True)


def test_a_path_may_hold_an_equals_sign_or_a_comma():
    shutil.copy("ids.npy", "seed=1,2.npy")
    run(PULL, ["table.npy", "seed=1,2.npy"], ["./seed=3,4.npy"])
    assert_array_equal(np.load("seed=3,4.npy"), [1, 3, 4])


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        (["table.npy"], [], "missing --input for 'ids'\nthe program takes:\n  table: f32[?, ?]"),
        ([*PULL_INPUTS, "ids.npy"], [], "no argument is left for the input 'ids.npy'"),
        (["table.npy", "keys=ids.npy"], [], "no input is named 'keys'"),
        (["ids=ids.npy", "ids=ids.npy"], [], "the input 'ids' is given twice"),
        (["table.npy", "ids="], [], "needs a path after the '='"),
        (PULL_INPUTS, ["a", "b", "c"], "no result is left for the output 'c'"),
        (PULL_INPUTS, ["table=a"], "no output is named 'table'"),
        (PULL_INPUTS, ["a", "./a"], "two outputs go to './a'"),
    ],
)
def test_files_that_do_not_match_are_bad_usage(inputs, outputs, message):
    assert message in run(PULL, inputs, outputs, status=2).stderr


def test_each_result_is_summarized(device):
    header, *results = run(PULL, PULL_INPUTS, device=device).stdout.splitlines()
    assert re.fullmatch(rf"ran 1 step on {device}(:0)? in [\d.]+ m?s", header)
    assert results == [
        "rows: i64[3] = [1, 3, 4]",
        "values: f32[3, 2] = [2, 3, 6, 7, ...]; min 2, max 9, mean 5.83333",
    ]


def test_the_default_device_is_the_gpu_if_there_is_one():
    done = sluice("run", PULL, "--input", "table.npy", "--input", "ids.npy")
    assert f" on {'cuda:0' if cuda_available() else 'cpu'} in " in done.stdout


def test_a_missing_gpu_is_an_error():
    assert "cannot run on cuda:99" in run(PULL, PULL_INPUTS, device="cuda:99", status=1).stderr


def test_empty_inputs_give_empty_results(device):
    np.save("ids.npy", np.empty(0, np.int64))
    run(PULL, PULL_INPUTS, ["r.npy", "v.npy"], device=device)
    assert (np.load("r.npy").shape, np.load("v.npy").shape) == ((0,), (0, 2))


def test_an_id_out_of_range_is_an_error_and_writes_nothing(device):
    np.save("ids.npy", np.array([1, 98765]))
    assert "98765" in run(PULL, PULL_INPUTS, ["r.npy"], device=device, status=1).stderr
    assert not Path("r.npy").exists()


def test_an_output_that_cannot_be_written_stops_the_others():
    done = run(PULL, PULL_INPUTS, ["r.npy", "none/v.npy"], status=1)
    assert "none/v.npy: cannot write" in done.stderr
    assert not Path("r.npy").exists()


@pytest.mark.parametrize("steps", [1, 7])
def test_steps_carry_the_state_along(device, steps):
    rng = np.random.default_rng(0)
    dense = rng.standard_normal((20, 30)) * (rng.random((20, 30)) < 0.1)
    w, labels = rng.standard_normal(30), rng.integers(0, 2, 20)
    np.save("w.npy", w)
    scipy.sparse.save_npz("x.npz", scipy.sparse.csr_array(dense))
    np.save("labels.npy", labels)
    inputs, outputs = ["w.npy", "x.npz", "labels.npy"], ["w=w.npy", "touched.npy", "grad.npy"]

    done = run(LOGISTIC, inputs, outputs, "--steps", steps, device=device)

    for _ in range(steps):
        grad = dense.T @ (scipy.special.expit(dense @ w) - labels)
        w -= 0.1 / len(labels) * grad
    touched = np.flatnonzero(dense.any(axis=0))
    assert_allclose(np.load("w.npy"), w, atol=1e-5)
    assert_array_equal(np.load("touched.npy"), touched)
    assert_allclose(np.load("grad.npy"), grad[touched], atol=1e-5)
    assert "\nw (state): f32[30] = " in done.stdout


@pytest.mark.parametrize("sync", ["minimal", "eager"])
@pytest.mark.parametrize("is_compiled", [False, True], ids=["source", "slx"])
def test_source_and_compiled_file_give_the_same_results(device, sync, is_compiled):
    rng = np.random.default_rng(0)
    x, score = rng.standard_normal((200, 64), np.float32), rng.random(200, np.float32)
    np.save("x.npy", x)
    np.save("score.npy", score)
    np.save("cut.npy", 0.5)
    files = ["x.npy", "score.npy", "cut.npy"], ["confident.npy", "probs.npy"]

    if is_compiled:
        sluice("compile", FILTER, "--sync", sync)
        run("filter.slx", *files, device=device)
    else:
        run(FILTER, *files, "--sync", sync, device=device)

    probs = scipy.special.softmax(x[score < 0.5], axis=1)
    confident = np.flatnonzero(probs.max(axis=1) > 0.1)
    assert_array_equal(np.load("confident.npy"), confident)
    assert_allclose(np.load("probs.npy"), probs[confident], rtol=1e-5)


def test_compiler_flags_do_not_apply_to_a_compiled_file(spmm):
    done = run(spmm, [], [], "--sync", "eager", status=2)
    assert "already compiled; give --sync to 'sluice compile'" in done.stderr


def test_a_damaged_compiled_file_is_refused(spmm):
    Path("cut.slx").write_bytes(spmm.read_bytes()[:-8])
    assert run("cut.slx", [], status=1).stderr.startswith("sluice: error: cut.slx: ")
